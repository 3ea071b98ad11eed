#pragma once

#include <cstddef>

namespace warpwhy::sim::jit {

/// offsetof is only for simpler types.
template <class Object, class Member>
size_t offset_of(Member Object::*member) {
  static const Object kSample{};
  return reinterpret_cast<const char*>(&(kSample.*member)) - reinterpret_cast<const char*>(&kSample);
}

}  // namespace warpwhy::sim::jit
