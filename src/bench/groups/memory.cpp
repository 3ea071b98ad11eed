// L2 and DRAM, and the curve from L1 to DRAM.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "bench/groups.h"
#include "bench/latency.h"
#include "bench/streamer.h"
#include "gpu/peaks.h"
#include "support/error.h"
#include "support/wording.h"

namespace warpwhy::bench {
namespace {

/// Two tiles of the largest block.
constexpr uint64_t kGrain = 128 * kKiB;

/// No one shape is the fastest on every card.
constexpr std::array<StreamShape, 4> kShapes = {{{256, 1}, {256, 4}, {1024, 1}, {1024, 4}}};

uint64_t in_grains(double bytes, uint64_t grain = kGrain) {
  return std::max<uint64_t>(1, std::llround(bytes / grain)) * grain;
}

class MemoryBench {
 public:
  explicit MemoryBench(Harness& harness)
      : harness_(harness),
        l2_bytes_(harness.sized(harness.gpu().l2_bytes, kGrain)),
        dram_peak_(gpu::peaks_of(harness.gpu()).dram_gb_per_s),
        volume_(harness.sized(in_grains(dram_peak_ * 2.5e6, 256 * kMiB), kGrain)),
        streamer_(harness, buffer_bytes()) {}

  void measure_bandwidth() {
    harness_.begin_table("Bandwidth of the whole GPU");
    const uint64_t in_l2 = in_grains(l2_bytes_ / 4.0);
    const uint64_t all = streamer_.buffer().bytes();
    const auto read = [this](const StreamPass& pass) { return streamer_.read(pass, false); };
    const auto write = [this](const StreamPass& pass) { return streamer_.write(pass); };
    l2_gb_per_s_ = fastest("L2 read", "l2_read_gb_per_s", in_l2, 0, read);
    fastest("L2 write", "l2_write_gb_per_s", in_l2, 0, write);
    dram_gb_per_s_ = fastest("DRAM read", "dram_read_gb_per_s", all, dram_peak_, read);
    fastest("DRAM write", "dram_write_gb_per_s", all, dram_peak_, write);
    fastest("DRAM copy, read plus written", "dram_copy_gb_per_s", all / 2, dram_peak_,
            [this](const StreamPass& pass) { return streamer_.copy(pass); });

    const StreamShape one_block{1024, static_cast<uint32_t>(harness_.sized(4096, 2))};
    const auto save_alone = [this](const char* label, const char* parameter, const Statistic& rate) {
      const Statistic per_cycle = times(rate, 1e9 / harness_.hertz(rate));
      harness_.report(label, per_cycle, "B/cycle");
      harness_.save(parameter, per_cycle.median, "one block of 1,024 threads");
    };
    harness_.begin_table("Bandwidth of one SM alone");
    save_alone("L2 read", "sm_l2_bytes_per_cycle", read({in_l2, 1, one_block}));
    const uint64_t written = std::min(in_l2, one_block.tile_bytes() * one_block.tiles_per_block);
    save_alone("L2 write", "sm_l2_write_bytes_per_cycle", write({written, 1, one_block}));
  }

  /// The latencies come last, because their links overwrite the test data.
  void measure_curve() {
    harness_.begin_table("Global loads against working set");
    std::map<uint64_t, double> rates;
    for (const uint64_t bytes : curve_sizes()) {
      const Statistic rate = streamer_.read({bytes, std::max(volume_, bytes)}, true);
      harness_.report_cell(size_text(bytes), "all SMs", rate, "GB/s");
      rates[bytes] = rate.median;
    }
    save_usable_l2(rates);
    for (const uint64_t bytes : curve_sizes()) {
      harness_.report_cell(size_text(bytes), "latency",
                           global_latency(harness_, Space::kGlobal, streamer_.buffer(), bytes), "cycles");
    }
  }

  void measure_latency() {
    const auto past_l1 = [this](uint64_t bytes, uint64_t stride) {
      return global_latency(harness_, Space::kGlobalPastL1, streamer_.buffer(), bytes, stride);
    };
    harness_.begin_table("Latency of a load");
    const Statistic l2 = past_l1(in_grains(l2_bytes_ / 8.0), 128);
    harness_.report("L2", l2, "cycles");
    harness_.save("l2_latency", l2.median, "a chain of loads within an eighth of L2");
    const Statistic dram = past_l1(beyond_l2(), 128);
    harness_.report("DRAM", dram, "cycles");
    harness_.save("dram_latency", dram.median, "a chain of loads in four times L2");

    // Along consecutive sectors, only one load of each DRAM access misses.
    const Statistic sectors = past_l1(beyond_l2(), 32);
    harness_.report("DRAM, sector after sector", sectors, "cycles");
    if (l2.median < sectors.median && 1.2 * l2.median < dram.median) {
      const double loads_per_miss = std::max(1.0, (dram.median - l2.median) / (sectors.median - l2.median));
      harness_.save("dram_access_bytes", 32 * std::exp2(std::round(std::log2(loads_per_miss))),
                    "the share of loads that miss along consecutive sectors");
    }
  }

 private:
  uint64_t beyond_l2() const { return in_grains(4.0 * l2_bytes_); }

  uint64_t buffer_bytes() const {
    const uint64_t spare = free_device_bytes() / 2 / kGrain * kGrain;
    if (spare < 2 * beyond_l2()) {
      fail("measuring DRAM needs {} of free memory on the GPU. Stop the programs that use it",
           size_text(4 * beyond_l2()));
    }
    return std::clamp(volume_, 2 * beyond_l2(), spare);
  }

  template <class Measure>
  double fastest(const char* label, const char* parameter, uint64_t working_set, double peak, Measure measure) {
    Statistic best;
    for (const StreamShape& shape : kShapes) {
      const Statistic rate = measure(StreamPass{working_set, std::max(volume_, working_set), shape});
      if (rate.median >= best.median) best = rate;
    }
    harness_.report(label, best, "GB/s", peak);
    harness_.save(parameter, best.median, fmt::format("16 bytes a lane over {}", size_text(working_set)));
    return best.median;
  }

  /// Doubling, and in smaller steps where L2 runs out.
  std::vector<uint64_t> curve_sizes() const {
    std::vector<uint64_t> sizes;
    for (uint64_t bytes = 16 * kKiB; bytes < l2_bytes_ / 4; bytes *= 2) sizes.push_back(bytes);
    for (const double share : {0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 1.0, 1.25, 1.5, 2.0, 4.0}) {
      sizes.push_back(in_grains(share * l2_bytes_, l2_bytes_ >= 16 * kMiB ? kMiB : kGrain));
    }
    sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
    return sizes;
  }

  /// Where the time for a byte is halfway between L2's and DRAM's.
  void save_usable_l2(const std::map<uint64_t, double>& rates) {
    const double halfway = 2 / (1 / l2_gb_per_s_ + 1 / dram_gb_per_s_);
    const auto fast =
        std::find_if(rates.rbegin(), rates.rend(), [=](const auto& point) { return point.second > halfway; });
    if (fast == rates.rbegin() || fast == rates.rend()) return;
    const auto slow = std::prev(fast);
    const double bytes =
        std::lerp(1.0 * fast->first, 1.0 * slow->first, (fast->second - halfway) / (fast->second - slow->second));
    harness_.save("l2_usable_bytes", in_grains(bytes), "where reading slows halfway from L2's rate to DRAM's");
  }

  Harness& harness_;
  uint64_t l2_bytes_;
  double dram_peak_;
  uint64_t volume_;  ///< What DRAM moves in a few milliseconds.
  Streamer streamer_;
  double l2_gb_per_s_ = 0, dram_gb_per_s_ = 0;
};

}  // namespace

void measure_memory(Harness& harness) {
  MemoryBench bench(harness);
  bench.measure_bandwidth();
  bench.measure_curve();
  bench.measure_latency();
}

}  // namespace warpwhy::bench
