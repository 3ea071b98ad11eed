// Counting goes by segment, so the ops that are dropped here still count as instructions.
#include <algorithm>
#include <utility>

#include "sim/lower/draft.h"

namespace warpwhy::sim {
namespace {

void read_through_copies(DraftSegment& segment) {
  std::vector<std::pair<int, int>> copies;  // Each copy, and the register that still holds its value.
  for (DraftOp& op : segment.ops) {
    for (int& source : op.sources) {
      const auto known = std::find_if(copies.begin(), copies.end(), [&](auto copy) { return copy.first == source; });
      if (known == copies.end()) continue;
      // An op with several results may write one before it has read all of its sources.
      const bool is_overwritten = std::count(op.destinations.begin(), op.destinations.end(), known->second) > 0;
      if (op.is_pure || !is_overwritten) source = known->second;
    }
    for (const int written : op.destinations) {
      std::erase_if(copies, [&](auto copy) { return copy.first == written || copy.second == written; });
    }
    if (op.is_copy && !op.is_guarded && op.destinations[0] != op.sources[0]) {
      copies.emplace_back(op.destinations[0], op.sources[0]);
    }
  }
}

}  // namespace

void remove_copies(Draft& draft) {
  std::vector<int> readers(draft.registers.size());
  for (DraftSegment& segment : draft.segments) {
    read_through_copies(segment);
    for (const DraftOp& op : segment.ops) {
      for (const int source : op.sources) ++readers[source];
    }
  }

  for (size_t index = draft.segments.size(); index-- > 0;) {
    DraftSegment* segment = &draft.segments[index];
    for (size_t at = segment->ops.size(); at-- > 0;) {
      DraftOp* op = &segment->ops[at];
      if (!op->is_pure || readers[op->destinations[0]] > 0) continue;
      for (const int source : op->sources) --readers[source];
      op->op.run = nullptr;
    }
    std::erase_if(segment->ops, [](const DraftOp& op) { return op.op.run == nullptr; });
  }
}

}  // namespace warpwhy::sim
