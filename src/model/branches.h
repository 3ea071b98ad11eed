// What a branch costs beyond its own instruction.
#pragma once

#include "gpu/timing.h"
#include "record/workload.h"

namespace warpwhy::model {

inline bool jumps_far(const record::MachineOp& op) {
  // All that a routine holds has the origin of its call.
  return op.unit == record::Unit::kBranch && op.passes > 0 &&
         (op.origin == record::Origin::kJumpTable || op.origin == record::Origin::kCall);
}

/// The latency of one that is taken.
inline double jump_cycles(const record::MachineOp& op, const gpu::Timing& timing) {
  constexpr double kCallFactor = 2.4;
  return timing.branch_latency * (op.origin == record::Origin::kCall ? kCallFactor : 1);
}

struct BranchCost {
  double latency = 0, issue_cycles = 0;
  double unit_cycles = 0;  ///< Of the SM's one unit that sorts lanes by their addresses, here as for constants.
};

/// Each of the `splits` is a further way, which is started and joined again on its own.
inline BranchCost cost_of_ways(const record::MachineOp& op, double splits, const gpu::Timing& timing) {
  BranchCost cost{splits * timing.split_latency, splits * timing.split_issue_cycles,
                  splits * timing.constant_address_cycles};
  if (op.origin == record::Origin::kJumpTable) {
    cost.latency += splits * timing.jump_table_way_latency;
    cost.unit_cycles = (1 + splits) * timing.jump_table_way_cycles;
  } else if (op.origin == record::Origin::kCall) {
    cost.unit_cycles = timing.constant_address_cycles;
  }
  return cost;
}

}  // namespace warpwhy::model
