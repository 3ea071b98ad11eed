#include "cli/run/cupti.h"

#include "cli/installation.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/shared_library.h"
#include "trace/records.h"

namespace warpwhy::cli {
namespace {

/// What is wrong with the library, as the end of a sentence; empty if nothing is.
std::string cupti_fault(const std::filesystem::path& file) {
  constexpr uint32_t kPerMajor = 10'000;  // Versions before CUDA 13 were counted one by one.
  const SharedLibrary library(file.c_str());
  if (!library.is_loaded()) return "cannot be loaded";
  uint32_t version = 0;
  if (library.call("cuptiGetVersion", &version) != 0) return "is not CUPTI";
  if (version / kPerMajor == kCudaMajor) return {};
  return fmt::format("is from another CUDA than {} (its interface is version {})", kCudaMajor, version);
}

}  // namespace

std::vector<std::filesystem::path> cuda_library_folders() {
  namespace fs = std::filesystem;
  std::vector<fs::path> roots;
  std::error_code ignored;
  if (const std::optional<fs::path> nvcc = find_on_path("nvcc"))
    roots.push_back(fs::canonical(*nvcc, ignored).parent_path().parent_path());
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const std::optional<std::string> root = environment_variable(variable)) roots.emplace_back(*root);
  }
  roots.emplace_back("/usr/local/cuda");
  for (const char* packages : {"cuda", "cupti"}) {
    roots.push_back(installation_root().parent_path() / ".toolkit" / packages / fmt::format("nvidia/cu{}", kCudaMajor));
  }
  roots.emplace_back(WARPWHY_BUILD_CUPTI_ROOT);

  std::vector<fs::path> folders;
  for (const fs::path& root : roots) {
    for (const char* folder : {"lib64", "lib", "extras/CUPTI/lib64"}) {
      if (root.is_absolute() && fs::is_directory(root / folder, ignored)) folders.push_back(root / folder);
    }
  }
  return folders;
}

std::filesystem::path find_cupti() {
  const std::string way_out = fmt::format(
      "Get it without root by `pip install 'nvidia-cuda-cupti=={0}.*'` and set {1} to its libcupti.so.{0}, or run "
      "`make` "
      "in warpwhy's checkout.",
      kCudaMajor, trace::kCuptiVariable);
  if (const std::optional<std::string> chosen = environment_variable(trace::kCuptiVariable)) {
    std::filesystem::path file = std::filesystem::absolute(*chosen);
    if (const std::string fault = cupti_fault(file); !fault.empty())
      fail("{} is {}, which {}\n{}", trace::kCuptiVariable, *chosen, fault, way_out);
    return file;
  }
  const std::string name = fmt::format("libcupti.so.{}", kCudaMajor);
  std::vector<std::filesystem::path> folders = cuda_library_folders();
  folders.emplace_back();  // The loader's own search.
  for (const std::filesystem::path& folder : folders) {
    if (cupti_fault(folder / name).empty()) return folder / name;
  }
  fail("cannot find the CUPTI of CUDA {} ({}), which tracing needs\n{}", kCudaMajor, name, way_out);
}

}  // namespace warpwhy::cli
