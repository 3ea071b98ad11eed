// What a program pays before its first kernel has run. It pays only once, so each sample is a process of its own.
#include <array>
#include <filesystem>

#include "bench/groups.h"
#include "support/error.h"
#include "support/process.h"
#include "support/text.h"

namespace warpwhy::bench {
namespace {

struct StartupStep {
  const char* label;
  const char* parameter;
};

constexpr std::array<StartupStep, 6> kStartupSteps = {{
    {"driver (cudaGetDeviceCount)", "driver_start_ns"},
    {"context (cudaSetDevice)", "context_ns"},
    {"first cudaMalloc", nullptr},
    {"loading a small module", "module_load_ns"},
    {"first launch, and its wait", nullptr},
    {"second launch, and its wait", nullptr},
}};

std::vector<double> first_calls_in_fresh_process(int device) {
  const CapturedRun run = run_captured(
      {.arguments = {std::filesystem::read_symlink("/proc/self/exe"), kFirstCallsCommand, std::to_string(device)},
       .environment = {{"CUDA_MODULE_LOADING", "LAZY"}}});
  std::vector<double> seconds;
  for (const std::string_view line : split_lines(run.output)) seconds.push_back(parse_number<double>(line).value_or(0));
  if (run.status.code != 0 || seconds.size() != kStartupSteps.size()) {
    fail("{}", run.errors.empty() ? fmt::format("a process ended with status {}", run.status.code)
                                  : std::string(trim(run.errors)));
  }
  return seconds;
}

}  // namespace

std::string time_first_calls(int device) {
  int count = 0;
  void* launches = nullptr;
  cudaFuncAttributes attributes{};
  const auto launch_and_wait = [&] {
    launch(empty_kernel(), 1, 32, {.results = launches});
    synchronise();
  };
  std::string lines;
  const auto time_step = [&lines](const Work& step) { lines += fmt::format("{}\n", seconds_on_host(step)); };
  time_step([&] { check(cudaGetDeviceCount(&count), "cudaGetDeviceCount"); });
  time_step([&] { check(cudaSetDevice(device), "cudaSetDevice"); });
  time_step([&] { check(cudaMalloc(&launches, kKiB), "cudaMalloc"); });
  time_step([&] {
    check(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(empty_kernel())), "loading a kernel");
  });
  uint32_t counted = 0;
  check(cudaMemcpy(launches, &counted, sizeof counted, cudaMemcpyHostToDevice), "cudaMemcpy");
  time_step(launch_and_wait);
  time_step(launch_and_wait);
  check(cudaMemcpy(&counted, launches, sizeof counted, cudaMemcpyDeviceToHost), "cudaMemcpy");
  expect_result(counted == 2, "the first launches");
  return lines;
}

void measure_startup(Harness& harness) {
  std::array<std::vector<double>, kStartupSteps.size()> samples;
  for (uint64_t process = 0; process < harness.sized(5, 1); ++process) {
    const std::vector<double> seconds = first_calls_in_fresh_process(harness.device());
    for (size_t step = 0; step < samples.size(); ++step) samples.at(step).push_back(seconds[step]);
  }
  harness.begin_table("Starting, in a fresh process");
  for (size_t index = 0; index < samples.size(); ++index) {
    const StartupStep& step = kStartupSteps.at(index);
    const Statistic seconds = gpu::summarise(samples.at(index));
    harness.report(step.label, times(seconds, 1e3), "ms");
    if (step.parameter != nullptr) {
      harness.save(step.parameter, seconds.median * 1e9, fmt::format("{}, in a fresh process", step.label));
    }
  }
}

}  // namespace warpwhy::bench
