#include "sim/lower/draft.h"

namespace warpwhy::sim {

std::vector<uint32_t*> DraftSegment::edges() {
  std::vector<uint32_t*> fields;
  if (segment.exit == Exit::kReturn || segment.exit == Exit::kExit) return fields;
  for (uint32_t& target : switch_targets) fields.push_back(&target);
  if (segment.exit == Exit::kBranch) fields.push_back(&segment.taken);
  if (segment.exit != Exit::kSwitch) fields.push_back(&segment.next);
  return fields;
}

const Op* stop(const Op* op, std::byte* /*registers*/, std::byte* /*constants*/, Mask /*mask*/, Warp* /*warp*/) {
  return op;
}

}  // namespace warpwhy::sim
