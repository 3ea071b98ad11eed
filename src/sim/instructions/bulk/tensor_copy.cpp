// A copy between a box of a tensor in global memory and a tile in shared memory, whose rows lie side by side.
// With a swizzle, each row has at least its width.
#include <algorithm>

#include "sim/address_spaces.h"
#include "sim/exec/access.h"
#include "sim/instructions/bulk/bulk_copy.h"
#include "sim/instructions/many_operands.h"
#include "sim/tensor_map.h"
#include "support/error.h"

namespace warpwhy::sim {
namespace {

constexpr uint32_t kTileAlignment = 128, kMapAlignment = 64;
/// A NaN in each floating-point type, if it is repeated to that type's width.
constexpr uint16_t kFillingNan = 0x7ff7;

TensorMap load_tensor_map(const Step& step, int lane, const BulkTransfer& transfer) {
  const uint64_t address = transfer.is_to_global() ? transfer.target() : transfer.source();
  TensorMap map;
  if (in_window(address, kSharedWindow) || in_window(address, kLocalWindow) ||
      !peek(*step.warp, lane, address, &map, sizeof map)) {
    transfer.stop("needs its map in global or constant memory, or in a parameter that is const __grid_constant__");
  }
  if (in_window(address, kParameterWindow)) return map;
  if (address % kMapAlignment != 0)
    transfer.stop(fmt::format("needs a map that is aligned to {} bytes", kMapAlignment));
  constexpr uint32_t kPieces = sizeof map / kBulkPieceBytes;
  std::array<uint64_t, kLanes> pieces{};
  for (uint64_t at = 0; at < kPieces; ++at) pieces[at] = address + at * kBulkPieceBytes;
  locate_each(*step.warp, step.op->site + kMapLoad, pieces.data(), (1U << kPieces) - 1, kBulkPieceBytes);
  return map;
}

class TensorCopy {
 public:
  TensorCopy(const Step& step, int lane)
      : transfer_(step, lane),
        map_(load_tensor_map(step, lane, transfer_)),
        tile_(static_cast<uint32_t>(transfer_.is_to_global() ? transfer_.source() : transfer_.target())),
        element_bytes_(ptx::size_of(map_.element_type())),
        row_bytes_(map_.box(0) * element_bytes_),
        pitch_(std::max(row_bytes_, map_.swizzle_bytes())) {
    for (uint32_t axis = 0; axis < transfer_.form.rank; ++axis) {
      corner_[axis] = lanes_of<int32_t>(step, kBulkBytes + static_cast<int>(axis))[lane];
      if (axis > 0) rows_ *= rows_along(axis);
    }
    transfer_.form.type = map_.element_type();
    transfer_.fill = map_.fills_with_nan() ? kFillingNan : 0;
    transfer_.flushes_subnormals = map_.flushes_subnormals();
    transfer_.rounds_to_tf32 = map_.rounds_to_tf32() && !transfer_.is_to_global();
  }

  void run() {
    check();
    transfer_.start(static_cast<uint32_t>(rows_ * row_bytes_), static_cast<uint32_t>(rows_ * pitch_));
    for (uint32_t row = 0; row < rows_; ++row) copy_row(row);
    flush();
    transfer_.finish();
  }

 private:
  uint32_t rows_along(uint32_t axis) const { return (map_.box(axis) + map_.step(axis) - 1) / map_.step(axis); }

  void check() const {
    constexpr uint64_t kLargestTile = 1 << 20;
    const BulkForm& form = transfer_.form;
    if (map_.rank() != form.rank)
      transfer_.stop(fmt::format("in {} dimensions has a map of {}", form.rank, map_.rank()));
    if (map_.is_interleaved()) transfer_.stop("has an interleaved map, which the simulator does not support");
    if (row_bytes_ % kBulkPieceBytes != 0 || rows_ * row_bytes_ > kLargestTile)
      transfer_.stop(fmt::format("has a map that is not valid: its box has {} rows of {} bytes", rows_, row_bytes_));
    if (tile_ % kTileAlignment != 0)
      transfer_.stop(fmt::format("needs a tile in shared memory that is aligned to {} bytes", kTileAlignment));
    if (corner_[0] * element_bytes_ % kBulkPieceBytes != 0) {
      transfer_.stop(
          fmt::format("starts at element {} of a row, which is no multiple of {} bytes", corner_[0], kBulkPieceBytes));
    }
    if (transfer_.is_to_global() && *std::min_element(corner_.begin(), corner_.end()) < 0)
      transfer_.stop("to global memory has a negative coordinate");
    if (form.update != Update::kExch && !can_update(form.update, form.type))
      transfer_.stop("has a reduction that its map's element type lacks");
  }

  /// None for a row outside the tensor.
  std::optional<uint64_t> address_of_row(uint32_t row) const {
    uint64_t address = map_.address();
    for (uint32_t axis = 1; axis < map_.rank(); row /= rows_along(axis++)) {
      const auto position = static_cast<uint64_t>(corner_[axis] + int64_t{row % rows_along(axis)} * map_.step(axis));
      if (position >= map_.size(axis)) return std::nullopt;
      address += position * map_.stride(axis);
    }
    return address;
  }

  /// The swizzle goes by the address in shared memory, and not by the place in the tile.
  uint32_t swizzled(uint32_t address) const {
    return address ^ ((address >> 3) & (map_.swizzle_bytes() - kBulkPieceBytes));
  }

  void copy_row(uint32_t row) {
    const std::optional<uint64_t> start = address_of_row(row);
    const uint64_t end = start ? map_.size(0) * element_bytes_ : 0;
    const bool is_store = transfer_.is_to_global();
    for (uint32_t done = 0; done < row_bytes_; done += kBulkPieceBytes) {
      const auto offset = static_cast<uint64_t>(corner_[0] * element_bytes_ + done);
      const uint64_t inside = offset < end ? end - offset : 0;
      const uint64_t shared = swizzled(tile_ + row * pitch_ + done), global = start.value_or(0) + offset;
      const uint64_t target = is_store ? global : shared, source = is_store ? shared : global;
      pieces_.targets[lane_] = target;
      pieces_.sources[lane_] = source;
      // The card stores all of a row's last piece, even what lies beyond the tensor's edge.
      if (inside >= (is_store ? 1 : kBulkPieceBytes)) {
        pieces_.copied |= kLaneBit[lane_];
      } else if (!is_store) {
        pieces_.filled |= kLaneBit[lane_];
      }
      const bool is_edge = !is_store && inside > 0 && inside < kBulkPieceBytes;
      if (++lane_ == kLanes || is_edge) flush();
      if (is_edge) transfer_.move_edge(target, source, static_cast<uint32_t>(inside));
    }
  }

  void flush() {
    if ((pieces_.copied | pieces_.filled) != 0) transfer_.move(pieces_);
    pieces_.copied = pieces_.filled = 0;
    lane_ = 0;
  }

  BulkTransfer transfer_;
  TensorMap map_;
  uint32_t tile_, element_bytes_, row_bytes_, pitch_;
  uint64_t rows_ = 1;
  std::array<int64_t, TensorMap::kMostDimensions> corner_{};
  BulkPieces pieces_;
  int lane_ = 0;  ///< That the next piece goes to.
};

}  // namespace

void copy_tensor(const Step& step, int lane) { TensorCopy(step, lane).run(); }

}  // namespace warpwhy::sim
