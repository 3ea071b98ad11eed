#pragma once

#include <cstddef>
#include <cstring>

namespace warpwhy {

/// The address need not be aligned.
template <class T>
T value_at(const std::byte* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

}  // namespace warpwhy
