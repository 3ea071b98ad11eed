// The rate and the latency of each kind of arithmetic.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "bench/groups.h"
#include "support/error.h"
#include "support/wording.h"

namespace warpwhy::bench {
namespace {

struct Arithmetic {
  Operation operation;
  const char* label;
  double gpu::Timing::*rate;
  const char* rate_parameter;
  const char* latency_parameter;
  int results = 1;  ///< What one lane's step adds to `rate`.
  int flops = 0;    ///< For each of those; zero if they are not counted so.
  int instructions = 1;
};

using gpu::Timing;
constexpr auto kArithmetic = std::to_array<Arithmetic>({
    {Operation::kFp32, "FP32 multiply-add", &Timing::fp32_rate, "fp32_rate", "arithmetic_latency", 1, 2},
    {Operation::kFp64, "FP64 multiply-add", &Timing::fp64_rate, "fp64_rate", "fp64_latency", 1, 2},
    {Operation::kFp16, "FP16 multiply-add (half2)", &Timing::fp16_rate, "fp16_rate", nullptr, 1, 4},
    {Operation::kInteger, "integer shift", &Timing::integer_rate, "integer_rate", nullptr},
    {Operation::kMultiply, "integer multiply-add", &Timing::integer_multiply_rate, "integer_multiply_rate", nullptr},
    {Operation::kConvert, "conversion (float, int)", &Timing::convert_rate, "convert_rate", "convert_latency", 2, 0, 2},
    {Operation::kSpecial, "special function (exp2)", &Timing::special_rate, "special_rate", "special_latency"},
    {Operation::kShuffle, "warp shuffle", &Timing::shuffle_rate, "shuffle_rate", "shuffle_latency"},
});

constexpr Arithmetic kTensorArithmetic = {
    Operation::kTensor, "FP16 tensor (mma.sync)", &Timing::tensor_flops, "tensor_flops", nullptr, 128, 1};

/// `steps` times x * 3 + 3, by squaring.
uint32_t after_multiply_adds(uint32_t x, uint64_t steps) {
  for (uint32_t factor = 3, addend = 3; steps != 0; steps /= 2) {
    if (steps % 2 != 0) x = x * factor + addend;
    addend += addend * factor;
    factor *= factor;
  }
  return x;
}

/// What a chain in kernels/arithmetic.cu holds after 16 or more steps.
double chain_value(Operation operation, int lane, int chain, uint64_t steps) {
  const int seed = lane + chain;
  switch (operation) {
    case Operation::kFp16: return std::min<double>(seed + steps, 2048);  // Where adding 1 no longer changes a half.
    case Operation::kTensor: return seed + 16.0 * steps;
    case Operation::kInteger: return std::rotl<uint32_t>(seed, static_cast<int>(steps % 32));
    case Operation::kMultiply: return after_multiply_adds(seed, steps);
    case Operation::kConvert: return seed;
    case Operation::kSpecial: return 0.641185744;  // The x that equals 2^-x.
    case Operation::kShuffle: return (lane + steps) % 31 + chain;
    default: return seed + steps;
  }
}

/// One launch of a chain kernel, and the check of what it leaves.
class ChainRun {
 public:
  ChainRun(const Harness& harness, const Arithmetic& arithmetic, int chains, int blocks, int threads)
      : arithmetic_(arithmetic), chains_(chains), results_(sizeof(double) * blocks * threads) {
    const double rate = std::max(1.0, harness.specified().*arithmetic.rate) / arithmetic.results;
    const double latency = arithmetic.operation == Operation::kFp32 ? 4 : 32;
    const double cycles_per_step = std::max(threads / rate, latency / chains);
    // An odd number, so that a rotation does not end where it began.
    rounds_ = harness.rounds_for(cycles_per_step * steps_per_round(arithmetic.operation)) | 1U;
  }

  Kernel kernel() const { return chain_kernel(arithmetic_.operation, chains_); }
  Arguments arguments() const { return {.results = results_.data(), .rounds = rounds_}; }
  uint64_t steps() const { return uint64_t{rounds_} * steps_per_round(arithmetic_.operation); }

  void expect_right_sums() const {
    std::array<double, 32> expected{};
    for (int lane = 0; lane < 32; ++lane) {
      for (int chain = 0; chain < chains_; ++chain) {
        expected.at(lane) += chain_value(arithmetic_.operation, lane, chain, steps() / chains_);
      }
    }
    const double tolerance = arithmetic_.operation == Operation::kSpecial ? 1e-4 : 0;
    const std::vector<double> sums = results_.read<double>();
    for (size_t thread = 0; thread < sums.size(); ++thread) {
      expect_result(std::abs(sums[thread] - expected.at(thread % 32)) <= tolerance, arithmetic_.label);
    }
  }

 private:
  const Arithmetic& arithmetic_;
  int chains_;
  Buffer results_;
  uint32_t rounds_ = 0;
};

/// Results a second for one SM, with one block on each.
Statistic results_per_second(const Harness& harness, const Arithmetic& arithmetic, int chains, int warps) {
  const ChainRun run(harness, arithmetic, chains, harness.sms(), 32 * warps);
  const Statistic seconds = harness.time([&] { launch(run.kernel(), harness.sms(), 32 * warps, run.arguments()); });
  run.expect_right_sums();
  return divided_into(32.0 * warps * run.steps() * arithmetic.results, seconds);
}

/// What turns results a second for one SM into the figure that is shown.
double to_giga(const Harness& harness, const Arithmetic& arithmetic) {
  return 1e-9 * harness.sms() * std::max(arithmetic.flops, 1);
}

void measure_arithmetic_rate(Harness& harness, const Arithmetic& arithmetic) {
  const Statistic rate = results_per_second(harness, arithmetic, kMostChains, 32);
  const double hertz = harness.hertz(rate);
  const double giga = to_giga(harness, arithmetic);
  harness.begin_table("Arithmetic throughput");
  harness.report(arithmetic.label, times(rate, giga), arithmetic.flops != 0 ? "GFLOP/s" : "G/s",
                 harness.specified().*arithmetic.rate * hertz * giga);
  harness.save(arithmetic.rate_parameter, rate.median / hertz,
               fmt::format("{}, 8 chains in 32 warps", arithmetic.label));
  // A graphics card often runs above the clock that its driver names.
  if (arithmetic.operation == Operation::kFp32 && rate.clock_mhz != harness.gpu().clock_mhz) {
    harness.save("clock_mhz", rate.clock_mhz, "NVML's clock under FP32 load");
  }
}

void measure_arithmetic_latency(Harness& harness, const Arithmetic& arithmetic) {
  const ChainRun run(harness, arithmetic, 1, 1, 32);
  const Statistic cycles =
      times(harness.count_cycles(run.kernel(), 32, run.arguments()), 1.0 / (run.steps() * arithmetic.instructions));
  run.expect_right_sums();
  harness.begin_table("Arithmetic latency");
  harness.report(arithmetic.label, cycles, "cycles");
  if (arithmetic.latency_parameter != nullptr) {
    harness.save(arithmetic.latency_parameter, cycles.median,
                 fmt::format("{}, one chain in one warp", arithmetic.label));
  }
}

void measure_fp32_parallelism(Harness& harness) {
  const Arithmetic& fp32 = kArithmetic.front();
  const double giga = to_giga(harness, fp32);
  harness.begin_table("FP32 against warps on each SM, and independent chains in each thread");
  for (const int warps : {1, 4, 8, 16, 32}) {
    for (const int chains : {1, 2, 4, 8}) {
      const Statistic rate = results_per_second(harness, fp32, chains, warps);
      harness.report_cell(count_of(warps, "warp"), count_of(chains, "chain"), times(rate, giga), "GFLOP/s",
                          harness.specified().fp32_rate * harness.hertz(rate) * giga);
    }
  }
}

}  // namespace

void measure_arithmetic(Harness& harness) {
  for (const Arithmetic& arithmetic : kArithmetic) measure_arithmetic_rate(harness, arithmetic);
  for (const Arithmetic& arithmetic : kArithmetic) measure_arithmetic_latency(harness, arithmetic);
  measure_fp32_parallelism(harness);
  // Last, because for a while after so heavy a load the true clock is a few percent off the one that NVML reports.
  measure_arithmetic_latency(harness, kTensorArithmetic);
  measure_arithmetic_rate(harness, kTensorArithmetic);
}

}  // namespace warpwhy::bench
