// The conversions to and from floating-point formats narrower than f32.
#include "sim/instructions/arithmetic/convert.h"
#include "sim/instructions/arithmetic/narrow_float.h"

namespace warpwhy::sim::arithmetic {
namespace {

struct NarrowingOptions {
  NarrowFormat format;
  Rounding rounding;
  bool relu, keep_finite;
};

uint32_t narrowed(float a, Flags flags) {
  const auto options = from_flags<NarrowingOptions>(flags);
  const uint32_t bits = narrow(options.relu && a <= 0 ? 0 : a, options.format, options.rounding, options.keep_finite);
  return options.format == NarrowFormat::kTf32 ? bits << 13 : bits;
}

/// From f64, a NaN keeps its sign and the top of its payload.
uint32_t narrowed_double(double a, Flags flags) {
  const auto options = from_flags<NarrowingOptions>(flags);
  if (!std::isnan(a)) return narrow(a, options.format, options.rounding);
  const uint64_t bits = bits_of(quieted(a));
  const int fraction_bits = options.format == NarrowFormat::kF16 ? 10 : 7;
  return ((bits >> 48) & kSignBit16) | ((bits >> (52 - fraction_bits)) & 0x7fff);
}

/// The GPU does this with integers, and so cuts a NaN short like any other number.
uint32_t tf32_ties_away(float a, Flags flags) {
  constexpr uint32_t kUnit = 1U << 13;
  const uint32_t bits = (bits_of(a) + (std::isfinite(a) ? kUnit / 2 : 0)) & ~(kUnit - 1);
  return from_flags<NarrowingOptions>(flags).keep_finite && !std::isfinite(as_float(bits)) ? bits - kUnit : bits;
}

template <int Width>
uint32_t narrowed_pair(float high, float low, Flags flags) {
  return narrowed(high, flags) << Width | narrowed(low, flags);
}

template <class Format>
uint32_t nearest_pair(float high, float low) {
  return Format::narrow(high) << 16 | Format::narrow(low);
}

float f16_to_single(uint32_t a) { return canonical(F16::widen(a)); }

uint32_t f16_pair_to_fp8(uint32_t pair, Flags flags) {
  return narrowed_pair<8>(F16::widen(pair >> 16), F16::widen(pair), flags);
}

uint32_t fp8_pair_to_f16(uint32_t pair, Flags flags) {
  const auto options = from_flags<NarrowingOptions>(flags);
  const auto half = [=](uint32_t bits) {
    const float value = widen(bits, options.format);
    return F16::narrow(options.relu && value <= 0 ? 0 : value);
  };
  return half(pair >> 8) << 16 | half(pair);
}

}  // namespace

void emit_narrowing(Decoder& decoder, const Conversion& conversion, Rounding rounding) {
  const bool bfloat = is_bfloat(conversion.to);
  NarrowingOptions options{bfloat ? NarrowFormat::kBf16 : NarrowFormat::kF16, rounding, decoder.take("relu"),
                           decoder.take("satfinite")};
  if (conversion.to == Type::kTf32) options.format = NarrowFormat::kTf32;
  const bool plain =
      is_half(conversion.to) && rounding == Rounding::kNearestEven && !options.relu && !options.keep_finite;

  if (is_half_pair(conversion.to)) {
    if (conversion.from != Type::kF32) decoder.unsupported();
    const auto values = {conversion.result, conversion.source, decoder.operand(2)};
    if (!plain) return decoder.emit_scalar<narrowed_pair<16>>(values, to_flags(options));
    return bfloat ? decoder.emit<nearest_pair<Bf16>>(values) : decoder.emit<nearest_pair<F16>>(values);
  }
  const auto values = {conversion.result, conversion.source};
  if (conversion.from == Type::kF64) {
    if (!is_half(conversion.to) || options.relu || options.keep_finite) decoder.unsupported();
    return decoder.emit_scalar<narrowed_double>(values, to_flags(options));
  }
  if (rounding == Rounding::kNearestAway) return decoder.emit_scalar<tf32_ties_away>(values, to_flags(options));
  if (!plain) return decoder.emit_scalar<narrowed>(values, to_flags(options));
  bfloat ? decoder.emit<Bf16::narrow>(values) : decoder.emit<F16::narrow>(values);
}

void emit_widening(Decoder& decoder, const Conversion& conversion) {
  const auto values = {conversion.result, conversion.source};
  if (is_bfloat(conversion.from)) return decoder.emit<Bf16::widen>(values);
  // Only f64 receives the payload of a NaN.
  conversion.to == Type::kF64 ? decoder.emit_scalar<F16::widen>(values) : decoder.emit<f16_to_single>(values);
}

void decode_cvt_fp8(Decoder& decoder) {
  const NarrowFormat format =
      decoder.take_one_of({"e4m3x2", "e5m2x2"}) == 0 ? NarrowFormat::kE4m3 : NarrowFormat::kE5m2;
  // Only the conversions to 8 bits have .satfinite, and they must.
  const NarrowingOptions options{format, Rounding::kNearestEven, decoder.take("relu"), decoder.take("satfinite")};
  if (!decoder.take("rn")) decoder.unsupported();
  decoder.counts_as(Work::kConvert);
  const Type other = decoder.take_type();
  if (other == Type::kF32 && options.keep_finite) return decoder.emit_scalar<narrowed_pair<8>>({}, to_flags(options));
  if (other != Type::kF16x2) decoder.unsupported();
  if (options.keep_finite) return decoder.emit_scalar<f16_pair_to_fp8>({}, to_flags(options));
  decoder.emit_scalar<fp8_pair_to_f16>({}, to_flags(options));
}

}  // namespace warpwhy::sim::arithmetic
