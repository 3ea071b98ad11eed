#include "bench/harness.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "gpu/architecture.h"

namespace warpwhy::bench {
namespace {

constexpr double kKernelSeconds = 0.004;
constexpr double kWakingSeconds = 0.15;

// A figure gets the most samples, unless they take longer than this.
constexpr size_t kFewestSamples = 5, kMostSamples = 15;
constexpr double kSecondsForAFigure = 0.3;

class Event {
 public:
  Event() { check(cudaEventCreate(&event_), "cudaEventCreate"); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() { cudaEventDestroy(event_); }

  void record() const { check(cudaEventRecord(event_), "cudaEventRecord"); }

  double seconds_since(const Event& earlier) const {
    float milliseconds = 0;
    check(cudaEventSynchronize(event_), "the kernel");
    check(cudaEventElapsedTime(&milliseconds, earlier.event_, event_), "cudaEventElapsedTime");
    return milliseconds / 1e3;
  }

 private:
  cudaEvent_t event_ = nullptr;
};

}  // namespace

Statistic times(Statistic statistic, double factor) {
  statistic.median *= factor;
  return statistic;
}

Statistic divided_into(double numerator, Statistic statistic) {
  statistic.median = statistic.median != 0 ? numerator / statistic.median : 0;
  return statistic;
}

double seconds_on_host(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double seconds_on_device(const Work& work) {
  const Event start;
  const Event end;
  start.record();
  work();
  end.record();
  return end.seconds_since(start);
}

Harness::Harness(gpu::Gpu gpu, int device, bool tiny)
    : gpu_(std::move(gpu)), specified_(gpu::typical_timing(gpu_)), device_(device), tiny_(tiny) {}

void Harness::wake_gpu() {
  check(cudaSetDevice(device_), "cudaSetDevice");
  monitor_.emplace(device_);
  if (tiny_) return;
  constexpr int kThreads = 256;
  const Buffer results(sizeof(float) * sms() * kThreads);
  const Arguments arguments{.results = results.data(), .rounds = rounds_for(100)};
  for (double seconds = 0; seconds < kWakingSeconds;) {
    seconds += seconds_on_host([&] {
      launch(loop_kernel(), sms(), kThreads, arguments);
      synchronise();
    });
  }
}

uint32_t Harness::rounds_for(double cycles_per_round) const {
  return sized(std::llround(std::ceil(kKernelSeconds * gpu_.clock_mhz * 1e6 / cycles_per_round)), 3);
}

Statistic Harness::measure_on_host(const Sampler& sample) const {
  if (tiny_) return gpu::summarise({sample()});
  sample();
  std::vector<double> samples;
  double seconds = 0;
  while (samples.size() < (seconds < kSecondsForAFigure ? kMostSamples : kFewestSamples)) {
    seconds += seconds_on_host([&] { samples.push_back(sample()); });
  }
  return gpu::summarise(samples);
}

Statistic Harness::measure(const Sampler& sample) const {
  std::vector<double> clocks;
  uint64_t throttle_reasons = 0;
  Statistic statistic = measure_on_host([&] {
    const double value = sample();
    clocks.push_back(monitor_->sm_clock_mhz());
    throttle_reasons |= monitor_->throttle_reasons();
    return value;
  });
  statistic.clock_mhz = gpu::summarise(clocks).median;
  statistic.throttling = throttling_text(throttle_reasons);
  return statistic;
}

Statistic Harness::time(const Work& work) const {
  return measure([&] { return seconds_on_device(work); });
}

Statistic Harness::count_cycles(Kernel kernel, int threads, Arguments arguments) const {
  const Buffer cycles(sizeof(int64_t));
  arguments.cycles = reinterpret_cast<int64_t*>(cycles.data());
  return measure([&] {
    launch(kernel, 1, threads, arguments);
    return static_cast<double>(cycles.read<int64_t>().front());
  });
}

double Harness::hertz(const Statistic& statistic) const {
  return 1e6 * (statistic.clock_mhz != 0 ? statistic.clock_mhz : gpu_.clock_mhz);
}

void Harness::report(std::string row, const Statistic& value, std::string unit, double peak) {
  report_cell(std::move(row), "", value, std::move(unit), peak);
}

void Harness::report_cell(std::string row, std::string column, const Statistic& value, std::string unit, double peak) {
  result_.figures.push_back({table_, std::move(row), std::move(column), std::move(unit), value, peak});
}

void Harness::save(const std::string& parameter, double value, std::string method) {
  if (std::isfinite(value)) result_.parameters[parameter] = {value, std::move(method)};
}

}  // namespace warpwhy::bench
