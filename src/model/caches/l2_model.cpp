#include "model/caches/l2_model.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>

#include "model/caches/overtaking_stores.h"
#include "model/caches/readers.h"
#include "model/caches/reuse.h"

namespace warpwhy::model {
namespace {

constexpr uint64_t kChunkBytes = 256 << 10;

uint64_t chunk_of(const record::Granule& granule) { return granule.index * record::kGranuleBytes / kChunkBytes; }

int partial_sectors(const record::Granule& granule) {
  int count = 0;
  for (const int shift : {0, 32}) {
    const auto written = static_cast<uint32_t>(granule.written_bytes >> shift);
    count += static_cast<int>(written != 0 && written != ~0U && granule.read_bytes == 0);
  }
  return count;
}

struct Footprint {
  std::vector<double> of_granules;  ///< The room that each takes in L2.
  double distinct = 0, written = 0, partial = 0;
};

Footprint measure_footprint(const std::vector<record::Granule>& granules, double scale,
                            const std::vector<bool>& is_scattered, const gpu::Timing& timing) {
  constexpr double kReadRoomFactor = 1.125;
  Footprint footprint;
  for (const record::Granule& granule : granules) {
    // L2 has two halves, and what SMs read at random comes to lie in both. A lone sector takes the room of a line.
    const bool is_lone = is_scattered[std::min(granule.reader, granule.writer)];
    const double bytes = scale * record::kGranuleBytes * (is_lone ? timing.l2_scattered_room_factor : 1) *
                         (granule.read_bytes != 0 ? kReadRoomFactor : 1);
    footprint.of_granules.push_back(bytes);
    footprint.distinct += bytes;
    if (granule.written_bytes != 0) footprint.written += scale * record::kGranuleBytes;
    footprint.partial += scale * gpu::kSectorBytes * partial_sectors(granule);
  }
  return footprint;
}

/// L2 fills in partly written sectors, and writes them back, long before it is full, and sooner beside other traffic.
double share_left_of_partial(const Footprint& footprint, const gpu::Timing& timing) {
  constexpr double kAloneFactor = 3.5;
  if (footprint.partial == 0) return 1;
  const double own = footprint.partial / footprint.distinct;
  const double room = timing.l2_partial_kept_share * timing.l2_usable_bytes * std::lerp(1.0, kAloneFactor, own * own);
  return std::min(1.0, room / footprint.partial);
}

/// Blocks are near each other if the launch touches little between them.
bool is_read_alone(const record::LaunchTrace& launch, size_t at, const Footprint& footprint) {
  constexpr double kNearBytes = 500'000;
  const record::Granule& own = launch.granules[at];
  const record::Granule* other = other_half(launch.granules, at);
  if (other == nullptr || other->read_bytes == 0) return true;
  if (!launch.shape.has_many_waves())
    return std::abs(std::countr_zero(own.block_epochs) - std::countr_zero(other->block_epochs)) > 1;
  const double blocks_between = std::abs(static_cast<double>(own.first_read_at) - other->first_read_at);
  return blocks_between * footprint.distinct > kNearBytes * static_cast<double>(launch.shape.blocks);
}

/// A table that is read at random misses at the start of a launch, and hardly after that.
class MissesByEpoch {
 public:
  void add(uint64_t touched, double first_miss, double later_misses) {
    const double each_later = later_misses / std::max(1, std::popcount(touched) - 1);
    for (uint64_t epochs = touched; epochs != 0; epochs &= epochs - 1) {
      ++touches_[std::countr_zero(epochs)];
      misses_[std::countr_zero(epochs)] += epochs == touched ? first_miss : each_later;
    }
  }

  std::vector<double> chances() const {
    std::vector<double> chances;
    for (size_t epoch = 0; epoch < touches_.size(); ++epoch) {
      if (touches_[epoch] > 0) chances.push_back(misses_[epoch] / touches_[epoch]);
    }
    return chances;
  }

 private:
  std::array<double, record::kEpochs> touches_{}, misses_{};
};

/// Writing back what was read costs more for an atomic, at random places, and if the store overtook the load. In a swap
/// only the first of the two stores does, and stands for both.
double write_back_cost(const record::Granule& granule, const std::vector<bool>& is_scattered,
                       const SitePairs& overtaking, const gpu::Timing& timing) {
  if (granule.read_bytes == 0) return partial_sectors(granule) > 0 ? 2 : 1;
  if (granule.reader == granule.writer || is_scattered[granule.writer]) return timing.dram_rewrite_factor;
  return overtaking.contains({granule.reader, granule.writer}) ? 2 * timing.dram_rewrite_factor - 1 : 1;
}

void add_write_backs(const record::Granule& granule, double write_backs, double cost, const gpu::Timing& timing,
                     L2Outcome& outcome) {
  const double bytes = gpu::kSectorBytes * sectors_in(granule.written_bytes);
  outcome.written_bytes += write_backs * bytes;
  outcome.read_bytes += write_backs * gpu::kSectorBytes * partial_sectors(granule);
  outcome.accesses += write_backs * std::max(1.0, bytes / timing.dram_access_bytes) * cost;
}

std::vector<std::optional<uint64_t>> ages_at_end(size_t granules, const Timeline& timeline) {
  std::vector<std::optional<uint64_t>> ages;
  ages.reserve(granules);
  for (size_t at = 0; at < granules; ++at) {
    const int last_epoch = record::kEpochs - 1 - std::countl_zero(timeline.epochs_of(at));
    ages.emplace_back(static_cast<uint64_t>(timeline.between(last_epoch, record::kEpochs - 1)));
  }
  return ages;
}

/// What earlier launches left to be written goes out now, pushed by each access as much as it brings in.
void charge_evictions(const std::vector<record::Granule>& granules, double dirty_bytes, const gpu::Timing& timing,
                      std::vector<L2Outcome>& outcomes) {
  const double bytes = dirty_bytes / static_cast<double>(granules.size());
  for (const record::Granule& granule : granules) {
    L2Outcome& outcome = outcomes[std::min(granule.reader, granule.writer)];
    outcome.written_bytes += bytes;
    outcome.accesses += bytes / timing.dram_access_bytes;
  }
}

/// A granule that is fetched again counts as written again, but DRAM gets no more than the sites have stored.
void hold_to_what_was_stored(const record::LaunchTrace& launch, std::vector<L2Outcome>& outcomes) {
  double stored = 0, written = 0;
  for (size_t site = 0; site < outcomes.size(); ++site) {
    if (outcomes[site].written == 0) continue;
    stored += static_cast<double>(launch.sites[site].cost) * gpu::kSectorBytes;
    written += outcomes[site].written_bytes;
  }
  if (written <= stored) return;
  for (L2Outcome& outcome : outcomes) {
    if (outcome.written == 0 || outcome.touches > 0) continue;
    outcome.written_bytes *= stored / written;
    outcome.accesses *= stored / written;
  }
}

}  // namespace

void L2State::flush() {
  last_touched_.clear();
  dirty_bytes_ = 0;
}

void L2State::note_write(uint64_t address, uint64_t bytes, const gpu::Timing& timing) {
  const uint64_t end = address + bytes;
  for (uint64_t at = end - std::min(bytes, static_cast<uint64_t>(2 * timing.l2_usable_bytes)); at < end;) {
    const uint64_t step = std::min(end - at, kChunkBytes - at % kChunkBytes);
    last_touched_[at / kChunkBytes] = clock_ += step;
    at += step;
  }
  forget_what_has_left(timing);
}

std::vector<L2Outcome> replay_in_l2(const record::Trace& trace, const std::vector<bool>& is_scattered,
                                    double other_bytes, const gpu::Timing& timing, L2Change& change) {
  const record::LaunchTrace& launch = trace.launch;
  const SitePairs overtaking = find_overtaking_stores(*trace.kernel);
  const std::vector<record::Granule>& granules = launch.granules;
  const double scale = launch.granule_scale;
  const Footprint footprint = measure_footprint(granules, scale, is_scattered, timing);
  const double room = timing.l2_dirty_share * timing.l2_usable_bytes;
  const bool fits = footprint.distinct + other_bytes <= timing.l2_first_miss_share * timing.l2_usable_bytes;
  const double dirty_left =
      fits ? footprint.written
           : std::min(room, timing.l2_usable_bytes * footprint.written / (footprint.distinct + other_bytes));
  const double whole_share_left = std::min(1.0, dirty_left / std::max(footprint.written, 1.0));
  const double partial_share_left = share_left_of_partial(footprint, timing);

  const Reuse reuse(launch, footprint.of_granules, other_bytes, timing);
  const Timeline& timeline = reuse.timeline();
  std::vector<L2Outcome> outcomes(is_scattered.size());
  Readers readers(trace, timing);
  std::map<uint32_t, MissesByEpoch> of_gathers;
  for (size_t at = 0; at < granules.size(); ++at) {
    const record::Granule& granule = granules[at];
    const std::optional<uint64_t> age = launch.l2.ages[at];
    const double in_this_launch = timeline.between(-1, std::countr_zero(timeline.epochs_of(at)) - 1);
    const double first_miss = age ? l2_miss_chance(static_cast<double>(*age) + in_this_launch, timing) : 1;
    const double later = fits ? 0 : reuse.later_misses(at);
    if (granule.read_bytes != 0) {
      readers.add(granule, reuse.touches(at), first_miss, later, outcomes[granule.reader]);
      outcomes[granule.reader].read_alone += static_cast<double>(is_read_alone(launch, at, footprint));
      if (is_scattered[granule.reader]) of_gathers[granule.reader].add(timeline.epochs_of(at), first_miss, later);
    }
    if (granule.written_bytes == 0) continue;
    L2Outcome& outcome = outcomes[granule.writer];
    outcome.written += scale;
    outcome.rewritten += scale * static_cast<double>(granule.read_bytes != 0);
    outcome.fetched_for_update += scale * first_miss * static_cast<double>(granule.read_bytes != 0);
    const bool is_partial = partial_sectors(granule) > 0;
    if (fits && !is_partial) continue;
    const double share_left = is_partial ? partial_share_left : whole_share_left;
    const double write_backs = scale * ((fits ? first_miss : 1) * (1 - share_left) + later);
    add_write_backs(granule, write_backs, write_back_cost(granule, is_scattered, overtaking, timing), timing, outcome);
  }

  readers.add_later_readers(outcomes);
  for (const auto& [site, misses] : of_gathers) outcomes[site].miss_chances = misses.chances();
  hold_to_what_was_stored(launch, outcomes);
  const bool evicts = !fits && !granules.empty();
  if (evicts) charge_evictions(granules, launch.l2.dirty_bytes, timing, outcomes);
  change = {{.dirty_bytes = std::max(evicts ? 0 : launch.l2.dirty_bytes, dirty_left)},
            static_cast<uint64_t>(footprint.distinct + other_bytes)};
  change.contents.ages = ages_at_end(granules.size(), timeline);
  return outcomes;
}

record::L2Contents L2State::contents_of(const std::vector<record::Granule>& granules) const {
  record::L2Contents contents{.dirty_bytes = dirty_bytes_, .is_empty = last_touched_.empty()};
  contents.ages.reserve(granules.size());
  auto found = last_touched_.end();
  for (const record::Granule& granule : granules) {
    if (found == last_touched_.end() || found->first != chunk_of(granule))
      found = last_touched_.find(chunk_of(granule));
    contents.ages.push_back(found == last_touched_.end() ? std::nullopt : std::optional(clock_ - found->second));
  }
  return contents;
}

void L2State::note_launch(const std::vector<record::Granule>& granules, const L2Change& change,
                          const gpu::Timing& timing) {
  dirty_bytes_ = change.contents.dirty_bytes;
  clock_ += change.passed_bytes;
  for (size_t at = 0; at < granules.size(); ++at) {
    const bool is_last_of_chunk = at + 1 == granules.size() || chunk_of(granules[at + 1]) != chunk_of(granules[at]);
    if (is_last_of_chunk) last_touched_[chunk_of(granules[at])] = clock_ - change.contents.ages[at].value_or(0);
  }
  forget_what_has_left(timing);
}

void L2State::forget_what_has_left(const gpu::Timing& timing) {
  constexpr size_t kMostChunks = 1 << 14;
  // Small allocations take a chunk each, and so any number can be in L2.
  if (last_touched_.size() < std::max(kMostChunks, 2 * chunks_kept_)) return;
  const double horizon = std::min(2 * timing.l2_usable_bytes, static_cast<double>(clock_));
  std::erase_if(last_touched_, [&](const auto& chunk) { return static_cast<double>(clock_ - chunk.second) > horizon; });
  chunks_kept_ = last_touched_.size();
}

}  // namespace warpwhy::model
