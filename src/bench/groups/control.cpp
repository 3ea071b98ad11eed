// Taken branches, long loops, barriers, matches, and warps that split.
#include "bench/groups.h"
#include "support/wording.h"

namespace warpwhy::bench {
namespace {

/// `path_mask` is zero unless the kernel diverges.
void expect_steps(const Buffer& results, uint32_t rounds, uint32_t path_mask, std::string_view benchmark) {
  const std::vector<float> counts = results.read<float>();
  for (size_t thread = 0; thread < counts.size(); ++thread) {
    expect_result(counts[thread] == 1.0 * rounds * kControlStepsPerRound * ((thread & path_mask) + 1), benchmark);
  }
}

Statistic cycles_per_round(const Harness& harness, Kernel kernel, int warps, std::string_view benchmark) {
  const Buffer results(sizeof(float) * 32 * warps);
  const uint32_t rounds = harness.sized(2048, 2);
  const Statistic cycles = harness.count_cycles(kernel, 32 * warps, {.results = results.data(), .rounds = rounds});
  expect_steps(results, rounds, 0, benchmark);
  return times(cycles, 1.0 / rounds);
}

void measure_branch(Harness& harness) {
  // The chain hides the loop's counter. The branch issues a cycle after the chain's last instruction.
  Statistic cycles = cycles_per_round(harness, loop_kernel(), 1, "a loop");
  cycles.median -= (kControlStepsPerRound - 1) * harness.specified().arithmetic_latency + 1;
  harness.begin_table("Latency of a branch");
  harness.report("taken, at the end of a loop", cycles, "cycles");
  harness.save("branch_latency", cycles.median, "a loop, less its chain of 16 multiply-adds");
}

void measure_split(Harness& harness) {
  constexpr uint32_t kLanes = 32;
  const Buffer results(sizeof(float) * kLanes);
  const uint32_t rounds = harness.sized(256, 2);
  const auto cycles_with = [&](uint32_t mask) {
    const Statistic cycles =
        harness.count_cycles(split_kernel(), kLanes, {.results = results.data(), .rounds = rounds, .mask = mask});
    const std::vector<float> trips = results.read<float>();
    for (uint32_t lane = 0; lane < kLanes; ++lane)
      expect_result(trips[lane] == 1.0 * rounds * (kLanes - (lane & mask)), "a loop that lanes leave in turn");
    return times(cycles, 1.0 / rounds / (kLanes - 1));
  };
  Statistic cycles = cycles_with(kLanes - 1);
  cycles.median -= cycles_with(0).median;
  harness.report("added where it splits the warp", cycles, "cycles");
  harness.save("split_latency", cycles.median, "lanes leave a loop one at a time");
}

void measure_match(Harness& harness) {
  constexpr uint32_t kLanes = 32;
  const Buffer results(sizeof(uint32_t) * kLanes);
  const uint32_t rounds = harness.sized(2048, 2);
  harness.begin_table("__match_any_sync, against the different values in a warp");
  double of_one = 0;
  for (const uint32_t values : {1, 2, 8, 32}) {
    const Arguments arguments{.results = results.data(), .rounds = rounds, .mask = values - 1};
    const Statistic cycles = times(harness.count_cycles(match_kernel(), kLanes, arguments), 1.0 / rounds);
    const std::vector<uint32_t> matched = results.read<uint32_t>();
    const uint32_t like_first = UINT32_MAX / ((uint64_t{1} << values) - 1);
    for (uint32_t lane = 0; lane < kLanes; ++lane)
      expect_result(matched[lane] == like_first << lane % values, "a match");
    harness.report(count_of(values, "value"), cycles, "cycles");
    if (values == 1) of_one = cycles.median;
    if (values == kLanes)
      harness.save("match_value_latency", (cycles.median - of_one) / (kLanes - 1), "a chain of matches of 32 values");
  }
}

void measure_jump_table(Harness& harness) {
  constexpr int kThreads = 1024, kWarps = kThreads / 32;
  const Buffer results(sizeof(float) * harness.sms() * kThreads);
  const uint32_t rounds = harness.sized(2048, 2);
  harness.begin_table("An SM's time for a warp's jump through a table, against the ways that its lanes take");
  for (const uint32_t ways : {1, 2, 4}) {
    const Arguments arguments{.results = results.data(), .rounds = rounds, .mask = ways - 1};
    const Statistic seconds = harness.time([&] { launch(jump_table_kernel(), harness.sms(), kThreads, arguments); });
    const std::vector<float> sums = results.read<float>();
    for (size_t thread = 0; thread < sums.size(); ++thread)
      expect_result(sums[thread] == 1.0 * rounds * (thread % ways + 1), "a jump table");
    const Statistic cycles = times(seconds, harness.hertz(seconds) / rounds / kWarps);
    harness.report(count_of(ways, "way"), cycles, "cycles");
    if (ways == 4) harness.save("jump_table_way_cycles", cycles.median / ways, "all warps take four ways of a switch");
  }
}

void measure_long_loop(Harness& harness) {
  harness.begin_table("An instruction of a loop that outgrows the instruction cache");
  const uint32_t rounds = harness.sized(64, 2);
  for (const int warps : {1, 4}) {
    const int threads = 32 * warps * harness.gpu().schedulers_per_sm;
    const Buffer results(sizeof(float) * threads);
    const Statistic cycles =
        times(harness.count_cycles(long_loop_kernel(), threads, {.results = results.data(), .rounds = rounds}),
              1.0 / rounds / kLongLoopSteps / warps);
    for (const float steps : results.read<float>())
      expect_result(steps == 1.0 * rounds * kLongLoopSteps, "a long loop");
    harness.report(count_of(warps, "warp") + " for each scheduler", cycles, "cycles");
    harness.save(warps == 1 ? "fetch_latency" : "fetch_issue_cycles", cycles.median, "a loop of 48 KiB");
  }
}

void measure_barriers(Harness& harness) {
  harness.begin_table("__syncthreads, against the size of the block");
  double of_half = 0;
  for (const int warps : {1, 2, 4, 8, 16, 32}) {
    const Statistic cycles =
        times(cycles_per_round(harness, barrier_kernel(), warps, "barriers"), 1.0 / kControlStepsPerRound);
    harness.report(count_of(warps, "warp"), cycles, "cycles");
    if (warps == 2) harness.save("barrier_latency", cycles.median, "__syncthreads in a block of two warps");
    if (warps == 32)
      harness.save("barrier_arrival_cycles", (cycles.median - of_half) / 16,
                   "what each warp from 17 to 32 adds to __syncthreads");
    of_half = cycles.median;
  }
}

void measure_divergence(Harness& harness) {
  constexpr int kThreads = 1024;
  const Buffer results(sizeof(float) * harness.sms() * kThreads);
  const uint32_t rounds = harness.sized(2048, 2);
  harness.begin_table("Divergence: time against the paths that a warp's lanes take");
  double undivided = 0;
  for (const uint32_t paths : {1, 2, 4, 8, 16, 32}) {
    const Arguments arguments{.results = results.data(), .rounds = rounds, .mask = paths - 1};
    const Statistic seconds = harness.time([&] { launch(divergence_kernel(), harness.sms(), kThreads, arguments); });
    expect_steps(results, rounds, paths - 1, "divergence");
    if (paths == 1) undivided = seconds.median;
    harness.report(count_of(paths, "path"), times(seconds, undivided > 0 ? 1 / undivided : 0), "times", paths);
  }
}

}  // namespace

void measure_control(Harness& harness) {
  measure_branch(harness);
  measure_split(harness);
  measure_match(harness);
  measure_jump_table(harness);
  measure_long_loop(harness);
  measure_barriers(harness);
  measure_divergence(harness);
}

}  // namespace warpwhy::bench
