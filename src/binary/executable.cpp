#include "binary/executable.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "binary/device_code.h"
#include "binary/elf_file.h"
#include "binary/fatbin.h"
#include "binary/mapped_file.h"

namespace warpwhy::binary {
namespace {

constexpr std::string_view kSharedRuntime = "libcudart.so";

void add_needed_library(std::string_view name, Executable& executable) {
  if (name.starts_with(kSharedRuntime)) {
    executable.runtime = RuntimeLinkage::kShared;
    name.remove_prefix(std::min(name.size(), kSharedRuntime.size() + 1));
    std::from_chars(name.data(), name.data() + name.size(), executable.runtime_major);
  }
}

void read_dynamic_section(const ElfFile& elf, Executable& executable) {
  for (const std::string_view name : elf.dynamic_strings(DT_NEEDED)) add_needed_library(name, executable);
  for (const uint64_t flags : elf.dynamic_values(DT_FLAGS_1)) executable.is_executable |= (flags & DF_1_PIE) != 0;
}

/// Symbols may have been stripped, so this looks for two strings that the runtime cannot do without.
bool holds_static_runtime(const ElfFile& elf) {
  const std::string_view constants = as_text(elf.contents(".rodata"));
  return constants.find("libcuda.so.1") != std::string_view::npos &&
         constants.find("cudaErrorMissingConfiguration") != std::string_view::npos;
}

/// nvcc links an empty cubin into every program, even one without kernels.
bool holds_code(const FatbinImage& image) {
  return image.kind != ImageKind::kCubin || !read_cubin(unpack(image)).functions.empty();
}

void read_fatbin_sections(const ElfFile& elf, Executable& executable) {
  for (const std::string_view section : {".nv_fatbin", "__nv_relfatbin"}) {
    for (const Bytes fatbin : split_fatbins(elf.contents(section))) {
      for (const FatbinImage& image : read_fatbin(fatbin)) {
        executable.has_device_code = executable.has_device_code || holds_code(image);
        executable.has_ptx = executable.has_ptx || image.kind == ImageKind::kPtx;
      }
    }
  }
}

Executable inspect_elf(const ElfFile& elf) {
  Executable executable{.is_elf = true};
  if (elf.header().e_machine == EM_CUDA) {
    executable.has_device_code = true;
    return executable;
  }
  executable.is_executable = elf.header().e_type == ET_EXEC || elf.has_segment(PT_INTERP);
  read_dynamic_section(elf, executable);
  if (executable.runtime == RuntimeLinkage::kNone && holds_static_runtime(elf)) {
    executable.runtime_major = find_static_runtime(elf).major;
    executable.runtime = executable.runtime_major != 0 ? RuntimeLinkage::kStatic : RuntimeLinkage::kStaticAndStripped;
  }
  read_fatbin_sections(elf, executable);
  return executable;
}

}  // namespace

bool is_cuda_library(std::string_view name) {
  constexpr std::array<std::string_view, 16> kPrefixes = {
      "libcublas",   "libcudnn", "libcudss", "libcufft",  "libcufile",  "libcurand", "libcusolver", "libcusparse",
      "libcutensor", "libnccl",  "libnpp",   "libnvblas", "libnvinfer", "libnvjpeg", "libnvshmem",  "libnvcuvid"};
  return std::any_of(kPrefixes.begin(), kPrefixes.end(),
                     [&](std::string_view prefix) { return name.starts_with(prefix); });
}

StaticRuntime find_static_runtime(const ElfFile& elf) {
  // Every library that a program loads comes here, so most must leave early.
  if (as_text(elf.contents(".strtab")).find("cudaRuntimeGetVersion") == std::string_view::npos) return {};
  std::vector<ElfSymbol> functions = elf.symbols(".symtab");
  std::erase_if(functions, [](const ElfSymbol& symbol) {
    return symbol.type != STT_FUNC || symbol.section == SHN_UNDEF ||
           !(symbol.name.starts_with("cuda") || symbol.name.starts_with("__cuda"));
  });
  const auto has = [&](std::string_view name) { return std::ranges::count(functions, name, &ElfSymbol::name) > 0; };
  if (!has("cudaRuntimeGetVersion") || !holds_static_runtime(elf)) return {};
  const int major = !has("cudaThreadSynchronize") ? 13 : has("cudaGetDeviceProperties_v2") ? 12 : 11;
  return {major, std::move(functions)};
}

Executable inspect_executable(const std::filesystem::path& file) {
  const MappedFile mapped(file);
  if (!has_elf_magic(mapped.bytes())) return {};
  try {
    return inspect_elf(ElfFile(mapped.bytes()));
  } catch (const Error& error) {
    fail("cannot read {}: {}", file.string(), error.what());
  }
}

}  // namespace warpwhy::binary
