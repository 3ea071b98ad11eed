// The executable form of an instruction: a handler, and where its operands lie.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "sim/primitive.h"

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
  static constexpr uint32_t kNoSite = ~0U;

  Handler run = nullptr;
  std::array<Slot, kInlineSlots> slots{};  ///< Destinations, then sources.
  int64_t offset = 0;                      ///< Added to an address.
  uint32_t flags = 0;                      ///< Modifiers that the handler reads at run time.
  uint32_t instruction = 0;                ///< Index into Program::instructions.
  uint32_t site = 0;                       ///< Of a memory access, its index among them; likewise of a guard.
  /// All ones if no inactive lane of the destination is ever read, so that writing it needs no blending.
  Mask scratch_lanes = 0;
};

/// What an op's slots hold, for whoever follows values through a program. Slots that do not fit in the op lie in the
/// ops after it.
struct Operands {
  static constexpr int kMost = 64;

  uint8_t destinations = 0, sources = 0;
  bool is_pure = false;  ///< Each lane of its one result depends on that lane's sources alone.
  bool is_copy = false;
  bool accesses_memory = false;       ///< At the op's `site`.
  uint64_t wide = 0, predicates = 0;  ///< A bit for each slot that has 64-bit lanes, and for each that is a Mask.
  Handler handler = nullptr;          ///< Of this op alone, where Op::run may do the work of several.
  Primitive primitive;

  int count() const { return destinations + sources; }
  int op_count() const { return count() > Op::kInlineSlots ? (count() + Op::kInlineSlots - 1) / Op::kInlineSlots : 1; }
  bool is_wide(int slot) const { return ((wide >> slot) & 1) != 0; }
  uint64_t all_bits(int slot) const { return is_wide(slot) ? ~uint64_t{0} : is_predicate(slot) ? 1 : ~uint32_t{0}; }
  bool is_predicate(int slot) const { return ((predicates >> slot) & 1) != 0; }
};

/// A portable build calls a function to count bits, and most masks are full.
inline int count_lanes(Mask mask) { return mask == kAllLanes ? kLanes : std::popcount(mask); }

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
