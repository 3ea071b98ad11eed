// `__match_any_sync` makes a pass for each different value among its lanes, so the sampled blocks count those.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "record/trace.h"
#include "sim/exec/warp.h"
#include "sim/lanewise.h"
#include "support/wording.h"

namespace warpwhy::observe {

inline bool is_match_any(const sim::Instruction& instruction) {
  return instruction.work == sim::Work::kWarpCollective && instruction.syntax->opcode == "match" &&
         instruction.syntax->has("any");
}

class MatchedValues {
 public:
  void count(const sim::Step& step) {
    std::array<uint64_t, sim::kLanes> values{};
    uint64_t* end = values.data();
    sim::for_each_lane(step.mask, [&](int lane) {
      *end++ = uint64_t{step.in<uint32_t>(sim::kSecond)[lane]} << 32 | step.in<uint32_t>(sim::kFirst)[lane];
    });
    std::sort(values.data(), end);
    add(step.op->instruction, {1, static_cast<uint64_t>(std::unique(values.data(), end) - values.data())});
  }

  void add(const MatchedValues& other) {
    for (const auto& [instruction, total] : other.totals_) add(instruction, total);
  }

  std::vector<record::Match> means() const {
    std::vector<record::Match> matches;
    matches.reserve(totals_.size());
    for (const auto& [instruction, total] : totals_)
      matches.push_back({instruction, ratio(total.values, total.executions)});
    return matches;
  }

 private:
  struct Total {
    uint64_t executions = 0, values = 0;
  };

  void add(uint32_t instruction, Total more) {
    totals_[instruction].executions += more.executions;
    totals_[instruction].values += more.values;
  }

  std::map<uint32_t, Total> totals_;
};

}  // namespace warpwhy::observe
