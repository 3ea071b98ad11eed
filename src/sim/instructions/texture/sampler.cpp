#include "sim/instructions/texture/sampler.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "sim/instructions/arithmetic/narrow_float.h"
#include "sim/instructions/texture/filter.h"

namespace warpwhy::sim {
namespace {

using arithmetic::bits_of;

int64_t floor_of(double value) {
  constexpr double kFarthest = 0x1p60;
  if (!(std::fabs(value) < kFarthest)) value = std::isnan(value) ? 0 : std::copysign(kFarthest, value);
  const auto whole = static_cast<int64_t>(value);
  return whole - static_cast<int64_t>(static_cast<double>(whole) > value);
}

int32_t apply_address_mode(int64_t index, int64_t size, AddressMode mode) {
  if (index >= 0 && index < size) return static_cast<int32_t>(index);
  if (mode == AddressMode::kBorder) return -1;
  if (mode == AddressMode::kClamp) return static_cast<int32_t>(index < 0 ? 0 : size - 1);
  const int64_t period = mode == AddressMode::kWrap ? size : 2 * size;
  const int64_t phase = (index % period + period) % period;
  return static_cast<int32_t>(phase < size ? phase : period - 1 - phase);
}

Neighbours find_neighbours(double position, uint32_t size, AddressMode mode, bool is_linear) {
  if (!is_linear) return {{apply_address_mode(floor_of(position), size, mode), 0}};
  const int64_t fixed = floor_of(position * kWholeWeight + 0.5) - kWholeWeight / 2;
  const int32_t low = apply_address_mode(fixed >> 8, size, mode);
  const int32_t high = apply_address_mode((fixed >> 8) + 1, size, mode);
  const bool is_clamped = mode == AddressMode::kClamp && low == high;
  return {{low, high}, is_clamped ? 0 : static_cast<int32_t>(fixed & (kWholeWeight - 1))};
}

/// A normalised coordinate keeps only so many bits.
double in_texels(double coordinate, uint32_t size) {
  const double steps = size <= 1 << 13 ? 0x1p21 : size <= 1 << 16 ? 0x1p22 : 0x1p23;
  return static_cast<double>(floor_of(coordinate * steps)) / steps * size;
}

/// Built in one piece: reading a Texel that was just written channel by channel stalls the host.
template <class Channel>
Texel texel_of(TexelFormat format, Channel channel) {
  if (format.channels == 1) return {channel(0), 0, 0, 0};
  return {channel(0), channel(1), format.channels == 4 ? channel(2) : 0, format.channels == 4 ? channel(3) : 0};
}

int32_t scaled_weight(int32_t whole, int32_t part) { return (whole * part + kWholeWeight / 2) / kWholeWeight; }

/// Shares `whole` among four texels. Each product is rounded, and the remainders keep the sum.
Weights split_weight(int32_t whole, const Footprint& footprint) {
  const int32_t right = scaled_weight(whole, footprint[0].weight);
  const int32_t first = scaled_weight(whole - right, kWholeWeight - footprint[1].weight);
  const int32_t last = scaled_weight(right, footprint[1].weight);
  return {first, right - last, whole - right - first, last};
}

/// In 256ths of a level.
int64_t fixed_level(const Texture& texture, std::optional<float> level) {
  const Sampling& sampling = texture.sampling;
  const auto truncated = [](double value) { return floor_of(std::trunc(value * kWholeWeight)); };
  int64_t fixed = level ? truncated(*level) + truncated(sampling.level_bias) : 0;
  fixed = std::min(std::max(fixed, truncated(sampling.lowest_level)), truncated(sampling.highest_level));
  fixed = std::clamp<int64_t>(fixed, 0, int64_t{texture.level_count - 1} * kWholeWeight);
  return sampling.blends_levels ? fixed : (fixed + kWholeWeight / 2) / kWholeWeight * kWholeWeight;
}

}  // namespace

SamplePoint point_on_cube(std::array<float, 3> direction) {
  const auto [x, y, z] = direction;
  const auto on_face = [](uint32_t face, float major, float s, float t) {
    return SamplePoint{{(s / std::fabs(major) + 1) / 2, (t / std::fabs(major) + 1) / 2}, face + (major < 0 ? 1 : 0)};
  };
  if (std::fabs(z) >= std::fabs(x) && std::fabs(z) >= std::fabs(y)) return on_face(4, z, z < 0 ? -x : x, -y);
  if (std::fabs(y) >= std::fabs(x)) return on_face(2, y, x, y < 0 ? -z : z);
  return on_face(0, x, x < 0 ? z : -z, -y);
}

Footprint Sampler::locate(const Image& image, const SamplePoint& point, bool is_linear) const {
  const Sampling& sampling = texture_.sampling;
  const std::array<uint32_t, 3> sizes{image.width, image.height, image.slices};
  Footprint footprint;
  footprint[2].index[0] = static_cast<int32_t>(std::min(point.slice, image.slices - 1));
#pragma GCC unroll 3
  for (int axis = 0; axis < 3; ++axis) {
    if (axis == dimensions_) break;
    const float given = arithmetic::flushed(point.coordinates[axis]);
    const double position = sampling.normalized_coordinates ? in_texels(given, sizes[axis]) : given;
    footprint[axis] = find_neighbours(position, sizes[axis], sampling.address_modes[axis], is_linear);
  }
  return footprint;
}

Footprint Sampler::locate_exactly(const Image& image, std::array<int32_t, 3> position) {
  const std::array<uint32_t, 3> sizes{image.width, image.height, image.slices};
  Footprint footprint;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    footprint[axis].index[0] = apply_address_mode(position[axis], sizes[axis], AddressMode::kBorder);
  }
  return footprint;
}

uint32_t Sampler::stored_channel(const std::byte* texel, int channel) const {
  if (texel == nullptr) return texture_.sampling.border[channel];
  const TexelFormat& format = texture_.format;
  const std::byte* at = texel + static_cast<ptrdiff_t>(channel) * format.channel_bytes;
  uint32_t bits = 0;
  if (format.channel_bytes == 4) {
    std::memcpy(&bits, at, 4);
    return bits;
  }
  bits = static_cast<uint32_t>(at[0]) | (format.channel_bytes == 2 ? static_cast<uint32_t>(at[1]) << 8 : 0);
  if (format.kind == ChannelKind::kFloat) return bits_of(arithmetic::F16::widen(bits));
  const int unused = 32 - 8 * format.channel_bytes;
  return format.kind == ChannelKind::kSigned ? static_cast<int32_t>(bits << unused) >> unused : bits;
}

const std::byte* Sampler::find_texel(const Image& image, const Footprint& footprint, int corner) const {
  const int32_t x = footprint[0].index[corner & 1];
  const int32_t y = footprint[1].index[(corner >> 1) & 1];
  const int32_t slice = footprint[2].index[corner >> 2];
  if ((x | y | slice) < 0) return nullptr;
  const uint32_t bytes = texture_.format.bytes();
  const uint64_t address = image.address + image.offset_of(uint64_t{bytes} * x, y, slice);
  if (memory_.holds(address, bytes)) return memory_.at(address);
  stray_ = address;
  return nullptr;
}

[[gnu::flatten]] Texel Sampler::read(const Image& image, const Footprint& footprint, int corner) const {
  const std::byte* texel = find_texel(image, footprint, corner);
  return texel_of(texture_.format, [&](int channel) {
    const uint32_t stored = stored_channel(texel, channel);
    return texture_.sampling.read_normalized ? normalized(static_cast<int32_t>(stored), texture_.format) : stored;
  });
}

void Sampler::add_weighted(const Image& image, const Footprint& footprint, int32_t weight, Sums& sums) const {
  for (int slice = 0; slice < (dimensions_ == 3 ? 2 : 1); ++slice) {
    const int32_t far_weight = scaled_weight(weight, footprint[2].weight);
    const Weights weights = split_weight(slice == 1 ? far_weight : weight - far_weight, footprint);
    std::array<const std::byte*, 4> texels{};
#pragma GCC unroll 4
    for (int corner = 0; corner < 4; ++corner) {
      if (weights[corner] != 0) texels[corner] = find_texel(image, footprint, 4 * slice + corner);
    }
    for (int channel = 0; channel < texture_.format.channels; ++channel) {
      const auto value = [&](int corner) { return weights[corner] != 0 ? stored_channel(texels[corner], channel) : 0; };
      sums[channel] += weighted_sum(weights, {value(0), value(1), value(2), value(3)}, texture_.format);
    }
  }
}

[[gnu::flatten]] Texel Sampler::sample_level(const SamplePoint& point, std::optional<float> level,
                                             uint64_t& address) const {
  const Sampling& sampling = texture_.sampling;
  const int64_t fixed = texture_.level_count == 1 ? 0 : fixed_level(texture_, level);
  const Image& image = texture_.levels[fixed / kWholeWeight];
  const auto coarse_weight = static_cast<int32_t>(fixed % kWholeWeight);
  const Footprint footprint = locate(image, point, sampling.is_linear);
  address = address_on_card(image, footprint);
  if (!sampling.is_linear && coarse_weight == 0) return read(image, footprint);

  Sums sums{-0.0, -0.0, -0.0, -0.0};
  add_weighted(image, footprint, kWholeWeight - coarse_weight, sums);
  if (coarse_weight != 0) {
    const Image& coarse = texture_.levels[fixed / kWholeWeight + 1];
    add_weighted(coarse, locate(coarse, point, sampling.is_linear), coarse_weight, sums);
  }
  return texel_of(texture_.format, [&](int channel) { return filtered_value(sums[channel], texture_.format); });
}

uint64_t Sampler::address_on_card(const Image& image, const Footprint& footprint) const {
  const auto inside = [&](int axis) { return static_cast<uint64_t>(std::max(footprint[axis].index[0], 0)); };
  return image.address_on_card(inside(0) * texture_.format.bytes(), inside(1), inside(2));
}

}  // namespace warpwhy::sim
