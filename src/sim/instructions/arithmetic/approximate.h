// Stand-ins for the GPU's special function unit, whose tables are not published. They use only arithmetic that
// every host rounds alike, and have no branches, so that they vectorise.
#pragma once

#include <numbers>

#include "sim/instructions/arithmetic/float_rules.h"

namespace warpwhy::sim::arithmetic {

/// `constant + x * (rest[0] + x * (rest[1] + ...))`.
template <class... Rest>
float polynomial([[maybe_unused]] float x, double constant, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return static_cast<float>(constant);
  } else {
    return static_cast<float>(constant) + x * polynomial(x, rest...);
  }
}

template <bool Ftz>
float approximate_exp2(float a) {
  constexpr double kLn2 = std::numbers::ln2;
  constexpr double kSquare = kLn2 * kLn2;
  constexpr double kFourth = kSquare * kSquare;
  const float above_underflow = a > -160.0F ? a : -160.0F;
  const float x = above_underflow < 130.0F ? above_underflow : 130.0F;
  const float whole = rounded_to_whole<Rounding::kNearestEven>(x);
  const float power = polynomial(x - whole, 1, kLn2, kSquare / 2, kSquare * kLn2 / 6, kFourth / 24,
                                 kFourth * kLn2 / 120, kFourth * kSquare / 720, kFourth * kSquare * kLn2 / 5040);
  // In two steps, since the whole scale may be out of range.
  const auto exponent = static_cast<int32_t>(whole);
  const auto scale = [](int32_t by) { return as_float(static_cast<uint32_t>(by + 127) << 23); };
  const float result = flushed<Ftz>(power * scale(exponent >> 1) * scale(exponent - (exponent >> 1)));
  return std::isnan(a) ? as_float(kCanonicalNan32) : result;
}

inline float approximate_tanh(float a) {
  const float size = std::fabs(a);
  const float near_zero = size * polynomial(size * size, 1, -1.0 / 3, 2.0 / 15, -17.0 / 315, 62.0 / 2835);
  const float elsewhere = 1 - 2 / (approximate_exp2<false>(size * (2 * std::numbers::log2e_v<float>)) + 1);
  return canonical(std::copysign(size < 0.3F ? near_zero : elsewhere, a));
}

}  // namespace warpwhy::sim::arithmetic
