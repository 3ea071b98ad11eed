// Texture and surface objects, as the runtime writes them and as kernels read them.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

namespace warpwhy::sim {

enum class ChannelKind : uint8_t { kSigned, kUnsigned, kFloat };

struct TexelFormat {
  ChannelKind kind = ChannelKind::kFloat;
  uint8_t channels = 1;
  uint8_t channel_bytes = 4;

  uint32_t bytes() const { return uint32_t{channels} * channel_bytes; }
};

/// The card keeps an array in tiles, so that texels which are near in two dimensions share cache lines.
inline constexpr uint32_t kTileRowBytes = 64, kTileRows = 8;

/// Rows of texels, in slices: the depth of a volume, or else layers and the faces of cubes.
struct Image {
  uint64_t address = 0;
  uint64_t pitch = 0, slice_pitch = 0;
  uint32_t width = 1, height = 1, slices = 1;
  bool is_tiled = false;  ///< On the card. Here its rows lie one after another, padded to whole tiles.

  /// `x` is in bytes.
  uint64_t offset_of(uint64_t x, uint64_t y, uint64_t slice) const { return slice * slice_pitch + y * pitch + x; }
  /// Where the card would keep that byte. In a tile, a sector is 16 bytes of 2 rows, and a line 32 bytes of 4.
  uint64_t address_on_card(uint64_t x, uint64_t y, uint64_t slice) const {
    if (!is_tiled) return address + offset_of(x, y, slice);
    const uint64_t tile = offset_of(x / kTileRowBytes * kTileRowBytes * kTileRows, y / kTileRows * kTileRows, slice);
    return address + tile + (x & 32) * 8 + (y & 6) * 32 + (x & 16) * 2 + (y & 1) * 16 + (x & 15);
  }
};

/// In the order of cudaTextureAddressMode.
enum class AddressMode : uint8_t { kWrap, kClamp, kMirror, kBorder };

struct Sampling {
  std::array<AddressMode, 3> address_modes{};
  bool is_linear = false;
  bool blends_levels = false;
  bool normalized_coordinates = false;
  bool read_normalized = false;  ///< Integers are read as floats in [0, 1] or [-1, 1].
  float level_bias = 0, lowest_level = 0, highest_level = 0;
  std::array<uint32_t, 4> border{};  ///< Floats, or integers that are not yet normalised.
};

/// It lies in device memory, and its address there is the handle that kernels get.
struct Texture {
  static constexpr uint64_t kTextureTag = 0x7465'7874'7572'6521;
  static constexpr uint64_t kSurfaceTag = 0x7375'7266'6163'6521;
  static constexpr uint32_t kMostLevels = 18;

  uint64_t tag = kTextureTag;
  TexelFormat format;
  bool is_linear_memory = false;  ///< Read by index alone.
  bool is_cube = false;
  uint32_t level_count = 1;
  Sampling sampling;
  std::array<Image, kMostLevels> levels{};  ///< All in one allocation.
};
static_assert(std::is_trivially_copyable_v<Texture>);

}  // namespace warpwhy::sim
