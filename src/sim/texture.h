#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

namespace warpwhy::sim {

enum class ChannelKind : uint8_t { kSigned, kUnsigned, kFloat };

/// A texture object. It lies in device memory, and its address there is the handle that kernels get.
struct Texture {
  static constexpr uint64_t kTag = 0x7465'7874'7572'6521;

  uint64_t tag = kTag;
  uint64_t address = 0;  ///< Of the first texel.
  uint64_t width = 0;    ///< In texels.
  ChannelKind kind = ChannelKind::kFloat;
  uint8_t channels = 1;
  uint8_t channel_bytes = 4;
  bool read_normalized = false;  ///< Integers are read as floats in [0, 1] or [-1, 1].
};
static_assert(std::is_trivially_copyable_v<Texture>);

}  // namespace warpwhy::sim
