#pragma once

#include <compare>
#include <cstdint>

namespace warpwhy {

/// The shape of a grid or a block, or a position in one.
struct Dim3 {
  uint32_t x = 1, y = 1, z = 1;

  uint64_t count() const { return uint64_t{x} * y * z; }

  /// The position of the `index`th element of this shape, x running fastest.
  Dim3 position(uint64_t index) const {
    return {static_cast<uint32_t>(index % x), static_cast<uint32_t>(index / x % y),
            static_cast<uint32_t>(index / x / y)};
  }

  auto operator<=>(const Dim3&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm of clang 14.
};

}  // namespace warpwhy
