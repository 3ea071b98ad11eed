// One function between decoding and execution: segments of ops on virtual registers, and the passes over them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/program.h"

namespace warpwhy::sim {

enum class Width : uint8_t { kPredicate, k32, k64 };

inline int bytes_of(Width width) { return width == Width::kPredicate ? 4 : kLanes * (width == Width::k32 ? 4 : 8); }

struct VirtualRegister {
  Width width = Width::k32;
  std::optional<uint64_t> literal;
  bool is_invariant = false;  ///< The same in every warp of a launch.
  bool is_scratch = false;    ///< Written and read within one segment.
  Slot slot = 0;
};

struct DraftOp {
  Op op;
  std::vector<int> destinations, sources;
  bool is_pure = false;
  bool is_copy = false;
  bool is_guarded = false;
  Primitive primitive;
};

struct DraftSegment {
  Segment segment;           ///< `next` and `taken` are indices into Draft::segments.
  std::vector<DraftOp> ops;  ///< The last one ends the segment.
  std::vector<uint32_t> switch_targets;

  /// The fields that name a successor, the one that falls through last.
  std::vector<uint32_t*> edges();
};

struct Draft {
  std::vector<VirtualRegister> registers;
  std::vector<DraftSegment> segments;  ///< The entry first.
  std::vector<DraftOp> prologue;
  uint32_t register_bytes = 0;
};

/// The handler of a segment's last op.
const Op* stop(const Op* op, std::byte* registers, std::byte* constants, Mask mask, Warp* warp);

/// Drops unreachable segments, and puts the rest in the order that Segment describes.
void order_segments(Draft& draft);
/// Moves what depends only on the launch into the prologue.
void hoist_invariants(Draft& draft);
/// Lets ops read a copy's source, and drops pure ops whose results nobody reads.
void remove_copies(Draft& draft);
/// Gives a slot to each register that is not invariant. Registers that are never live together share one.
void assign_slots(Draft& draft);

}  // namespace warpwhy::sim
