#include "workflow/run/cupti.h"

#include "support/environment.h"
#include "support/error.h"
#include "support/shared_library.h"
#include "workflow/cuda_folders.h"
#include "workflow/installation.h"

namespace warpwhy::workflow {
namespace {

constexpr const char* kCuptiVariable = "WARPWHY_CUPTI";

/// Throws Error, with the end of a sentence, for a library that will not do.
int major_of_cupti(const std::filesystem::path& file, int newest_major) {
  // Versions before CUDA 13 were counted one by one.
  constexpr uint32_t kPerMajor = 10'000, kFirstOfCuda12 = 18;
  const SharedLibrary library(file.c_str());
  if (!library.is_loaded()) fail("cannot be loaded");
  uint32_t version = 0;
  if (library.call("cuptiGetVersion", &version) != 0) fail("is not CUPTI");
  if (version < kFirstOfCuda12) fail("is older than CUDA {} (its interface is version {})", kOlderCudaMajor, version);
  const int major = version < kPerMajor ? kOlderCudaMajor : static_cast<int>(version / kPerMajor);
  if (major > newest_major) fail("is from CUDA {}, and not {}", major, newest_major);
  return major;
}

std::vector<std::filesystem::path> libraries_under(const std::vector<std::filesystem::path>& roots,
                                                   const std::string& name) {
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::path& root : roots) {
    // Each wheel of CUDA 12 has a folder of its own, beside the one that those of CUDA 13 share.
    for (const std::filesystem::path& folder :
         {root / "lib64", root / "lib", root / "extras/CUPTI/lib64", root.parent_path() / "cuda_cupti/lib",
          root.parent_path() / "cuda_runtime/lib"}) {
      std::error_code ignored;
      if (root.is_absolute() && std::filesystem::exists(folder / name, ignored)) files.push_back(folder / name);
    }
  }
  return files;
}

}  // namespace

std::vector<std::filesystem::path> find_cuda_libraries(const std::string& name) {
  std::vector<std::filesystem::path> roots = cuda_roots();
  if (const std::optional<std::filesystem::path> nvcc = find_on_path("nvcc")) {
    std::error_code ignored;
    roots.insert(roots.begin(), std::filesystem::canonical(*nvcc, ignored).parent_path().parent_path());
  }
  const std::vector<std::filesystem::path> files = libraries_under(roots, name);
  return files.empty() ? libraries_under(python_cuda_roots(), name) : files;
}

Cupti find_cupti(int newest_major) {
  const std::string way_out =
      fmt::format("Set {} to a libcupti.so.{}, or leave it unset and get one without root:\n  {}", kCuptiVariable,
                  newest_major, newest_major == kCudaMajor ? cuda_download_command() : older_cupti_download_command());
  if (const std::optional<std::string> chosen = environment_variable(kCuptiVariable)) {
    try {
      const std::filesystem::path file = std::filesystem::absolute(*chosen);
      return {file, major_of_cupti(file, newest_major)};
    } catch (const Error& fault) {
      fail("{} is {}, which {}\n{}", kCuptiVariable, *chosen, fault.what(), way_out);
    }
  }
  for (int major = newest_major; major >= kOlderCudaMajor; --major) {
    const std::string name = fmt::format("libcupti.so.{}", major);
    std::vector<std::filesystem::path> files = find_cuda_libraries(name);
    files.emplace_back(name);  // The loader's own search.
    for (const std::filesystem::path& file : files) {
      if (SharedLibrary(file.c_str()).is_loaded()) return {file, major};
    }
  }
  fail("cannot find the CUPTI of CUDA {0} (libcupti.so.{0}), which tracing needs\n{1}", newest_major, way_out);
}

}  // namespace warpwhy::workflow
