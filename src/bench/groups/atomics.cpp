// atomicAdd against the number of words that it is spread over.
#include <numeric>

#include "bench/groups.h"
#include "bench/latency.h"

namespace warpwhy::bench {
namespace {

constexpr int kAtomicThreads = 1024;

struct Contention {
  AtomicKind kind;
  uint32_t words;
  uint32_t rounds;
  uint32_t lanes = 32;  ///< Of each warp.
};

Statistic seconds_per_add(const Harness& harness, const Contention& contention) {
  const Buffer words(contention.words * sizeof(uint32_t));
  const Arguments arguments{.data = words.data(),
                            .rounds = static_cast<uint32_t>(harness.sized(contention.rounds, 2)),
                            .stride = 32 / contention.lanes,
                            .mask = contention.words - 1};
  const Statistic seconds = harness.measure([&] {
    words.clear();
    return seconds_on_device([&] { launch(atomic_kernel(contention.kind), harness.sms(), kAtomicThreads, arguments); });
  });
  const auto total = [](const auto& counts) { return std::accumulate(counts.begin(), counts.end(), 0.0); };
  const double adds = harness.sms() * (kAtomicThreads / 32.0) * contention.lanes * arguments.rounds;
  const bool is_float = contention.kind == AtomicKind::kFloat || contention.kind == AtomicKind::kSharedFloat;
  const double counted = is_float ? total(words.read<float>()) : total(words.read<uint32_t>());
  expect_result(counted == adds, "atomic additions");
  return times(seconds, 1 / adds);
}

void measure_global_atomics(Harness& harness) {
  const auto nanoseconds = [&harness](const char* label, const Contention& contention) {
    const Statistic seconds = seconds_per_add(harness, contention);
    harness.report(label, divided_into(1e-9, seconds), "G/s");
    return seconds.median * 1e9;
  };
  harness.begin_table("Global atomicAdd, from all SMs");
  harness.save("atomic_same_address_ns", nanoseconds("one word", {AtomicKind::kInteger, 1, 16}),
               "all lanes add to one word");
  nanoseconds("one word, one lane of each warp", {AtomicKind::kInteger, 1, 512, 1});
  harness.save("float_atomic_same_address_ns", nanoseconds("one word, float", {AtomicKind::kFloat, 1, 16}),
               "all lanes add to one float");
  harness.save("atomic_same_line_ns", nanoseconds("random words of 128 bytes", {AtomicKind::kInteger, 32, 64}),
               "random words of one line");
  nanoseconds("random words of 1 KiB", {AtomicKind::kInteger, 256, 64});
  nanoseconds("random words of 32 KiB", {AtomicKind::kInteger, 8192, 512});
  harness.save("atomics_per_ns", 1 / nanoseconds("random words of 1 MiB", {AtomicKind::kInteger, 262144, 1024}),
               "random words of 1 MiB");
}

void measure_shared_atomics(Harness& harness) {
  const auto report = [&harness](const char* label, uint32_t words) {
    const Statistic seconds = seconds_per_add(harness, {AtomicKind::kShared, words, 8192});
    harness.report(label, times(seconds, 32 * harness.hertz(seconds) * harness.sms()), "cycles");
  };
  harness.begin_table("Shared atomicAdd: an SM's time for each warp");
  report("one word", 1);
  report("random words of 4 KiB", kSharedAtomicWords);
  // This one is a loop of compare-and-swaps, of which one succeeds at a time.
  const Statistic seconds = seconds_per_add(harness, {AtomicKind::kSharedFloat, 1, 64});
  const Statistic each = times(seconds, harness.hertz(seconds) * harness.sms());
  harness.report("one float", times(each, 32), "cycles");
  harness.save("shared_retry_cycles", each.median, "all lanes of a block add to one shared float");
}

}  // namespace

void measure_atomics(Harness& harness) {
  measure_global_atomics(harness);
  measure_shared_atomics(harness);
  const uint64_t bytes = harness.sized(256 * kKiB, kKiB);
  const Statistic cycles = global_latency(harness, Space::kAtomic, Buffer(bytes), bytes);
  harness.begin_table("Latency of an atomic");
  harness.report("global, with its result", cycles, "cycles");
  harness.save("atomic_latency", cycles.median, "a chain of atomics that hit in L2");
}

}  // namespace warpwhy::bench
