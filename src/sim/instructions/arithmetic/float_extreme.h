// min and max, as every floating-point type has them.
#pragma once

#include "sim/instructions/arithmetic/float_rules.h"

namespace warpwhy::sim::arithmetic {

/// A NaN loses to a number, and -0 is less than +0.
template <class T, bool Ftz, bool Max>
T float_extreme(T a, T b) {
  a = flushed<Ftz>(a);
  b = flushed<Ftz>(b);
  const T tie = std::bit_cast<T>(Max ? bits_of(a) & bits_of(b) : bits_of(a) | bits_of(b));
  T result = (Max ? a > b : a < b) ? a : b;
  result = a == b ? tie : result;
  return finished<false>(std::isnan(b) ? a : result, b, a);
}

struct ExtremeOptions {
  bool max, ftz, nan_wins, xor_sign;
};

inline float modified_extreme(float a, float b, ExtremeOptions options) {
  if (options.nan_wins && std::isunordered(a, b)) return as_float(kCanonicalNan32);
  const float sign = as_float(bits_of(a) ^ bits_of(b));
  if (options.xor_sign) {
    a = std::fabs(a);
    b = std::fabs(b);
  }
  float result = options.max ? float_extreme<float, false, true>(a, b) : float_extreme<float, false, false>(a, b);
  if (options.ftz) result = flushed(result);
  return canonical(options.xor_sign ? std::copysign(result, sign) : result);
}

/// .xorsign and .abs only come together.
inline bool take_xor_sign(Decoder& decoder) {
  return decoder.has("abs") && decoder.take("xorsign") && decoder.take("abs");
}

}  // namespace warpwhy::sim::arithmetic
