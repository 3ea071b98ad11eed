#include "model/caches/l1_model.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <memory_resource>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "model/block_room.h"
#include "model/caches/last_uses.h"
#include "model/caches/load_batches.h"
#include "model/caches/request_weights.h"

namespace warpwhy::model {
namespace {

using Warps = std::vector<const record::WarpTrace*>;
using SharedLines = std::unordered_set<uint64_t>;

constexpr size_t kFirstBuckets = 4096;
constexpr size_t kTrailingRounds = 8;

class SectoredCache {
 public:
  SectoredCache(double bytes, const gpu::Timing& timing)
      : first_miss_share_(timing.l1_first_miss_share),
        last_miss_factor_(timing.l1_last_miss_factor),
        capacity_(static_cast<uint64_t>(bytes / gpu::kLineBytes)) {}

  struct Found {
    uint32_t missing = 0;  ///< A bit for each sector.
    bool is_on_its_way = false;
    bool is_new = false;  ///< It waits for a half of the line that this SM had never asked for.
    bool trails = false;  ///< Its own warp asked for the line a few turns ago.
    int new_halves = 0;
    bool is_second_half = false;
  };

  Found touch(record::TouchedLine touched, size_t round, size_t warp, bool is_read) {
    Entry& entry = lines_[touched.line()];
    const bool was_seen = entry.halves_seen != 0;
    if (was_seen && uses_.has_more_since(entry.last_use, lifetime_of(touched.line()))) entry.sectors = 0;
    entry.last_use = was_seen ? uses_.renew(entry.last_use) : uses_.add();
    const uint32_t missing = touched.sectors() & ~entry.sectors;
    if (entry.filled_in_round != round) entry.arriving = 0;
    if (missing != 0 && is_read) {
      entry.filled_in_round = round;
      entry.arriving |= missing;
      entry.filler = warp;
    }
    // A warp waits for a sector only once.
    const uint32_t awaited = touched.sectors() & entry.arriving;
    if (std::exchange(entry.last_warp, warp) != warp) entry.awaited_by_last_warp = 0;
    const bool is_on_its_way = (awaited & ~entry.awaited_by_last_warp) != 0;
    entry.awaited_by_last_warp |= awaited;
    entry.sectors |= touched.sectors();
    const uint32_t new_halves = halves_of(touched.sectors()) & ~entry.halves_seen;
    const bool is_second_half = new_halves != 0 && was_seen && entry.new_in_round != round;
    if (new_halves != 0) entry.new_in_round = round;
    entry.halves_seen |= new_halves;
    return {.missing = missing,
            .is_on_its_way = is_on_its_way,
            .is_new = entry.new_in_round == round,
            .trails = entry.filler == warp && round - entry.filled_in_round < kTrailingRounds,
            .new_halves = std::popcount(new_halves),
            .is_second_half = is_second_half};
  }

 private:
  struct Entry {
    size_t last_use = 0;
    size_t filled_in_round = ~size_t{0}, new_in_round = ~size_t{0};
    size_t last_warp = 0, filler = ~size_t{0};
    uint32_t sectors = 0, arriving = 0, awaited_by_last_warp = 0, halves_seen = 0;
  };

  /// Sets fill unevenly, so some lines leave before the whole cache has been replaced, and some after.
  uint64_t lifetime_of(uint64_t line) const {
    const double chance = static_cast<double>(line * 0x9e37'79b9'7f4a'7c15 >> 54) / 1024;
    return static_cast<uint64_t>(static_cast<double>(capacity_) *
                                 std::lerp(first_miss_share_, last_miss_factor_, chance));
  }

  double first_miss_share_, last_miss_factor_;
  uint64_t capacity_;
  LastUses uses_{capacity_};
  std::pmr::monotonic_buffer_resource room_;
  std::pmr::unordered_map<uint64_t, Entry> lines_{kFirstBuckets, &room_};
};

/// The lines of a scattered request lie far apart and in no order, so that each opens another page of DRAM. Local
/// memory is interleaved by lane, so there the lines are always far apart.
bool is_scattered(const record::TracedRequest& request, const gpu::Timing& timing) {
  if (request.line_count < timing.scattered_lines) return false;
  return request.space == record::Space::kLocal ||
         (request.line_spacing >= timing.dram_page_bytes && request.direction_changes >= timing.scattered_lines);
}

/// Each bank of tags looks up one line in a cycle. These are the bits that Hopper folds into a line's bank, so that
/// only a stride that is a power of two is sure to spread evenly.
int lookup_cycles(std::span<const record::TouchedLine> lines, int banks) {
  constexpr uint64_t kLowBit = 0x6f'7ab5, kHighBit = 0x3a'd5da;
  std::array<int, 4> in_bank{};
  for (const record::TouchedLine line : lines)
    ++in_bank[(__builtin_parityll(line.line() & kLowBit) + 2 * __builtin_parityll(line.line() & kHighBit)) % banks];
  return std::ranges::max(in_bank);
}

/// Of a request's missed lines. It is 0 if they lie side by side, and 1 from where each lies in another slice of L2.
double lone_share(const record::TracedRequest& request, int missed_lines, const gpu::Timing& timing) {
  if (missed_lines == 0 || request.line_spacing <= gpu::kLineBytes) return 0;
  if (request.line_spacing >= timing.l2_interleave_bytes) return 1;
  return std::log(1.0 * request.line_spacing / gpu::kLineBytes) /
         std::log(1.0 * timing.l2_interleave_bytes / gpu::kLineBytes);
}

size_t most_requests(const Warps& warps) {
  size_t most = 0;
  for (const record::WarpTrace* warp : warps) most = std::max(most, warp->requests.size());
  return most;
}

/// How the blocks of a group come to their SM.
struct Arrivals {
  size_t predecessors = 0;
  size_t apart = 0;  ///< If they start one after another and not together, the warps of each.
};

/// In step, the warps of a search would all use each level of its tree at one time, and so find it in L1.
Arrivals arrivals_of_later_wave(const Warps& warps, const SharedLines& shared, const record::LaunchShape& shape,
                                const gpu::Timing& timing) {
  constexpr size_t kFewestRequests = 8;
  if (shared.empty()) return {};
  const bool gathers = std::ranges::any_of(warps.front()->requests, [&](const record::TracedRequest& request) {
    return request.space == record::Space::kGlobal && is_scattered(request, timing);
  });
  return gathers && most_requests(warps) >= kFewestRequests ? Arrivals{2, shape.warps_per_block} : Arrivals{1};
}

class SmReplay {
 public:
  SmReplay(const record::KernelShape& kernel, const gpu::Timing& timing, double l1_bytes,
           std::vector<L1Outcome>& outcomes)
      : kernel_(kernel),
        timing_(timing),
        l1_(l1_bytes, timing),
        texture_(timing.texture_cache_bytes, timing),
        outcomes_(outcomes) {}

  /// The warps take turns. Each place on the SM runs its warp's requests once for each predecessor, and then for real.
  void replay(const Warps& warps, const LoadBatches& batches, const SharedLines& shared, const Arrivals& arrivals) {
    for (L1Outcome& outcome : outcomes_) outcome.reaches.assign(std::min(warps.size(), kMostFollowedWarps), {});
    const std::vector<uint32_t> segment_of_site = segments_of_sites(kernel_);
    weights_.reserve(warps.size());
    for (const record::WarpTrace* warp : warps) weights_.emplace_back(*warp, segment_of_site);
    std::vector<std::vector<uint32_t>> starts;
    size_t turns = 0;
    for (const record::WarpTrace* warp : warps)
      turns = std::max(turns, starts.emplace_back(batches.turns_of(*warp)).size() - 1);
    for (; round_ < (arrivals.predecessors + 1) * turns; ++round_) {
      for (size_t warp = 0; warp < warps.size(); ++warp) {
        const size_t lead = arrivals.apart == 0 ? 0 : (warp - warp % arrivals.apart) * turns / warps.size();
        const size_t life = (round_ + lead) / turns, turn = (round_ + lead) % turns;
        if (turn + 1 >= starts[warp].size()) continue;
        const std::vector<record::TracedRequest>& requests = warps[warp]->requests;
        for (size_t at = starts[warp][turn]; at < starts[warp][turn + 1]; ++at) {
          if (requests[at].space == record::Space::kConstant) continue;
          life == arrivals.predecessors ? count(*warps[warp], requests[at], warp)
                                        : stand_in(*warps[warp], requests[at], warp, shared, life);
        }
      }
    }
  }

 private:
  static constexpr size_t kMostFollowedWarps = 32;

  void count(const record::WarpTrace& warp, const record::TracedRequest& request, size_t index) {
    const record::Reach reach = serve(warp, request, index, weights_[index].take_next(request.site));
    if (index < kMostFollowedWarps) outcomes_[request.site].reaches[index].push_back(reach);
  }

  /// For a warp of another wave, whose own lines lie elsewhere.
  void stand_in(const record::WarpTrace& warp, const record::TracedRequest& request, size_t index,
                const SharedLines& shared, uint64_t life) {
    SectoredCache* cache = cache_for(request);
    if (cache == nullptr) return;
    const uint64_t elsewhere = (life + 1) << 60;
    for (const record::TouchedLine line : lines_of(warp, request))
      cache->touch(shared.contains(line.line()) ? line : record::TouchedLine{line.bits ^ elsewhere}, round_, index,
                   true);
  }

  /// A request for a few distant rows is scattered too, if they lie another distance apart each time.
  bool is_irregular(const record::WarpTrace& warp, const record::TracedRequest& request) {
    constexpr double kFewestPagesApart = 4;
    const double far = kFewestPagesApart * timing_.dram_page_bytes;
    if (request.line_count < 2 || request.line_spacing < far || request.space != record::Space::kGlobal) return false;
    const std::span<const record::TouchedLine> lines = lines_of(warp, request);
    const auto span = static_cast<double>(static_cast<int64_t>(lines.back().line() - lines.front().line()));
    // The warps of a narrow tile cover one row more or fewer in turn.
    std::array<double, 3>& earlier = last_spans_[request.site];
    const auto is_alike = [&](double other) { return std::abs(span - other) * gpu::kLineBytes < far; };
    if (std::ranges::any_of(earlier, is_alike)) return false;
    std::shift_right(earlier.begin(), earlier.end(), 1);
    earlier.front() = span;
    return earlier.back() != 0;
  }

  SectoredCache* cache_for(const record::TracedRequest& request) {
    const record::SiteShape& site = kernel_.sites[request.site];
    if (request.space == record::Space::kLocal) return &l1_;
    if (site.kind == record::AccessKind::kAtomic || site.bypasses_l1) return nullptr;
    if (site.kind == record::AccessKind::kStore) {
      // Since Volta a store also leaves in L1 the words that it fills.
      const bool fills_words = request.sector_bytes >= 4;
      return timing_.store_merge_lines > 0 && request.space == record::Space::kGlobal && fills_words ? &l1_ : nullptr;
    }
    if (request.space == record::Space::kTexture) return timing_.texture_cache_bytes > 0 ? &texture_ : &l1_;
    return timing_.l1_caches_global_loads ? &l1_ : nullptr;
  }

  record::Reach serve(const record::WarpTrace& warp, const record::TracedRequest& request, size_t warp_index,
                      double weight) {
    L1Outcome& outcome = outcomes_[request.site];
    SectoredCache* cache = cache_for(request);
    const bool is_read = kernel_.sites[request.site].kind == record::AccessKind::kLoad;
    int missed_lines = 0, new_halves = 0;
    bool trails = false, waits = false, is_new = cache == nullptr || !is_read;
    for (const record::TouchedLine line : lines_of(warp, request)) {
      SectoredCache::Found found =
          cache != nullptr ? cache->touch(line, round_, warp_index, is_read) : SectoredCache::Found{};
      if (cache == nullptr || !is_read) found.missing = line.sectors();
      const double sectors = weight * std::popcount(line.sectors());
      outcome.sectors += sectors;
      if (request.sector_bytes < timing_.partial_sector_bytes) outcome.partial_sectors += sectors;
      outcome.missed_sectors += weight * std::popcount(found.missing);
      missed_lines += static_cast<int>(found.missing != 0);
      new_halves += found.new_halves;
      outcome.second_halves += weight * static_cast<double>(found.is_second_half);
      trails = trails || found.trails;
      const bool is_awaited = found.missing != 0 || found.is_on_its_way;
      if (is_awaited && request.line_spacing >= timing_.l2_interleave_bytes) outcome.distant_lines += weight;
      waits = waits || is_awaited;
      is_new = is_new || found.is_new;
    }
    outcome.requests += weight;
    outcome.missed_lines += weight * missed_lines;
    outcome.new_halves += weight * new_halves;
    outcome.lone_lines += weight * missed_lines * lone_share(request, missed_lines, timing_);
    const double lookups = lookup_cycles(lines_of(warp, request), timing_.l1_lines_per_pass) +
                           (is_read ? timing_.l1_miss_line_cycles * std::max(0, missed_lines - 1) : 0);
    const double data_passes =
        std::max<double>(request.bank_passes, fewest_passes(kernel_.sites[request.site], request.space));
    outcome.passes += weight * std::max(data_passes, lookups);
    outcome.data_passes += weight * data_passes;
    outcome.trailing_requests += trails ? weight : 0;
    outcome.missing_requests += missed_lines > 0 ? weight : 0;
    outcome.waiting_requests += waits ? weight : 0;
    outcome.scattered_requests += is_scattered(request, timing_) || is_irregular(warp, request) ? weight : 0;
    if (!waits) return record::Reach::kL1;
    outcome.new_requests += is_new ? weight : 0;
    return is_new ? record::Reach::kNewToSm : record::Reach::kL2;
  }

  const record::KernelShape& kernel_;
  const gpu::Timing& timing_;
  SectoredCache l1_, texture_;
  std::vector<L1Outcome>& outcomes_;
  std::vector<RequestWeights> weights_;
  std::vector<std::array<double, 3>> last_spans_{outcomes_.size()};  ///< By site, in lines.
  size_t round_ = 0;
};

/// The lines that are read in more than one group or, if there is only one, in more than one of its blocks.
SharedLines find_shared_lines(const std::vector<record::BlockTrace>& blocks, bool has_one_group) {
  std::pmr::monotonic_buffer_resource room;
  std::pmr::unordered_map<uint64_t, uint64_t> first_reader(kFirstBuckets, &room);
  SharedLines shared;
  for (const record::BlockTrace& block : blocks) {
    const uint64_t reader = has_one_group ? block.index : block.group;
    for (const record::WarpTrace& warp : block.warps) {
      for (const record::TouchedLine line : warp.lines) {
        if (first_reader.try_emplace(line.line(), reader).first->second != reader) shared.insert(line.line());
      }
    }
  }
  return shared;
}

/// The reaches of one group are enough.
void add_outcome(L1Outcome part, L1Outcome& total) {
  for (const auto sum : {&L1Outcome::requests, &L1Outcome::passes, &L1Outcome::sectors, &L1Outcome::data_passes,
                         &L1Outcome::trailing_requests, &L1Outcome::missed_sectors, &L1Outcome::missed_lines,
                         &L1Outcome::waiting_requests, &L1Outcome::missing_requests, &L1Outcome::new_requests,
                         &L1Outcome::distant_lines, &L1Outcome::scattered_requests, &L1Outcome::partial_sectors,
                         &L1Outcome::new_halves, &L1Outcome::second_halves, &L1Outcome::lone_lines})
    total.*sum += part.*sum;
  total.reaches = std::move(part.reaches);
}

}  // namespace

double l1_capacity(const gpu::Gpu& gpu, const record::LaunchShape& shape) {
  if (!gpu.timing.l1_shares_with_shared) return gpu.timing.l1_bytes;
  return std::max(0.0, gpu.timing.l1_bytes - shared_carveout(gpu, shape));
}

std::vector<L1Outcome> replay_in_l1(const record::Trace& trace, const gpu::Gpu& gpu, const RunTasks& run_tasks) {
  const gpu::Timing& timing = gpu.timing;
  const record::LaunchShape& shape = trace.launch.shape;
  std::vector<Warps> groups;
  for (const record::BlockTrace& block : trace.launch.sampled_blocks) {
    groups.resize(std::max<size_t>(groups.size(), block.group + 1));
    for (const record::WarpTrace& warp : block.warps) groups[block.group].push_back(&warp);
  }
  // Each group stands for an equal part of the launch.
  const auto has_predecessors = [&](size_t group) {
    return (static_cast<double>(group) + 0.5) / static_cast<double>(groups.size()) > shape.first_wave_share();
  };
  const bool has_waves = has_predecessors(groups.size() - 1);
  const SharedLines shared =
      has_waves ? find_shared_lines(trace.launch.sampled_blocks, groups.size() == 1) : SharedLines();
  std::vector<std::vector<L1Outcome>> of_group(groups.size(), std::vector<L1Outcome>(trace.kernel->sites.size()));
  const LoadBatches batches(trace, timing);
  run_tasks(static_cast<int>(groups.size()), [&](int group) {
    SmReplay sm(*trace.kernel, timing, l1_capacity(gpu, shape), of_group[group]);
    const Warps& warps = groups[group];
    sm.replay(
        warps, batches, shared,
        has_predecessors(group) && !warps.empty() ? arrivals_of_later_wave(warps, shared, shape, timing) : Arrivals{});
  });
  std::vector<L1Outcome> outcomes(trace.kernel->sites.size());
  for (std::vector<L1Outcome>& own : of_group) {
    for (size_t site = 0; site < own.size(); ++site) add_outcome(std::move(own[site]), outcomes[site]);
  }
  return outcomes;
}

}  // namespace warpwhy::model
