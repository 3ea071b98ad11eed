// How the texture unit rounds what it filters, as found by trial on the card.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "sim/instructions/arithmetic/narrow_float.h"
#include "sim/texture.h"

namespace warpwhy::sim {

/// Of four texels, in 256ths.
using Weights = std::array<int32_t, 4>;

inline uint32_t normalized(int32_t value, TexelFormat format) {
  const int32_t largest = (1 << (8 * format.channel_bytes - (format.kind == ChannelKind::kSigned ? 1 : 0))) - 1;
  return arithmetic::bits_of(std::max(-1.F, static_cast<float>(value) / static_cast<float>(largest)));
}

/// Floats are first cut off 4 bits below the last bit of the largest.
inline double weighted_sum(const Weights& weights, const std::array<uint32_t, 4>& values, TexelFormat format) {
  constexpr uint32_t kExponentMask = 0x7f80'0000;
  double sum = 0;
  if (format.kind != ChannelKind::kFloat) {
    for (size_t at = 0; at < values.size(); ++at) sum += weights[at] * static_cast<int32_t>(values[at]);
    return sum;
  }
  uint32_t largest = format.channel_bytes == 2 ? arithmetic::bits_of(0x1p-14F) : 0;
#pragma GCC unroll 4
  for (const uint32_t value : values) largest = std::max(largest, value & kExponentMask);
  const auto is_positive = [&](size_t at) { return weights[at] != 0 && values[at] >> 31 == 0; };
  if (largest == 0) return is_positive(0) || is_positive(1) || is_positive(2) || is_positive(3) ? 0.0 : -0.0;
  if (largest == kExponentMask) {
    for (const uint32_t value : values) sum += arithmetic::as_float(value);
    return sum;
  }
  const double step = arithmetic::as_float(largest) * (format.channel_bytes == 2 ? 0x1p-14 : 0x1p-27);
  const double steps_in_one = 1 / step;
#pragma GCC unroll 4
  for (size_t at = 0; at < values.size(); ++at) {
    sum += static_cast<double>(weights[at]) * static_cast<int32_t>(arithmetic::as_float(values[at]) * steps_in_one);
  }
  return sum * step;
}

/// Floats keep their own precision, with ties away from zero. Integers get 16 bits.
inline uint32_t filtered_value(double sum, TexelFormat format) {
  using namespace arithmetic;  // NOLINT(google-build-using-namespace)
  if (format.kind == ChannelKind::kFloat && format.channel_bytes == 2) {
    return bits_of(F16::widen(narrow(sum / 256, NarrowFormat::kF16, Rounding::kNearestAway)));
  }
  if (format.kind == ChannelKind::kFloat) {
    // A last bit that is set breaks a tie.
    const double off_the_tie = std::isinf(sum) ? sum : as_double(bits_of(sum / 256) | 1);
    return bits_of(finished<true>(static_cast<float>(off_the_tie)));
  }
  const auto whole = static_cast<int32_t>(sum);
  const TexelFormat wide{.kind = format.kind, .channel_bytes = 2};
  if (format.channel_bytes == 2) return normalized((whole + 128) >> 8, wide);
  if (format.kind == ChannelKind::kUnsigned) return normalized((whole * 257 + 128) >> 8, wide);
  return normalized(whole + (((whole >> 4) * 257 + 1024) >> 11), wide);
}

}  // namespace warpwhy::sim
