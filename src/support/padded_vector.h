// For what one host thread keeps writing. The heap puts small arrays of different threads side by side, and a line of
// the host's cache that two of them share can halve the speed of both.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

namespace warpwhy {

/// Hosts fetch their lines in pairs.
inline constexpr size_t kFalseSharingBytes = 128;

template <class T>
class PaddedAllocator {
 public:
  using value_type = T;  // NOLINT(readability-identifier-naming): the standard names it.

  PaddedAllocator() = default;
  template <class Other>
  explicit PaddedAllocator(const PaddedAllocator<Other>& /*other*/) {}

  T* allocate(size_t count) { return reinterpret_cast<T*>(std::allocator<Lines>().allocate(lines_for(count))); }
  void deallocate(T* first, size_t count) {
    std::allocator<Lines>().deallocate(reinterpret_cast<Lines*>(first), lines_for(count));
  }
  bool operator==(const PaddedAllocator&) const = default;

 private:
  struct alignas(kFalseSharingBytes) Lines {
    std::array<std::byte, kFalseSharingBytes> bytes;
  };

  static size_t lines_for(size_t count) { return (count * sizeof(T) + sizeof(Lines) - 1) / sizeof(Lines); }
};

template <class T>
using PaddedVector = std::vector<T, PaddedAllocator<T>>;

}  // namespace warpwhy
