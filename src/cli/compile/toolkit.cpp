#include "cli/compile/toolkit.h"

#include <algorithm>
#include <optional>

#include "cli/installation.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/process.h"
#include "support/text.h"

namespace warpwhy::cli {
namespace {

namespace fs = std::filesystem;

/// Where NVIDIA's wheels put nvcc, under the folder that they were installed to.
fs::path nvcc_from_wheels(const fs::path& packages) {
  return packages / fmt::format("nvidia/cu{}/bin/nvcc", kCudaMajor);
}

std::vector<fs::path> usual_places() {
  std::vector<fs::path> places;
  if (const std::optional<fs::path> on_path = find_on_path("nvcc")) places.push_back(*on_path);
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const std::optional<std::string> root = environment_variable(variable))
      places.emplace_back(*root + "/bin/nvcc");
  }
  places.emplace_back("/usr/local/cuda/bin/nvcc");
  places.push_back(nvcc_from_wheels(installation_root().parent_path() / ".toolkit/cuda"));
  places.emplace_back(WARPWHY_BUILD_NVCC);
  return places;
}

std::vector<fs::path> python_places() {
  if (!find_on_path("python3")) return {};
  const CapturedRun python = run_captured({.arguments = {"python3", "-c", "import sys; print(*sys.path, sep='\\n')"}});
  std::vector<fs::path> places;
  for (const std::string_view folder : split_lines(python.output)) {
    if (!folder.empty()) places.push_back(nvcc_from_wheels(folder));
  }
  return places;
}

/// "13.0" from the line "Cuda compilation tools, release 13.0, V13.0.88".
std::string release_of(std::string_view version) {
  constexpr std::string_view kLabel = "release ";
  const size_t label = version.find(kLabel);
  if (label == std::string_view::npos) return {};
  version.remove_prefix(label + kLabel.size());
  return std::string(version.substr(0, version.find(',')));
}

std::vector<int> list_capabilities(const fs::path& nvcc) {
  const CapturedRun listing = run_captured({.arguments = {nvcc, "--list-gpu-arch"}});
  std::vector<int> capabilities;
  for (const std::string_view line : split_lines(listing.output)) {
    if (const std::optional<int> number = parse_number<int>(line.substr(line.find('_') + 1))) {
      capabilities.push_back(*number);
    }
  }
  if (capabilities.empty()) fail("{} --list-gpu-arch names no architecture\n{}", nvcc.string(), listing.errors);
  std::sort(capabilities.begin(), capabilities.end());
  return capabilities;
}

/// Adds a line to `rejected` for each nvcc that exists but cannot be used.
std::optional<Toolkit> first_usable(const std::vector<fs::path>& places, int major, std::string& rejected) {
  for (const fs::path& place : places) {
    if (!is_executable_file(place)) continue;
    // A link of another name is a wrapper, such as ccache, that acts on the name it was called by.
    const fs::path target = fs::canonical(place);
    const fs::path nvcc = target.filename() == "nvcc" ? target : fs::absolute(place);
    const std::string version = run_captured({.arguments = {nvcc, "--version"}}).output;
    const std::string release = release_of(version);
    if (release.starts_with(fmt::format("{}.", major))) return Toolkit{nvcc, version, list_capabilities(nvcc)};
    const std::string line = fmt::format("\n{} {}.", nvcc.string(),
                                         release.empty() ? "does not run as nvcc does" : "is from CUDA " + release);
    if (rejected.find(line) == std::string::npos) rejected += line;
  }
  return std::nullopt;
}

}  // namespace

Toolkit find_toolkit() {
  std::string rejected;
  const std::optional<std::string> chosen = environment_variable("WARPWHY_NVCC");
  for (const int major : {kCudaMajor, kOlderCudaMajor}) {
    std::optional<Toolkit> toolkit =
        first_usable(chosen ? std::vector<fs::path>{*chosen} : usual_places(), major, rejected);
    if (!toolkit && !chosen && major == kCudaMajor) toolkit = first_usable(python_places(), major, rejected);
    if (toolkit) return *toolkit;
  }
  if (chosen) {
    fail("WARPWHY_NVCC is {}, which is not the nvcc of CUDA {} or {}{}\nCorrect the variable, or unset it.", *chosen,
         kCudaMajor, kOlderCudaMajor, rejected);
  }
  fail(
      "cannot find the nvcc of CUDA {0} or {2}, which compiles source files{1}\n"
      "Put it in $PATH, set CUDA_HOME, run `make` in warpwhy's checkout, or get it without a GPU or root:\n"
      "  pip install 'cuda-toolkit[nvcc,cccl]=={0}.0.*'",
      kCudaMajor, rejected, kOlderCudaMajor);
}

int target_capability(const Toolkit& toolkit, int gpu_capability) {
  const auto above = std::upper_bound(toolkit.capabilities.begin(), toolkit.capabilities.end(), gpu_capability);
  return above == toolkit.capabilities.begin() ? *above : *std::prev(above);
}

}  // namespace warpwhy::cli
