#include "replay/mirror.h"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "support/error.h"
#include "support/wording.h"

namespace warpwhy::replay {

sim::Region Mirror::fetched(uint64_t address) const {
  if (const auto texture = textures_.find(address); texture != textures_.end()) return texture->second.region;
  const auto after = pieces_.upper_bound(address);
  if (after == pieces_.begin()) return {};
  const sim::Region& region = std::prev(after)->second.region;
  return region.holds(address, 1) ? region : sim::Region{};
}

sim::Region Mirror::find(uint64_t address) {
  {
    const std::shared_lock lock(mutex_);
    if (const sim::Region region = fetched(address); region.bytes != 0) return region;
  }
  const std::lock_guard lock(mutex_);
  const sim::Region region = fetched(address);
  return region.bytes != 0 ? region : fetch(address);
}

Mirror::Piece Mirror::make_piece(AddressRange range, AddressRange allocation) {
  constexpr uint64_t kAlignment = 256;
  bytes_ += range.bytes;
  if (bytes_ > limits_.total_bytes) fail("it touches more than {} of memory", size_text(limits_.total_bytes));
  auto storage = std::make_unique_for_overwrite<std::byte[]>(range.bytes + kAlignment);  // NOLINT(*-avoid-c-arrays)
  std::byte* data = storage.get() + (range.address - reinterpret_cast<uint64_t>(storage.get())) % kAlignment;
  return {{range.address, range.bytes, data}, allocation, std::move(storage)};
}

sim::Region Mirror::fetch(uint64_t address) {
  const auto variable = std::find_if(variables_.begin(), variables_.end(),
                                     [address](const AddressRange& range) { return range.holds(address); });
  const std::optional<AddressRange> allocation =
      variable != variables_.end() ? *variable : real_.allocation_at(address);
  if (!allocation) {
    const std::optional<sim::Texture> texture = real_.texture(address);
    if (!texture) return {};
    Piece piece = make_piece({0, sizeof *texture}, {});
    std::memcpy(piece.region.data, &*texture, sizeof *texture);
    piece.region.address = address;
    return textures_.emplace(address, std::move(piece)).first->second.region;
  }
  AddressRange range = *allocation;
  if (range.bytes > limits_.whole_bytes) {
    const uint64_t start = address / limits_.piece_bytes * limits_.piece_bytes;
    range.address = std::max(start, allocation->address);
    range.bytes = std::min(start + limits_.piece_bytes, allocation->address + allocation->bytes) - range.address;
  }
  Piece piece = make_piece(range, *allocation);
  real_.read(range, piece.region.data);
  return pieces_.emplace(range.address, std::move(piece)).first->second.region;
}

void Mirror::hand_back() const {
  const std::shared_lock lock(mutex_);
  for (const auto& [address, piece] : pieces_) real_.note_result({address, piece.region.bytes}, piece.region.data);
}

std::optional<AddressRange> Mirror::allocation_beside(uint64_t address) const {
  constexpr uint64_t kPageBytes = 2 << 20;
  const std::shared_lock lock(mutex_);
  std::optional<AddressRange> beside;
  for (const auto& entry : pieces_) {
    const AddressRange& range = entry.second.allocation;
    const bool shares_page = range.address / kPageBytes <= address / kPageBytes &&
                             address / kPageBytes <= (range.address + range.bytes - 1) / kPageBytes;
    if (shares_page && (!beside || range.address <= address)) beside = range;
  }
  return beside;
}

}  // namespace warpwhy::replay
