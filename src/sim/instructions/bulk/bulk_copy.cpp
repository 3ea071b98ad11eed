#include "sim/instructions/bulk/bulk_copy.h"

#include <bit>
#include <cstring>

#include "sim/exec/access.h"
#include "sim/exec/cluster.h"
#include "sim/instructions/mbarrier.h"
#include "support/error.h"

namespace warpwhy::sim {
namespace {

/// To the nearest, and to the even one of two.
void round_to_tf32(std::span<std::byte> floats) {
  constexpr uint32_t kMagnitude = 0x7fff'ffff, kInfinity = 0x7f80'0000, kDropped = 0x1fff;
  for (size_t at = 0; at < floats.size(); at += 4) {
    uint32_t bits = 0;
    std::memcpy(&bits, &floats[at], 4);
    const bool is_nan = (bits & kMagnitude) > kInfinity;
    bits = (is_nan ? kMagnitude : bits + kDropped / 2 + (bits >> 13) % 2) & ~kDropped;
    std::memcpy(&floats[at], &bits, 4);
  }
}

}  // namespace

BulkTransfer::BulkTransfer(const Step& step, int lane)
    : form(std::bit_cast<BulkForm>(step.op->flags)),
      step_(step),
      lane_(lane),
      is_to_global_(step.warp->core->grid.program.sites[step.op->site + kPieceStore].space ==
                    ptx::StateSpace::kGlobal) {
  step.warp->issuing_lane = lane;
}

void BulkTransfer::stop(std::string_view problem) const {
  fail("a {} copy {}, at {}", form.rank > 0 ? "tensor" : "bulk", problem,
       step_.warp->core->grid.program.describe_position(step_.op->instruction));
}

/// Gives `visit` a function that turns an address in the instruction into the one for that receiver.
template <class Visit>
void BulkTransfer::for_each_receiver(Visit visit) const {
  if (!form.is_multicast) return visit([](uint64_t address) { return address; });
  for_each_lane(step_.in<uint32_t>(kBulkBlocks)[lane_] & 0xffff, [&](int rank) {
    visit([&](uint64_t address) { return map_shared(*step_.warp->block, static_cast<uint32_t>(address), rank); });
  });
}

void BulkTransfer::start(uint32_t copied, uint32_t bytes) {
  Warp& warp = *step_.warp;
  bytes_ = copied;
  if (form.is_multicast && (step_.in<uint32_t>(kBulkBlocks)[lane_] & 0xffff) >> warp.block->cluster.size() != 0) {
    stop(fmt::format("is multicast to a block that its cluster of {} does not have", warp.block->cluster.size()));
  }
  const uint64_t mbarrier = step_.in<uint64_t>(kBulkMbarrier)[lane_];
  const auto announce_side = [&](BulkSite side, uint64_t address, uint64_t signal) {
    const SharedPlace data = find_shared(*warp.block, static_cast<uint32_t>(address));
    const SharedPlace barrier = find_shared(*warp.block, static_cast<uint32_t>(signal));
    // Its bad accesses are reported as they are made.
    if (!warp.shared.holds(data.address, bytes) || bytes == 0) return;
    warp.core->observers.tell_in_order(&Observer::on_bulk_copy,
                                       BulkCopy{warp, lane_, step_.op->site + side, *data.block, data.address, bytes,
                                                is_to_global_ ? nullptr : barrier.block, barrier.address});
  };
  if (warp.core->grid.program.sites[step_.op->site].space == ptx::StateSpace::kShared)
    announce_side(kPieceLoad, source(), mbarrier);
  if (is_to_global_) return;
  for_each_receiver([&](auto mapped) { announce_side(kPieceStore, mapped(target()), mapped(mbarrier)); });
}

void BulkTransfer::move(const BulkPieces& pieces, BulkSite load, uint32_t bytes) {
  Warp& warp = *step_.warp;
  alignas(16) std::array<std::byte, size_t{kLanes} * kBulkPieceBytes> data{};
  const auto piece = [&](int lane) { return &data[size_t{bytes} * lane]; };
  const LanePointers from = locate_each(warp, step_.op->site + load, pieces.sources.data(), pieces.copied, bytes);
  for_each_lane(from.valid, [&](int lane) { from.read(lane, piece(lane), bytes); });
  if (rounds_to_tf32) round_to_tf32(data);
  for_each_lane(fill != 0 ? pieces.filled : 0, [&](int lane) {
    for (uint32_t at = 0; at < bytes; at += sizeof fill) std::memcpy(piece(lane) + at, &fill, sizeof fill);
  });
  for_each_receiver([&](auto mapped) {
    std::array<uint64_t, kLanes> targets{};
    for (int lane = 0; lane < kLanes; ++lane) targets[lane] = mapped(pieces.targets[lane]);
    const Mask lanes = pieces.copied | pieces.filled;
    const LanePointers to = locate_each(warp, step_.op->site + load + 1, targets.data(), lanes, bytes);
    if (form.update == Update::kExch) {
      for_each_lane(to.valid, [&](int lane) { to.write(lane, piece(lane), bytes); });
    } else {
      for_each_lane(to.valid, [&](int lane) {
        reduce_elements(form.update, form.type, flushes_subnormals, to.at[lane], {piece(lane), bytes});
      });
    }
  });
}

/// A lane for each byte.
void BulkTransfer::move_edge(uint64_t target, uint64_t source, uint32_t bytes) {
  BulkPieces pieces{.copied = (Mask{1} << bytes) - 1};
  for (uint32_t at = 0; at < bytes; ++at) {
    pieces.targets[at] = target + at;
    pieces.sources[at] = source + at;
  }
  move(pieces, kEdgeLoad, 1);
}

void BulkTransfer::finish() {
  if (is_to_global_) return;
  for_each_receiver([&](auto mapped) {
    complete_bytes(*step_.warp, lane_, step_.op->site + kCompletion, mapped(step_.in<uint64_t>(kBulkMbarrier)[lane_]),
                   bytes_);
  });
}

}  // namespace warpwhy::sim
