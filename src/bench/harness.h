// The one way in which things are measured: warm up, repeat, take the median and the spread, and watch the clock.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "bench/device.h"
#include "bench/monitor.h"
#include "gpu/measurements.h"

namespace warpwhy::bench {

using gpu::Statistic;
using Work = std::function<void()>;
using Sampler = std::function<double()>;

Statistic times(Statistic statistic, double factor);

/// `numerator` over the statistic, or zero where that is.
Statistic divided_into(double numerator, Statistic statistic);

/// By the host's clock.
double seconds_on_host(const Work& work);

/// Between two events around what `work` queues.
double seconds_on_device(const Work& work);

class Harness {
 public:
  /// `tiny` shrinks every benchmark until a simulator runs it in a moment. Its times then mean nothing.
  Harness(gpu::Gpu gpu, int device, bool tiny);

  /// Creates the context, and keeps the GPU busy until its clock has risen.
  void wake_gpu();

  const gpu::Gpu& gpu() const { return gpu_; }
  int device() const { return device_; }
  const Monitor& monitor() const { return *monitor_; }

  /// The rates that NVIDIA specifies for this card, and rough latencies.
  const gpu::Timing& specified() const { return specified_; }

  /// `full`, or `tiny` in a tiny run.
  uint64_t sized(uint64_t full, uint64_t tiny) const { return tiny_ ? tiny : full; }
  int sms() const { return static_cast<int>(sized(gpu_.sm_count, 2)); }

  /// Enough for a kernel to take a few milliseconds, beside which its launch costs nothing.
  uint32_t rounds_for(double cycles_per_round) const;

  /// For work on the GPU: the first sample is dropped, and the clock is read after each.
  Statistic measure(const Sampler& sample) const;
  /// For short calls, which reading the clock would disturb.
  Statistic measure_on_host(const Sampler& sample) const;

  /// The seconds that `work` takes on the GPU.
  Statistic time(const Work& work) const;
  /// What one block of `kernel` counts in `Arguments::cycles`.
  Statistic count_cycles(Kernel kernel, int threads, Arguments arguments) const;

  /// The SMs' clock during a measurement; without NVML, the driver's figure.
  double hertz(const Statistic& statistic) const;

  /// Adds a figure to the table that was last begun.
  void begin_table(std::string title) { table_ = std::move(title); }
  void report(std::string row, const Statistic& value, std::string unit, double peak = 0);
  void report_cell(std::string row, std::string column, const Statistic& value, std::string unit, double peak = 0);

  /// Sets a parameter of the GPU's file.
  void save(const std::string& parameter, double value, std::string method);

  gpu::GroupResult& result() { return result_; }

 private:
  gpu::Gpu gpu_;
  gpu::Timing specified_;
  int device_;
  bool tiny_;
  std::optional<Monitor> monitor_;
  std::string table_;
  gpu::GroupResult result_;
};

}  // namespace warpwhy::bench
