// Checked reading of untrusted bytes. Every function here throws Error instead of reading past the end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>

#include "support/error.h"
#include "support/unaligned.h"

namespace warpwhy::binary {

using Bytes = std::span<const std::byte>;

inline std::string_view as_text(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

/// `what` names the part, for the message.
inline Bytes slice(Bytes bytes, uint64_t offset, uint64_t count, std::string_view what) {
  if (offset > bytes.size() || count > bytes.size() - offset) fail("{} is cut short or damaged", what);
  return bytes.subspan(offset, count);
}

template <class T>
T read_at(Bytes bytes, uint64_t offset, std::string_view what) {
  static_assert(std::is_trivially_copyable_v<T>);
  return value_at<T>(slice(bytes, offset, sizeof(T), what).data());
}

/// Reads little-endian values one after another.
class ByteReader {
 public:
  ByteReader(Bytes bytes, std::string_view what) : bytes_(bytes), what_(what) {}

  bool at_end() const { return position_ == bytes_.size(); }
  uint64_t position() const { return position_; }

  template <class T>
  T read() {
    return read_at<T>(take(sizeof(T)), 0, what_);
  }

  Bytes take(uint64_t count) {
    const Bytes part = slice(bytes_, position_, count, what_);
    position_ += count;
    return part;
  }

  uint64_t read_uleb() { return read_leb(false); }
  /// The result is in two's complement, so that adding it to a counter cannot overflow.
  uint64_t read_sleb() { return read_leb(true); }

 private:
  uint64_t read_leb(bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const uint64_t byte = read<uint8_t>();
      value |= (byte & 0x7f) << shift;
      if ((byte & 0x80) != 0) continue;
      const bool negative = is_signed && (byte & 0x40) != 0 && shift + 7 < 64;
      return negative ? value | ~uint64_t{0} << (shift + 7) : value;
    }
    fail("{} holds a number that is too long", what_);
  }

  Bytes bytes_;
  std::string_view what_;
  uint64_t position_ = 0;
};

}  // namespace warpwhy::binary
