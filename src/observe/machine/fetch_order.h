#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "sim/program.h"

namespace warpwhy::observe {

/// The line table gives a texture fetch the line of some instruction near it. So the fetches of the machine code are
/// dealt out in turn to those of the nearest segment that has any.
class FetchOrder {
 public:
  explicit FetchOrder(const sim::Program& program) : program_(program) {}

  uint32_t instruction_of(uint32_t listed) {
    const sim::Segment* nearest = nullptr;
    uint32_t least = UINT32_MAX;
    for (const sim::Segment& segment : program_.segments) {
      const uint32_t distance = listed < segment.first_instruction    ? segment.first_instruction - listed
                                : listed > segment.last_instruction() ? 2 * (listed - segment.last_instruction())
                                                                      : 0;
      if (distance >= least || fetches_in(segment).empty()) continue;
      nearest = &segment;
      least = distance;
    }
    if (nearest == nullptr) return listed;
    const std::vector<uint32_t> fetches = fetches_in(*nearest);
    return fetches[dealt_[nearest]++ % fetches.size()];
  }

 private:
  std::vector<uint32_t> fetches_in(const sim::Segment& segment) const {
    std::vector<uint32_t> fetches;
    for (uint32_t at = segment.first_instruction; at < segment.first_instruction + segment.instruction_count; ++at) {
      const std::string_view opcode = program_.instructions[at].syntax->opcode;
      if (opcode == "tex" || opcode == "tld4") fetches.push_back(at);
    }
    return fetches;
  }

  const sim::Program& program_;
  std::map<const sim::Segment*, size_t> dealt_;
};

}  // namespace warpwhy::observe
