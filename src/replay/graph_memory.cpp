#include "replay/graph_memory.h"

#include <algorithm>
#include <cstring>

#include "support/error.h"
#include "support/wording.h"

namespace warpwhy::replay {
namespace {

uint64_t end_of(AddressRange range) { return range.address + range.bytes; }
bool covers(AddressRange outer, AddressRange inner) {
  return outer.address <= inner.address && end_of(inner) <= end_of(outer);
}

}  // namespace

// A later allocation may have the address of one that the graph has freed.
std::optional<AddressRange> GraphMemory::own_allocation_at(uint64_t address) const {
  const auto found = std::find_if(allocations_.rbegin(), allocations_.rend(),
                                  [address](const AddressRange& range) { return range.holds(address); });
  return found != allocations_.rend() ? std::optional(*found) : std::nullopt;
}

std::optional<AddressRange> GraphMemory::allocation_at(uint64_t address) {
  const std::optional<AddressRange> own = own_allocation_at(address);
  return own ? own : real_.allocation_at(address);
}

void GraphMemory::read(AddressRange range, std::byte* into) {
  if (own_allocation_at(range.address)) {
    std::memset(into, 0, range.bytes);
  } else if (std::ranges::none_of(changes_, [range](const Change& change) { return covers(change.range, range); })) {
    real_.read(range, into);
  }
  for (const Change& change : changes_) {
    const uint64_t from = std::max(range.address, change.range.address);
    const uint64_t to = std::min(end_of(range), end_of(change.range));
    if (from < to) std::memcpy(into + (from - range.address), &change.bytes[from - change.range.address], to - from);
  }
}

void GraphMemory::check_room(uint64_t bytes) const {
  for (const Change& change : changes_) bytes += change.range.bytes;
  if (bytes > most_bytes_) fail("its graph touches more than {} of memory", size_text(most_bytes_));
}

void GraphMemory::note_result(AddressRange range, const std::byte* bytes) {
  changes_.remove_if([range](const Change& change) { return covers(range, change.range); });
  check_room(range.bytes);
  changes_.push_back({range, {bytes, bytes + range.bytes}});
}

std::vector<std::byte> GraphMemory::read_rows(uint64_t address, uint64_t pitch, uint64_t width, uint64_t height) {
  const uint64_t span = pitch * (height - 1) + width;
  check_room(span);
  std::vector<std::byte> bytes(span);
  read({address, span}, bytes.data());
  return bytes;
}

void GraphMemory::copy(const RowsCopied& rows) {
  if (rows.width == 0 || rows.height == 0) return;
  const std::vector<std::byte> source = read_rows(rows.source, rows.source_pitch, rows.width, rows.height);
  std::vector<std::byte> target = read_rows(rows.target, rows.target_pitch, rows.width, rows.height);
  for (uint64_t row = 0; row < rows.height; ++row)
    std::memcpy(&target[row * rows.target_pitch], &source[row * rows.source_pitch], rows.width);
  note_result({rows.target, target.size()}, target.data());
}

void GraphMemory::fill(const RowsFilled& rows) {
  if (rows.width == 0 || rows.height == 0) return;
  std::vector<std::byte> target = read_rows(rows.target, rows.pitch, rows.width * rows.element_bytes, rows.height);
  for (uint64_t row = 0; row < rows.height; ++row) {
    for (uint64_t element = 0; element < rows.width; ++element)
      std::memcpy(&target[row * rows.pitch + element * rows.element_bytes], &rows.value, rows.element_bytes);
  }
  note_result({rows.target, target.size()}, target.data());
}

}  // namespace warpwhy::replay
