#include "model/block_gates.h"

#include <algorithm>
#include <cmath>

namespace warpwhy::model {
namespace {

/// Counts are averages, and a little too many must not mean the next tile.
constexpr double kSlack = 0.1;

}  // namespace

void BlockGates::Progress::add(double count, double time) {
  entries_.push_back({count, entries_.empty() ? time : std::max(entries_.back().time, time)});
}

bool BlockGates::Progress::has_reached(double wanted) const { return count() >= wanted - kSlack; }

double BlockGates::Progress::time_of(double wanted) const {
  if (entries_.empty() || wanted <= kSlack) return 0;
  const auto is_short = [&](const Entry& entry) { return entry.count < wanted - kSlack; };
  return std::partition_point(entries_.begin(), entries_.end() - 1, is_short)->time;
}

void BlockGates::add_load(uint32_t warp, double copies, double done_at) {
  loads_.add(warps_[warp].issued = loads_.count() + copies, done_at);
}

bool BlockGates::use_mbarrier(uint32_t warp, const record::PipelineRole& role, double copies, double time) {
  auto& [issued, awaited] = warps_[warp];
  if (role.frees_stage) freed_[warp].add(awaited, time);
  if (copies > 0) {
    awaited += copies;
    // Nothing can start the first tile earlier.
    gates_.push_back({Kind::kLoads, warp, std::max(awaited - role.early_copies, std::min(awaited, copies))});
  } else if (role.copies_ahead && issued - *role.copies_ahead > kSlack) {
    gates_.push_back({Kind::kStage, warp, issued - *role.copies_ahead});
  } else {
    return false;
  }
  return true;
}

bool BlockGates::arrive(uint32_t warp, const record::MachineOp& barrier, double time) {
  const uint32_t warps = barrier.barrier_warps;
  Progress& arrivals = arrivals_[warps];
  arrivals.add(arrivals.count() + 1, time);
  if (barrier.passes > 0) gates_.push_back({Kind::kBarrier, warp, std::ceil(arrivals.count() / warps) * warps, warps});
  return barrier.passes > 0;
}

std::vector<const BlockGates::Progress*> BlockGates::sources_of(const Gate& gate) {
  if (gate.kind == Kind::kLoads) return {&loads_};
  if (gate.kind == Kind::kBarrier) return {&arrivals_[gate.barrier_warps]};
  std::vector<const Progress*> consumers;
  for (const auto& [warp, freed] : freed_) consumers.push_back(&freed);
  return consumers;
}

std::optional<BlockGates::Opening> BlockGates::open_one(bool is_stuck) {
  auto chosen = std::ranges::find_if(gates_, [this](const Gate& gate) {
    const std::vector<const Progress*> sources = sources_of(gate);
    return !sources.empty() &&
           std::ranges::all_of(sources, [&](const Progress* source) { return source->has_reached(gate.count); });
  });
  if (chosen == gates_.end() && is_stuck) chosen = std::ranges::min_element(gates_, {}, &Gate::kind);
  if (chosen == gates_.end()) return std::nullopt;
  Opening opening{chosen->warp, 0,
                  chosen->kind == Kind::kLoads ? record::Stall::kGlobalMemory : record::Stall::kBarrier};
  for (const Progress* source : sources_of(*chosen))
    opening.time = std::max(opening.time, source->time_of(chosen->count));
  gates_.erase(chosen);
  return opening;
}

}  // namespace warpwhy::model
