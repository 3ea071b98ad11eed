// The texture unit's arithmetic, for one lane: from coordinates to texels, and from texels to a value.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "sim/memory.h"
#include "sim/texture.h"

namespace warpwhy::sim {

/// The bits of four channels.
using Texel = std::array<uint32_t, 4>;

/// Weights have 8 bits after the point.
inline constexpr int32_t kWholeWeight = 256;

/// Along one axis, the two texels between which a coordinate lies. One that is beyond the border is -1.
struct Neighbours {
  std::array<int32_t, 2> index{};
  int32_t weight = 0;  ///< Of the second.
};
/// Along x, y and the slices.
using Footprint = std::array<Neighbours, 3>;

struct SamplePoint {
  std::array<float, 3> coordinates{};
  uint32_t slice = 0;  ///< Unless there are three dimensions.
};

/// The place on a cube's face at which a direction points; the slice is the face.
SamplePoint point_on_cube(std::array<float, 3> direction);

class Sampler {
 public:
  Sampler(const Texture& texture, const Region& memory, int dimensions)
      : texture_(texture), memory_(memory), dimensions_(dimensions) {}

  /// The address of a texel that was read since the last call and lies outside the memory, if there was one.
  std::optional<uint64_t> take_stray() { return std::exchange(stray_, std::nullopt); }

  /// Without `is_linear`, only the first of each pair counts.
  Footprint locate(const Image& image, const SamplePoint& point, bool is_linear) const;
  /// For whole coordinates, which are neither scaled nor wrapped.
  static Footprint locate_exactly(const Image& image, std::array<int32_t, 3> position);

  /// Bit `n` of `corner` chooses between the neighbours along axis `n`.
  Texel read(const Image& image, const Footprint& footprint, int corner = 0) const;
  /// At a level of detail, which may lie between two of the mipmap's. Without one, no bias is added.
  Texel sample_level(const SamplePoint& point, std::optional<float> level, uint64_t& address_on_card) const;

  uint64_t address_on_card(const Image& image, const Footprint& footprint) const;

 private:
  using Sums = std::array<double, 4>;

  /// Null beyond the border.
  const std::byte* find_texel(const Image& image, const Footprint& footprint, int corner) const;
  /// Halves are widened, and integers are not yet normalised.
  uint32_t stored_channel(const std::byte* texel, int channel) const;
  void add_weighted(const Image& image, const Footprint& footprint, int32_t weight, Sums& sums) const;

  const Texture& texture_;
  Region memory_;
  mutable std::optional<uint64_t> stray_;
  int dimensions_;
};

}  // namespace warpwhy::sim
