// cp.async.bulk and cp.reduce.async.bulk. A copy is made at once, as if a whole warp made it in pieces of 16 bytes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "sim/instructions/atomic.h"
#include "sim/instructions/decoder.h"

namespace warpwhy::sim {

inline constexpr uint32_t kBulkPieceBytes = 16;

/// In a tensor copy the global side's slot holds the map's address, and the coordinates follow from kBulkBytes on.
enum BulkSlot : uint8_t { kBulkTarget, kBulkSource, kBulkMbarrier, kBulkBlocks, kBulkBytes };
/// From the op's own site on. The last three are a tensor copy's; the edge is a loaded row's last piece if it is not
/// whole.
enum BulkSite : uint8_t { kPieceLoad, kPieceStore, kCompletion, kEdgeLoad, kEdgeStore, kMapLoad };

/// The op's flags.
struct BulkForm {
  Update update = Update::kExch;  ///< Which is a plain copy.
  ptx::Type type = ptx::Type::kB8;
  uint8_t rank = 0;  ///< Of the tensor, or 0.
  bool is_multicast = false;
};

/// Up to a warp's worth of a copy.
struct BulkPieces {
  std::array<uint64_t, kLanes> targets{}, sources{};
  Mask copied = 0, filled = 0;
};

/// The copy that one lane asks for.
class BulkTransfer {
 public:
  BulkTransfer(const Step& step, int lane);

  uint64_t target() const { return step_.in<uint64_t>(kBulkTarget)[lane_]; }
  uint64_t source() const { return step_.in<uint64_t>(kBulkSource)[lane_]; }
  bool is_to_global() const { return is_to_global_; }
  /// Stops the run with the instruction's line, where a card would fail.
  [[noreturn]] void stop(std::string_view problem) const;

  /// Comes first. The `copied` bytes lie within so many `bytes` of shared memory.
  void start(uint32_t copied, uint32_t bytes);
  void move(const BulkPieces& pieces) { move(pieces, kPieceLoad, kBulkPieceBytes); }
  void move_edge(uint64_t target, uint64_t source, uint32_t bytes);
  void finish();

  BulkForm form;
  uint16_t fill = 0;  ///< Each two bytes of a filled piece.
  bool rounds_to_tf32 = false, flushes_subnormals = false;

 private:
  template <class Visit>
  void for_each_receiver(Visit visit) const;
  void move(const BulkPieces& pieces, BulkSite load, uint32_t bytes);

  const Step& step_;
  int lane_;
  bool is_to_global_;
  uint32_t bytes_ = 0;
};

void copy_tensor(const Step& step, int lane);
/// What follows `cp.async.bulk`, or `cp.reduce.async.bulk`.
void decode_bulk(Decoder& decoder);

}  // namespace warpwhy::sim
