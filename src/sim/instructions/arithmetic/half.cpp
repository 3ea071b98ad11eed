// Arithmetic on f16 and bf16, alone or in pairs. Each half is computed in f32, which has enough bits for rounding
// twice to give what rounding once would; only a multiply-add needs more care.
#include "sim/instructions/arithmetic/approximate.h"
#include "sim/instructions/arithmetic/decoders.h"
#include "sim/instructions/arithmetic/float_extreme.h"
#include "sim/instructions/arithmetic/narrow_float.h"

namespace warpwhy::sim::arithmetic {
namespace {

enum class Clamp : uint8_t { kNone, kToUnit, kToPositive };

struct HalfOptions {
  bool bfloat : 1 = false;
  bool pair : 1 = false;
  bool ftz : 1 = false;
  uint8_t unused : 5 = 0;
  Clamp clamp = Clamp::kNone;
  bool nan_wins = false, xor_sign = false;
};

float half_sum(float a, float b) { return a + b; }
float half_difference(float a, float b) { return a - b; }
float half_product(float a, float b) { return a * b; }
float half_absolute(float a) { return std::fabs(a); }
float half_negated(float a) { return -a; }

/// Makes the last bit of an inexact result odd, so that the next rounding cannot mistake it for a tie.
template <class T>
T made_odd(T nearest, T error) {
  using Bits = LaneBits<T>;
  const Bits bits = bits_of(nearest);
  const Bits toward_zero = bits - ((bits ^ bits_of(error)) >> (8 * sizeof(T) - 1));
  return std::fabs(error) > 0 ? std::bit_cast<T>(toward_zero | 1) : nearest;
}

template <class T>
T odd_sum(T a, T b) {
  const T sum = a + b;
  const T from_b = sum - a;
  return made_odd(sum, (a - (sum - from_b)) + (b - from_b));
}

/// A product of two f16s is exact in f32.
float f16_multiply_add(float a, float b, float c) { return odd_sum(a * b, c); }

/// A product of two bf16s needs the range of f64.
float bf16_multiply_add(float a, float b, float c) {
  const double sum = odd_sum<double>(static_cast<double>(a) * b, c);
  return Bf16::widen(narrow(sum, NarrowFormat::kBf16));
}

template <class Format, auto Operation, class... Bits>
uint32_t on_one_half(Bits... sources) {
  return Format::narrow(Operation(Format::widen(sources)...));
}

template <class Format, auto Operation, class... Bits>
uint32_t on_both_halves(Bits... sources) {
  return on_one_half<Format, Operation>(sources...) | on_one_half<Format, Operation>(sources >> 16 ...) << 16;
}

float read_half(uint32_t bits, HalfOptions options) {
  if (options.bfloat) return options.ftz ? flushed(Bf16::widen(bits)) : Bf16::widen(bits);
  return F16::widen(options.ftz ? flushed_f16(bits) : bits);
}

uint32_t write_half(float value, HalfOptions options) {
  if (options.clamp == Clamp::kToUnit) value = saturated(value);
  if (options.clamp == Clamp::kToPositive && value <= 0) value = 0;
  if (options.bfloat) return Bf16::narrow(options.ftz ? flushed(value) : value);
  // The GPU flushes what is subnormal after rounding to a full eleven bits.
  const bool tiny = options.ftz && std::fabs(value) < 0x1.ffep-15F;
  return F16::narrow(tiny ? std::copysign(0.0F, value) : value);
}

template <class Operation, class... Bits>
uint32_t with_options(HalfOptions options, Operation operation, Bits... sources) {
  const auto half = [&](int shift) {
    return write_half(operation(read_half(sources >> shift, options)...), options) << shift;
  };
  return half(0) | (options.pair ? half(16) : 0);
}

template <auto Operation>
uint32_t half_unary(uint32_t a, Flags flags) {
  return with_options(from_flags<HalfOptions>(flags), Operation, a);
}

template <auto Operation>
uint32_t half_binary(uint32_t a, uint32_t b, Flags flags) {
  return with_options(from_flags<HalfOptions>(flags), Operation, a, b);
}

uint32_t half_multiply_add(uint32_t a, uint32_t b, uint32_t c, Flags flags) {
  const auto options = from_flags<HalfOptions>(flags);
  return with_options(options, options.bfloat ? bf16_multiply_add : f16_multiply_add, a, b, c);
}

template <bool Max>
uint32_t half_extreme(uint32_t a, uint32_t b, Flags flags) {
  const auto options = from_flags<HalfOptions>(flags);
  const ExtremeOptions extreme{Max, false, options.nan_wins, options.xor_sign};
  return with_options(
      options, [=](float x, float y) { return modified_extreme(x, y, extreme); }, a, b);
}

/// `flops` is for one half.
HalfOptions take_half_type(Decoder& decoder, Work work, int flops) {
  const ptx::Type type = decoder.take_type();
  decoder.counts_as(work, is_half_pair(type) ? 2 * flops : flops);
  return {.bfloat = is_bfloat(type), .pair = is_half_pair(type), .ftz = decoder.take("ftz")};
}

HalfOptions take_rounded_half_type(Decoder& decoder, int flops) {
  HalfOptions options = take_half_type(decoder, Work::kFp16, flops);
  decoder.take("rn");
  if (decoder.take("sat")) options.clamp = Clamp::kToUnit;
  return options;
}

template <class Format, auto Operation, class... Bits>
void emit_plain_halves(Decoder& decoder, HalfOptions options) {
  if (options.pair) return decoder.emit<on_both_halves<Format, Operation, Bits...>>();
  decoder.emit<on_one_half<Format, Operation, Bits...>>();
}

template <auto Operation>
void decode_half_binary(Decoder& decoder) {
  const HalfOptions options = take_rounded_half_type(decoder, 1);
  if (options.ftz || options.clamp != Clamp::kNone)
    return decoder.emit_scalar<half_binary<Operation>>({}, to_flags(options));
  if (options.bfloat) return emit_plain_halves<Bf16, Operation, uint32_t, uint32_t>(decoder, options);
  emit_plain_halves<F16, Operation, uint32_t, uint32_t>(decoder, options);
}

template <auto Operation>
void decode_half_approximation(Decoder& decoder) {
  if (!decoder.take("approx")) decoder.unsupported();
  decoder.emit_scalar<half_unary<Operation>>({}, to_flags(take_half_type(decoder, Work::kSpecialFunction, 1)));
}

}  // namespace

void decode_half_add(Decoder& decoder) { decode_half_binary<half_sum>(decoder); }
void decode_half_sub(Decoder& decoder) { decode_half_binary<half_difference>(decoder); }
void decode_half_mul(Decoder& decoder) { decode_half_binary<half_product>(decoder); }
void decode_half_ex2(Decoder& decoder) { decode_half_approximation<approximate_exp2<false>>(decoder); }
void decode_half_tanh(Decoder& decoder) { decode_half_approximation<approximate_tanh>(decoder); }

void decode_half_fma(Decoder& decoder) {
  HalfOptions options = take_rounded_half_type(decoder, 2);
  if (decoder.take("relu")) options.clamp = Clamp::kToPositive;
  if (options.bfloat || options.ftz || options.clamp != Clamp::kNone)
    return decoder.emit_scalar<half_multiply_add>({}, to_flags(options));
  emit_plain_halves<F16, f16_multiply_add, uint32_t, uint32_t, uint32_t>(decoder, options);
}

void decode_half_abs(Decoder& decoder) {
  decoder.emit_scalar<half_unary<half_absolute>>({}, to_flags(take_half_type(decoder, Work::kFp16, 0)));
}

void decode_half_neg(Decoder& decoder) {
  decoder.emit_scalar<half_unary<half_negated>>({}, to_flags(take_half_type(decoder, Work::kFp16, 0)));
}

void decode_half_min_max(Decoder& decoder) {
  HalfOptions options = take_half_type(decoder, Work::kFp16, 0);
  options.nan_wins = decoder.take("NaN");
  options.xor_sign = take_xor_sign(decoder);
  if (decoder.opcode() == "max") return decoder.emit_scalar<half_extreme<true>>({}, to_flags(options));
  decoder.emit_scalar<half_extreme<false>>({}, to_flags(options));
}

}  // namespace warpwhy::sim::arithmetic
