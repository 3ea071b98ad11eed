#include <algorithm>

#include "sim/lower/draft.h"

namespace warpwhy::sim {

void hoist_invariants(Draft& draft) {
  std::vector<int> definitions(draft.registers.size());
  for (const DraftSegment& segment : draft.segments) {
    for (const DraftOp& op : segment.ops) {
      for (const int destination : op.destinations) ++definitions[destination];
    }
  }

  const auto is_invariant = [&](int source) { return draft.registers[source].is_invariant; };
  for (DraftSegment& segment : draft.segments) {
    std::vector<DraftOp> kept;
    for (DraftOp& op : segment.ops) {
      const bool hoist = op.is_pure && !op.is_guarded && definitions[op.destinations[0]] == 1 &&
                         std::all_of(op.sources.begin(), op.sources.end(), is_invariant);
      if (hoist) draft.registers[op.destinations[0]].is_invariant = true;
      (hoist ? draft.prologue : kept).push_back(std::move(op));
    }
    segment.ops = std::move(kept);
  }
}

}  // namespace warpwhy::sim
