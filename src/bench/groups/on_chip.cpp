// The memories inside an SM: shared, constant, L1 and the texture path.
#include <array>

#include "bench/groups.h"
#include "bench/latency.h"
#include "support/wording.h"

namespace warpwhy::bench {
namespace {

struct Gather {
  Space space;
  uint32_t lane_mask = 31;
  uint32_t stride = 1;
  double rough_cycles = 1;  ///< A rough cost of a warp's load, used only to choose the length of the run.
  int threads = 1024;

  uint32_t words() const { return space == Space::kSharedWide ? 4 : 1; }
};

uint32_t gathered_sum(const Gather& gather, uint32_t lane, uint32_t rounds) {
  uint32_t sum = 0;
  for (uint32_t parity = 0; parity < 2; ++parity) {
    const uint32_t such_rounds = (rounds + 1 - parity) / 2;
    for (uint32_t load = 0; load < kGathersPerRound; ++load) {
      const uint32_t element = (lane & gather.lane_mask) * gather.stride + 32 * (load + parity);
      for (uint32_t word = 0; word < gather.words(); ++word) {
        sum += such_rounds * (element * gather.words() + word) * kWordFactor;
      }
    }
  }
  return sum;
}

/// The cycles of an SM for each load of a warp, when all SMs do nothing else.
Statistic cycles_per_load(const Harness& harness, const Gather& gather) {
  std::vector<uint32_t> words(kTableWords);
  for (uint32_t word = 0; word < kTableWords; ++word) words[word] = word * kWordFactor;
  const WordTable table(words);
  const Buffer sums(sizeof(uint32_t) * harness.sms() * gather.threads);
  const int loads_per_round = gather.threads / 32 * kGathersPerRound;
  Arguments arguments = table.arguments();
  arguments.results = sums.data();
  arguments.rounds = harness.rounds_for(loads_per_round * gather.rough_cycles);
  arguments.mask = gather.lane_mask;
  arguments.stride = gather.stride;
  const Statistic seconds =
      harness.time([&] { launch(gather_kernel(gather.space), harness.sms(), gather.threads, arguments); });

  std::array<uint32_t, 32> expected{};
  for (uint32_t lane = 0; lane < 32; ++lane) expected.at(lane) = gathered_sum(gather, lane, arguments.rounds);
  const std::vector<uint32_t> found = sums.read<uint32_t>();
  for (size_t thread = 0; thread < found.size(); ++thread) {
    expect_result(found[thread] == expected.at(thread % 32), "loads from a table");
  }
  return times(seconds, harness.hertz(seconds) / (1.0 * arguments.rounds * loads_per_round));
}

/// Returns the cycles of a texture fetch.
double measure_on_chip_bandwidth(Harness& harness) {
  const auto bandwidth = [&harness](const char* label, const Gather& gather, double peak) {
    const Statistic bytes = divided_into(128.0 * gather.words(), cycles_per_load(harness, gather));
    harness.report(label, bytes, "B/cycle", peak);
    return bytes.median;
  };
  harness.begin_table("Bandwidth of one SM");
  const double shared_peak = harness.specified().shared_bytes_per_cycle;
  const double wide =
      bandwidth("shared, 16 bytes a lane", {.space = Space::kSharedWide, .rough_cycles = 4}, shared_peak);
  harness.save("shared_bytes_per_cycle", wide, "16-byte loads without conflicts");
  const double narrow = bandwidth("shared, 4 bytes a lane", {Space::kShared}, shared_peak);
  harness.save("load_store_rate", narrow / 4, "4-byte shared loads without conflicts");
  bandwidth("L1, 4 bytes a lane", {Space::kGlobal}, shared_peak);
  const double texture = bandwidth("texture, 4 bytes a lane", {.space = Space::kTexture, .rough_cycles = 4}, 0);
  harness.save("texture_rate", texture / 4, "tex1Dfetch of 4 bytes that hits");
  bandwidth("constant, one word to all lanes", {.space = Space::kConstant, .lane_mask = 0, .rough_cycles = 2}, 0);
  return 128 / texture;
}

void measure_on_chip_latency(Harness& harness) {
  const auto report = [&harness](const char* label, const char* parameter, const Statistic& cycles) {
    harness.report(label, cycles, "cycles");
    harness.save(parameter, cycles.median, "a chain of loads within 1 KiB");
  };
  harness.begin_table("Latency of a load that hits");
  report("shared", "shared_latency", table_latency(harness, Space::kShared, kKiB));
  report("constant", "constant_latency", table_latency(harness, Space::kConstant, kKiB));
  report("L1", "l1_latency", global_latency(harness, Space::kGlobal, Buffer(kKiB), kKiB));
  report("texture", "texture_latency", table_latency(harness, Space::kTexture, kKiB));

  harness.begin_table("Latency of constant memory against working set");
  double of_a_hit = 0;
  for (uint64_t bytes = kKiB; bytes <= kTableWords * sizeof(uint32_t); bytes *= 2) {
    const Statistic cycles = table_latency(harness, Space::kConstant, bytes);
    harness.report(size_text(bytes), cycles, "cycles");
    if (bytes == kKiB) of_a_hit = cycles.median;
    if (bytes == 8 * kKiB)
      harness.save("constant_miss_latency", cycles.median - of_a_hit, "a chain of loads within 8 KiB, less a hit");
    if (cycles.median < 1.5 * of_a_hit) {
      harness.save("constant_cache_bytes", bytes, "the largest working set whose loads take little longer than hits");
    }
  }
}

void measure_conflicts(Harness& harness) {
  harness.begin_table("Bank conflicts: a warp's shared load, against the words between its lanes");
  for (const uint32_t stride : {0, 1, 2, 4, 8, 16, 32, 33}) {
    const uint32_t passes = stride == 0 || stride == 33 ? 1 : stride;
    harness.report(count_of(stride, "word"), cycles_per_load(harness, {Space::kShared, 31, stride, 1.0 * passes}),
                   "cycles", passes * 128 / harness.specified().shared_bytes_per_cycle);
  }
  const Statistic alone = times(cycles_per_load(harness, {Space::kShared, 31, 32, 64, 32}), 1.0 / 32);
  harness.report("each of 32 passes, with one warp on the SM", alone, "cycles");
  harness.save("load_return_cycles", alone.median, "shared loads of one warp, all in one bank");
  harness.begin_table("A warp's constant load, against the different words that its lanes read");
  for (const uint32_t words : {1, 2, 8, 32}) {
    const Statistic cycles = cycles_per_load(harness, {Space::kConstant, words - 1, 1, 2.0 * words});
    harness.report(count_of(words, "word"), cycles, "cycles");
    if (words == 32) harness.save("constant_address_cycles", cycles.median / words, "a different word for each lane");
  }
}

}  // namespace

void measure_on_chip(Harness& harness) {
  const double fetch_cycles = measure_on_chip_bandwidth(harness);
  measure_on_chip_latency(harness);
  measure_conflicts(harness);
  measure_uniform_reads(harness);
  measure_filters(harness, fetch_cycles);
}

}  // namespace warpwhy::bench
