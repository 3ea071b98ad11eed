// The integer operations that several families build on.
#pragma once

#include "sim/instructions/arithmetic/integer_types.h"

namespace warpwhy::sim::arithmetic {

template <class T>
Wide<T> wide_product(T a, T b) {
  return static_cast<Wide<T>>(a) * static_cast<Wide<T>>(b);
}

template <class T>
T high_product(T a, T b) {
  return static_cast<T>(wide_product(a, b) >> kBitsOf<T>);
}

/// The low bits of a product or a sum do not depend on the sign or on higher bits, so the next three serve every
/// type through its LaneBits.
template <class Bits>
Bits low_product(Bits a, Bits b) {
  return a * b;
}

template <class Bits>
Bits wrapping_sum(Bits a, Bits b) {
  return a + b;
}

template <class Bits>
Bits wrapping_difference(Bits a, Bits b) {
  return a - b;
}

inline int32_t saturating_sum(int32_t a, int32_t b) { return clamp_to<int32_t>(int64_t{a} + b); }

template <class T>
T unchanged(T value) {
  return value;
}

enum ProductPart : uint8_t { kLowPart, kHighPart, kWholeProduct };

ProductPart take_product_part(Decoder& decoder);
/// Multiplies operands 1 and 2.
void emit_product(Decoder& decoder, Type type, ProductPart part, Value result);

}  // namespace warpwhy::sim::arithmetic
