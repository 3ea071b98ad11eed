#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>

namespace warpwhy::observe {

struct FreeArray {
  size_t bytes = 0;
  bool is_zeroed = false;
  void operator()(void* memory) const;
};

/// Throws Error if the host has no room.
std::unique_ptr<void, FreeArray> allocate_array(size_t bytes, bool is_zeroed);

/// The host supplies a large array's pages only as they are written.
template <class T, bool kIsZeroed>
class LazyArray {
 public:
  static_assert(std::is_trivially_destructible_v<T>);

  explicit LazyArray(size_t size) : memory_(allocate_array(size * sizeof(T), kIsZeroed)) {}

  T& operator[](size_t index) const { return static_cast<T*>(memory_.get())[index]; }
  size_t size() const { return memory_.get_deleter().bytes / sizeof(T); }

 private:
  std::unique_ptr<void, FreeArray> memory_;
};

template <class T>
using ZeroedArray = LazyArray<T, true>;
/// For elements that are written before they are read.
template <class T>
using UninitialisedArray = LazyArray<T, false>;

}  // namespace warpwhy::observe
