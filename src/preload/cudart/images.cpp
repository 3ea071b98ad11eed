#include "preload/cudart/images.h"

#include <unistd.h>

#include "binary/code_image.h"
#include "binary/elf_file.h"
#include "device/launches/module_code.h"
#include "preload/cudart/known_ptx.h"
#include "preload/cudart/refusal.h"
#include "ptx/syntax.h"
#include "support/files.h"

namespace warpwhy::cudart {

binary::DeviceCode code_of_image(const void* start, const gpu::Gpu& gpu) {
  const binary::CodeImage image = binary::CodeImage::in_memory(start);
  if (const auto fatbins = image.fatbins()) return select_module_code(*fatbins, gpu);
  const bool is_cubin = binary::has_elf_magic(image.bytes());
  if (!is_cubin && binary::as_text(image.bytes()).find(".version") == std::string_view::npos)
    refuse(cudaErrorInvalidKernelImage, "the code is neither PTX, a cubin nor a fatbin");
  binary::DeviceCode code = image.read(gpu.capability());
  if (auto ptx = ptx_behind(image.bytes())) code.ptx = std::move(*ptx);
  if (!code.ptx.empty()) code.ptx_capability = ptx::read_target(code.ptx.front());
  check_gpu_runs(code, gpu);
  return code;
}

std::string read_code_file(const char* file) {
  if (access(file, R_OK) != 0) refuse(cudaErrorFileNotFound, "cannot read {}", file);
  return read_file(file);
}

}  // namespace warpwhy::cudart
