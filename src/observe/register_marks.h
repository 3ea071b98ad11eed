// What an observer that single-steps a warp notes beside its registers: for some lanes of some slots, 64 bits and a
// tag.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/instructions/many_operands.h"
#include "sim/isa.h"
#include "sim/op.h"

namespace warpwhy::observe {

struct Mark {
  uint64_t bits = 0;
  uint32_t tag = 0;
};

class RegisterMarks {
 public:
  /// The marked lanes of a slot. Constants, whose slots are negative, have none.
  sim::Mask lanes(sim::Slot slot) const {
    const size_t index = static_cast<uint32_t>(slot) / 4;
    return index < places_.size() ? places_[index].lanes : 0;
  }
  Mark at(sim::Slot slot, int lane) const {
    return ((lanes(slot) >> lane) & 1) != 0 ? marks_[places_[slot / 4].row - 1][lane] : Mark{};
  }
  bool empty() const { return marked_slots_ == 0; }

  void set(sim::Slot slot, int lane, Mark mark) {
    if (places_.size() <= static_cast<size_t>(slot / 4)) places_.resize(slot / 4 + 1);
    Place& place = places_[slot / 4];
    if (place.row == 0) {
      marks_.emplace_back();
      used_.push_back(slot);
      place.row = static_cast<uint32_t>(marks_.size());
    }
    if (place.lanes == 0) ++marked_slots_;
    place.lanes |= sim::Mask{1} << lane;
    marks_[place.row - 1][lane] = mark;
  }
  void clear(sim::Slot slot, sim::Mask some) {
    if ((lanes(slot) & some) != 0 && (places_[slot / 4].lanes &= ~some) == 0) --marked_slots_;
  }
  void clear() {
    for (const sim::Slot slot : used_) clear(slot, sim::kAllLanes);
  }

 private:
  struct Place {
    sim::Mask lanes = 0;
    uint32_t row = 0;  ///< In `marks_`, from 1.
  };

  std::vector<Place> places_;  ///< By slot over 4, which is a predicate's size.
  std::vector<std::array<Mark, sim::kLanes>> marks_;
  std::vector<sim::Slot> used_;
  size_t marked_slots_ = 0;
};

}  // namespace warpwhy::observe
