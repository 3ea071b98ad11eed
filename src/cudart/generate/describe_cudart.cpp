// describe_cudart LIBCUDART OUTPUT.cpp
//
// Run by the build. Writes the definitions that cudart/from_toolkit.h describes, from the toolkit's own library.
#include <dlfcn.h>

#include <cstdio>
#include <exception>
#include <string>

#include "binary/elf_file.h"
#include "binary/mapped_file.h"
#include "support/files.h"

namespace warpwhy::cudart {
namespace {

std::string define_every_symbol(const char* library) {
  const binary::MappedFile file(library);
  std::string source;
  for (const binary::ElfSymbol& symbol : binary::ElfFile(file.bytes()).symbols(".dynsym")) {
    if (symbol.type != STT_FUNC || symbol.section == SHN_UNDEF) continue;
    source += fmt::format("extern \"C\" [[gnu::weak]] void {0}() {{ stop_at_missing_call(\"{0}\"); }}\n", symbol.name);
  }
  return source;
}

std::string define_error_texts(const char* library) {
  using Lookup = const char* (*)(int);
  constexpr int kLastErrorCode = 10'000;
  void* handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) fail("cannot load {}", library);
  const auto name_of = reinterpret_cast<Lookup>(dlsym(handle, "cudaGetErrorName"));
  const auto message_of = reinterpret_cast<Lookup>(dlsym(handle, "cudaGetErrorString"));
  if (name_of == nullptr || message_of == nullptr) fail("{} is not the CUDA runtime", library);
  const auto result_for = [&](int code) {
    return fmt::format("return {{R\"text({})text\", R\"text({})text\"}};\n", name_of(code), message_of(code));
  };

  std::string source = "ErrorText error_text(int code) {\nswitch (code) {\n";
  const std::string unknown = result_for(-1);
  for (int code = 0; code <= kLastErrorCode; ++code) {
    if (result_for(code) != unknown) source += fmt::format("case {}: {}", code, result_for(code));
  }
  return source + "default: " + unknown + "}\n}\n";
}

std::string source_for(const char* library) {
  return "#include \"cudart/from_toolkit.h\"\nnamespace warpwhy::cudart {\n" + define_every_symbol(library) +
         define_error_texts(library) + "}\n";
}

}  // namespace
}  // namespace warpwhy::cudart

int main(int count, char** arguments) try {
  if (count != 3) warpwhy::fail("usage: describe_cudart LIBCUDART OUTPUT.cpp");
  warpwhy::write_file(arguments[2], warpwhy::cudart::source_for(arguments[1]));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
