// The executable form of an instruction: a handler, and where its operands lie.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace warpwhy::sim {

inline constexpr int kLanes = 32;

/// One bit for each lane.
using Mask = uint32_t;
inline constexpr Mask kAllLanes = ~Mask{0};

/// Where an operand's 32 lanes lie: at this offset from the warp's registers or, if negative, from the end of the
/// launch's constants. A lane takes 8 bytes for a 64-bit type and 4 for any other; a predicate is one Mask.
using Slot = int32_t;

struct Op;
struct Warp;

/// Executes `op` and then the ops after it, to the end of their segment. Returns the op that ended the segment.
using Handler = const Op* (*)(const Op* op, std::byte* registers, std::byte* constants, Mask mask, Warp* warp);

struct Op {
  static constexpr int kInlineSlots = 8;

  Handler run = nullptr;
  std::array<Slot, kInlineSlots> slots{};  ///< Destinations, then sources.
  int64_t offset = 0;                      ///< Added to an address.
  uint32_t flags = 0;                      ///< Modifiers that the handler reads at run time.
  uint32_t instruction = 0;                ///< Index into Program::instructions.
  uint32_t site = 0;                       ///< Of a memory access, its index among them.
  /// All ones if no inactive lane of the destination is ever read, so that writing it needs no blending.
  Mask scratch_lanes = 0;
};

/// What a handler works on.
struct Step {
  const Op* op;
  std::byte* registers;
  std::byte* constants;
  Mask mask;
  Warp* warp;

  template <class T>
  T* slot(Slot offset) const {
    return reinterpret_cast<T*>((offset < 0 ? constants : registers) + offset);
  }
  template <class T>
  const T* in(int index) const {
    return slot<T>(op->slots[index]);
  }
  template <class T>
  T* out(int index) const {
    return reinterpret_cast<T*>(registers + op->slots[index]);
  }
};

}  // namespace warpwhy::sim
