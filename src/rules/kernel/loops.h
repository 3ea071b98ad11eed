// The loops of a workload, as the rules see them.
#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "record/workload.h"

namespace warpwhy::rules {

struct Loop {
  uint32_t node = 0, end = 0;  ///< Its body is the nodes between these.
  double entries = 0;          ///< By all warps.
  double trips = 0;            ///< Of its machine code, each time that a warp reaches it.
  double instructions = 0;     ///< That all warps ran in it, with its inner loops.
  bool is_outermost = true, is_innermost = true;
  bool has_barrier = false;  ///< In it, or in an inner loop.
  std::set<int> sites;       ///< Without those of its inner loops.
};

/// Each comes before those inside it.
std::vector<Loop> loops_of(const record::Workload& workload);

/// The innermost that has the site, or null.
const Loop* loop_with(const std::vector<Loop>& loops, int site);

}  // namespace warpwhy::rules
