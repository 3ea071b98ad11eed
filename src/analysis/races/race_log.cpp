#include "analysis/races/race_log.h"

#include <algorithm>

#include "analysis/names.h"

namespace warpwhy::analysis {

bool RaceLog::wants(profile::RaceKind kind, uint32_t line, uint32_t other_line) const {
  const auto found = races_.find(std::minmax(line, other_line));
  return found == races_.end() || kind < found->second.kind;
}

void RaceLog::add(profile::RaceKind kind, const RaceSide& earlier, const RaceSide& later, sim::Space space,
                  uint64_t address) {
  if (!wants(kind, earlier.origin.line, later.origin.line)) return;
  profile::Race race{.kind = kind,
                     .space = static_cast<profile::Space>(space),
                     .earlier = describe(earlier),
                     .later = describe(later)};
  if (earlier.block == later.block) {
    const bool share_a_warp = earlier.thread / sim::kLanes == later.thread / sim::kLanes;
    race.reach = share_a_warp ? profile::RaceReach::kWarp : profile::RaceReach::kBlock;
  }
  name_memory(race, address);
  races_[std::minmax(earlier.origin.line, later.origin.line)] = std::move(race);
}

std::vector<profile::Race> RaceLog::races() const {
  std::vector<profile::Race> all;
  all.reserve(races_.size());
  for (const auto& [lines, race] : races_) all.push_back(race);
  return all;
}

profile::RacingAccess RaceLog::describe(const RaceSide& side) const {
  return {.source = kernel_.sources.source_of(side.origin.instruction),
          .kind = static_cast<profile::AccessKind>(side.origin.kind),
          .is_plain = !side.origin.is_strong,
          .block = grid_.position(side.block),
          .thread = block_.position(side.thread)};
}

void RaceLog::name_memory(profile::Race& race, uint64_t address) const {
  if (race.space == profile::Space::kShared) {
    for (const sim::SharedVariable& variable : kernel_.program->shared_variables) {
      if (variable.offset > address) break;
      race.allocation = {variable.offset, variable.bytes, variable_name(variable.name)};
    }
  } else if (const std::optional<sim::Allocation> holder = memory_.nearest(address)) {
    race.allocation = {holder->region.address, holder->region.bytes, holder->name, holder->allocated_at};
  }
  race.offset = address - race.allocation.address;
}

}  // namespace warpwhy::analysis
