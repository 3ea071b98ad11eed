#include "workflow/cuda_folders.h"

#include <fmt/core.h>

#include "support/environment.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"
#include "workflow/installation.h"

namespace warpwhy::workflow {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDownloadsInHome = ".local/share/warpwhy/cuda";

/// NVIDIA's wheels share one root, under the folder that they were installed to.
fs::path root_of_wheels(const fs::path& packages) { return packages / fmt::format("nvidia/cu{}", kCudaMajor); }

/// Our wheel fills bin, lib and share of a Python environment, whose packages are therefore under our own root.
void add_own_environment(std::vector<fs::path>& roots) {
  for (const char* libraries : {"lib", "lib64"}) {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(installation_root() / libraries, ignored)) {
      if (!entry.path().filename().native().starts_with("python3")) continue;
      for (const char* packages : {"site-packages", "dist-packages"}) {
        roots.push_back(root_of_wheels(entry.path() / packages));
      }
    }
  }
}

/// CMake writes this list into the build folder and does not install it, so no package knows where it was made.
void add_roots_of_the_build(std::vector<fs::path>& roots) {
  const fs::path list = installation_root() / "lib/warpwhy/build-toolkits.txt";
  if (std::error_code ignored; !fs::exists(list, ignored)) return;
  const std::string text = read_file(list);
  for (const std::string_view line : split_lines(text)) {
    if (!line.empty()) roots.emplace_back(line);
  }
}

}  // namespace

std::vector<fs::path> cuda_roots() {
  std::vector<fs::path> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const std::optional<std::string> root = environment_variable(variable)) roots.emplace_back(*root);
  }
  roots.emplace_back("/usr/local/cuda");
  roots.emplace_back(fmt::format("/usr/local/cuda-{}", kOlderCudaMajor));
  add_own_environment(roots);
  if (const std::optional<std::string> home = environment_variable("HOME")) {
    roots.push_back(root_of_wheels(fs::path(*home) / kDownloadsInHome));
  }
  add_roots_of_the_build(roots);
  return roots;
}

std::vector<fs::path> python_cuda_roots() {
  if (!find_on_path("python3")) return {};
  const CapturedRun python = run_captured({.arguments = {"python3", "-c", "import sys; print(*sys.path, sep='\\n')"}});
  std::vector<fs::path> roots;
  for (const std::string_view folder : split_lines(python.output)) {
    if (!folder.empty()) roots.push_back(root_of_wheels(folder));
  }
  return roots;
}

std::string older_cupti_download_command() {
  return fmt::format("pip install --upgrade --target ~/{} nvidia-cuda-cupti-cu{}", kDownloadsInHome, kOlderCudaMajor);
}

std::string cuda_download_command() {
  return fmt::format("pip install --upgrade --target ~/{} 'cuda-toolkit[nvcc,cccl,cupti,curand,nvtx,profiler]=={}.0.*'",
                     kDownloadsInHome, kCudaMajor);
}

}  // namespace warpwhy::workflow
