#include "sim/instructions/arithmetic/narrow_float.h"

#include <array>

namespace warpwhy::sim::arithmetic {
namespace {

struct FormatLayout {
  int exponent_bits, fraction_bits;
  uint32_t largest;  ///< The bits of the largest finite number.

  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  uint32_t sign_bit() const { return 1U << (exponent_bits + fraction_bits); }
};

const FormatLayout& layout_of(NarrowFormat format) {
  static constexpr std::array<FormatLayout, 5> kLayouts = {
      {{5, 10, 0x7bff}, {8, 7, 0x7f7f}, {8, 10, 0x3fbff}, {4, 3, 0x7e}, {5, 2, 0x7b}}};
  return kLayouts[static_cast<size_t>(format)];
}

double power_of_two(int exponent) { return as_double(static_cast<uint64_t>(exponent + 1023) << 52); }

/// Whether a size of `units` and a `rest` below one goes up to the next unit.
bool rounds_outward(uint64_t units, double rest, bool negative, Rounding rounding) {
  switch (rounding) {
    case Rounding::kNearestEven: return rest > 0.5 || (rest == 0.5 && units % 2 == 1);
    case Rounding::kNearestAway: return rest >= 0.5;
    case Rounding::kDown: return rest > 0 && negative;
    case Rounding::kUp: return rest > 0 && !negative;
    default: return false;
  }
}

}  // namespace

uint32_t narrow(double value, NarrowFormat format, Rounding rounding, bool keep_finite) {
  const FormatLayout& layout = layout_of(format);
  if (std::isnan(value)) return layout.sign_bit() - 1;
  const bool negative = std::signbit(value);
  const uint32_t sign = negative ? layout.sign_bit() : 0;
  if (std::isinf(value)) return sign | (layout.largest + (keep_finite ? 0 : 1));

  const double size = std::fabs(value);
  const int lowest_exponent = 1 - layout.bias();
  const int exponent = std::max(static_cast<int>(bits_of(size) >> 52) - 1023, lowest_exponent);
  const double scaled = size * power_of_two(layout.fraction_bits - exponent);
  auto units = static_cast<uint64_t>(scaled);
  if (rounds_outward(units, scaled - static_cast<double>(units), negative, rounding)) ++units;
  // The leading one, and any carry from rounding, add themselves to the exponent.
  const uint64_t bits = (static_cast<uint64_t>(exponent - lowest_exponent) << layout.fraction_bits) + units;
  const bool may_be_infinite = !keep_finite && rounds_outward(0, 0.75, negative, rounding);
  return sign | static_cast<uint32_t>(std::min<uint64_t>(bits, layout.largest + (may_be_infinite ? 1 : 0)));
}

float widen(uint32_t bits, NarrowFormat format) {
  const FormatLayout& layout = layout_of(format);
  const uint32_t size = bits & (layout.sign_bit() - 1);
  const float sign = (bits & layout.sign_bit()) != 0 ? -1.0F : 1.0F;
  if (size == layout.largest + 1 && format != NarrowFormat::kE4m3) return sign * kInfinity;
  if (size > layout.largest) return as_float(kCanonicalNan32);
  const uint32_t steps = std::max(size >> layout.fraction_bits, 1U) - 1;
  const uint32_t units = size - (steps << layout.fraction_bits);
  return sign *
         static_cast<float>(units * power_of_two(static_cast<int>(steps) + 1 - layout.bias() - layout.fraction_bits));
}

}  // namespace warpwhy::sim::arithmetic
