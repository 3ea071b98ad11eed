#include "workflow/compile/toolkit.h"

#include <algorithm>
#include <optional>

#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"
#include "workflow/cuda_folders.h"
#include "workflow/installation.h"

namespace warpwhy::workflow {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> compilers_under(std::vector<fs::path> roots) {
  for (fs::path& root : roots) root /= "bin/nvcc";
  return roots;
}

std::vector<fs::path> usual_places() {
  std::vector<fs::path> places = compilers_under(cuda_roots());
  if (const std::optional<fs::path> on_path = find_on_path("nvcc")) places.insert(places.begin(), *on_path);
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
    if (release.starts_with(fmt::format("{}.", major))) return Toolkit{nvcc, version, list_capabilities(nvcc), major};
    const std::string line = fmt::format("\n{} {}.", nvcc.string(),
                                         release.empty() ? "does not run as nvcc does" : "is from CUDA " + release);
    if (rejected.find(line) == std::string::npos) rejected += line;
  }
  return std::nullopt;
}

}  // namespace

Toolkit find_toolkit(int newest_major) {
  std::string rejected;
  const std::optional<std::string> chosen = environment_variable("WARPWHY_NVCC");
  for (const int major : {kCudaMajor, kOlderCudaMajor}) {
    if (major > newest_major) continue;
    std::optional<Toolkit> toolkit =
        first_usable(chosen ? std::vector<fs::path>{*chosen} : usual_places(), major, rejected);
    if (!toolkit && !chosen && major == kCudaMajor) {
      toolkit = first_usable(compilers_under(python_cuda_roots()), major, rejected);
    }
    if (toolkit) return *toolkit;
  }
  if (newest_major < kCudaMajor) {
    fail("no nvcc of CUDA {} was found{}\nPut one in $PATH, or set {}.", newest_major, rejected,
         chosen ? "WARPWHY_NVCC to it" : "CUDA_HOME");
  }
  if (chosen) {
    fail("WARPWHY_NVCC is {}, which is not the nvcc of CUDA {} or {}{}\nCorrect the variable, or unset it.", *chosen,
         kCudaMajor, kOlderCudaMajor, rejected);
  }
  fail(
      "cannot find the nvcc of CUDA {0} or {2}, which compiles source files{1}\n"
      "Put it in $PATH, set CUDA_HOME, or get it without a GPU or root:\n  {3}",
      kCudaMajor, rejected, kOlderCudaMajor, cuda_download_command());
}

fs::path find_ptxas() {
  const std::optional<std::string> chosen = environment_variable("WARPWHY_NVCC");
  for (const fs::path& nvcc : chosen ? std::vector<fs::path>{*chosen} : usual_places()) {
    if (fs::path ptxas = real_path(nvcc).replace_filename("ptxas"); is_executable_file(ptxas)) return ptxas;
  }
  return {};
}

int target_capability(const Toolkit& toolkit, int gpu_capability) {
  const auto above = std::upper_bound(toolkit.capabilities.begin(), toolkit.capabilities.end(), gpu_capability);
  return above == toolkit.capabilities.begin() ? *above : *std::prev(above);
}

}  // namespace warpwhy::workflow
