// An op with more operands than it has slots keeps the rest in the ops after it.
#pragma once

#include "sim/op.h"

namespace warpwhy::sim {

inline Slot slot_of(const Op* op, int index) { return op[index / Op::kInlineSlots].slots[index % Op::kInlineSlots]; }

/// Any operand's lanes, to read or, for a destination, to write.
template <class T>
T* lanes_of(const Step& step, int index) {
  return step.slot<T>(slot_of(step.op, index));
}

}  // namespace warpwhy::sim
