// The child that `warpwhy bench` starts once for each group, so that warpwhy itself never holds the GPU.
//
//   warpwhy-bench describe DEVICE                  prints the GPU's file
//   warpwhy-bench GROUP DEVICE GPU_FILE [--tiny]   prints the group's figures as JSON
#include <unistd.h>

#include <cstdio>
#include <map>

#include "bench/groups.h"
#include "gpu/installed.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"
#include "support/wording.h"

namespace warpwhy::bench {
namespace {

std::string describe_gpu(int device) {
  const gpu::InstalledGpus installed = gpu::find_installed_gpus();
  if (installed.gpus.empty()) throw Error(installed.why_none);
  if (static_cast<size_t>(device) >= installed.gpus.size()) {
    fail("there is no device {}: this computer has {}, numbered from 0", device,
         count_of(installed.gpus.size(), "GPU"));
  }
  return gpu::gpu_to_json(installed.gpus[device]);
}

/// A failure ends the group, and keeps the figures before it.
std::string run_group(const std::string& name, Harness harness) {
  const std::map<std::string, void (*)(Harness&)> groups = {
      {"startup", measure_startup}, {"allocation", measure_allocation}, {"copies", measure_copies},
      {"launch", measure_launch},   {"arithmetic", measure_arithmetic}, {"on-chip", measure_on_chip},
      {"memory", measure_memory},   {"atomics", measure_atomics},       {"control", measure_control},
      {"mapped", measure_mapped},   {"managed", measure_managed},       {"tensor", measure_tensor}};
  const auto group = groups.find(name);
  if (group == groups.end()) fail("there is no group '{}'", name);
  harness.result().name = name;
  try {
    if (group->second != measure_startup) harness.wake_gpu();
    group->second(harness);
  } catch (const Error& error) {
    harness.result().failure = error.what();
  }
  return gpu::group_to_json(harness.result());
}

std::string answer(const std::vector<std::string>& words) {
  const std::optional<int> device = words.size() >= 2 ? parse_number<int>(words[1]) : std::nullopt;
  if (device && words[0] == "describe") return describe_gpu(*device);
  if (device && words[0] == kFirstCallsCommand) return time_first_calls(*device);
  if (!device || words.size() < 3) fail("this program is a part of `warpwhy bench`");
  return run_group(words[0], Harness(gpu::load_gpu(words[2]), *device, words.back() == "--tiny"));
}

}  // namespace
}  // namespace warpwhy::bench

int main(int argc, char** argv) {
  try {
    warpwhy::write_all(STDOUT_FILENO, warpwhy::bench::answer({argv + 1, argv + argc}), "standard output");
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
