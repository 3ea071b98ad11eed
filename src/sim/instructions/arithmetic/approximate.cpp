// The .approx and .full instructions on f32 and f64.
#include "sim/instructions/arithmetic/approximate.h"

#include "sim/instructions/arithmetic/decoders.h"

namespace warpwhy::sim::arithmetic {
namespace {

using ptx::Type;

/// The GPU multiplies by the reciprocal, which is zero beyond 2^126 unless `Full` scales the operands first.
template <bool Ftz, bool Full>
float approximate_quotient(float a, float b) {
  a = flushed<Ftz>(a);
  b = flushed<Ftz>(b);
  float scale = std::fabs(b) < kSmallestNormal ? 0x1p24F : 1.0F;
  if constexpr (Full) scale = std::fabs(b) > 0x1p126F ? 0.25F : scale;
  return finished<Ftz>(a * scale * flushed(1 / (b * scale)));
}

template <bool Ftz>
float approximate_reciprocal(float a) {
  return finished<Ftz>(1 / flushed<Ftz>(a));
}

template <bool Ftz>
float approximate_root(float a) {
  return canonical(std::sqrt(flushed<Ftz>(a)));
}

template <bool Ftz>
float approximate_reciprocal_root(float a) {
  return canonical(static_cast<float>(1 / std::sqrt(static_cast<double>(flushed<Ftz>(a)))));
}

double reciprocal_root_64(double a) { return finished<false>(1 / std::sqrt(a), a); }

/// The .ftz.f64 forms read and write only the upper word.
template <bool Root>
double upper_word_reciprocal(double a) {
  const auto upper_word = [](double value) {
    const bool subnormal = std::fabs(value) < std::numeric_limits<double>::min();
    return as_double(bits_of(value) & (subnormal ? 0x8000'0000'0000'0000 : 0xffff'ffff'0000'0000));
  };
  const double x = upper_word(a);
  const double result = 1 / (Root ? std::sqrt(x) : x);
  return std::isnan(result) ? as_double(uint64_t{kCanonicalNan32} << 32) : upper_word(result);
}

template <bool Ftz>
float approximate_log2(float a) {
  a = flushed<Ftz>(a);
  const bool subnormal = a < kSmallestNormal;
  const uint32_t bits = bits_of(a * (subnormal ? 0x1p24F : 1.0F));
  // Splits off a power of two that leaves a fraction between sqrt(1/2) and sqrt(2).
  const int32_t exponent = static_cast<int32_t>(bits - bits_of(std::numbers::sqrt2_v<float> / 2)) >> 23;
  const float fraction = as_float(bits - (static_cast<uint32_t>(exponent) << 23));
  const float ratio = (fraction - 1) / (fraction + 1);
  constexpr double kScale = 2 * std::numbers::log2e;
  float result = static_cast<float>(exponent - (subnormal ? 24 : 0)) +
                 ratio * polynomial(ratio * ratio, kScale, kScale / 3, kScale / 5, kScale / 7, kScale / 9);
  result = a == kInfinity ? kInfinity : result;
  result = a == 0 ? -kInfinity : result;
  return a >= 0 ? result : as_float(kCanonicalNan32);
}

/// An angle as a part of a turn, from -1/2 to 1/2. The GPU's product is an f32 rounded toward zero, which is why
/// large angles lose accuracy there.
float part_of_turn(float radians) {
  constexpr auto kTurnsPerRadian = static_cast<float>(std::numbers::inv_pi / 2);
  constexpr uint64_t kSinglePrecision = ~uint64_t{0} << 29;
  const double product = static_cast<double>(radians) * kTurnsPerRadian;
  const float turns = flushed(static_cast<float>(as_double(bits_of(product) & kSinglePrecision)));
  const float whole = rounded_to_whole<Rounding::kNearestEven>(turns);
  return whole == 0 ? turns : turns - whole;
}

/// For at most a quarter of a turn either way.
float sine_of_turns(float turns) {
  const float x = turns * (2 * std::numbers::pi_v<float>);
  const float sine =
      x * polynomial(x * x, 1, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880, -1.0 / 39916800, 1.0 / 6227020800);
  return canonical(std::fabs(sine) > 1 ? std::copysign(1.0F, sine) : sine);
}

float approximate_sine(float a) {
  const float turns = part_of_turn(a);
  const float mirrored = std::copysign(0.5F, turns) - turns;
  return sine_of_turns(std::fabs(turns) > 0.25F ? mirrored : turns);
}

float approximate_cosine(float a) { return sine_of_turns(0.25F - std::fabs(part_of_turn(a))); }

template <auto Plain, auto Flushing>
void decode_special_function(Decoder& decoder, std::string_view accuracy = "approx") {
  if (!decoder.take(accuracy) || decoder.take_type() != Type::kF32) decoder.unsupported();
  decoder.counts_as(Work::kSpecialFunction, 1);
  if (decoder.take("ftz")) return decoder.emit<Flushing>();
  decoder.emit<Plain>();
}

/// Takes the modifiers of an .approx.f64 form, if this is one.
bool take_approximate_f64(Decoder& decoder) {
  if (decoder.peek_type() != Type::kF64 || !decoder.take("approx")) return false;
  decoder.take_type();
  decoder.counts_as(decoder.has("ftz") ? Work::kSpecialFunction : Work::kFp64Divide, 1);
  return true;
}

}  // namespace

void decode_approximate_div(Decoder& decoder) {
  if (decoder.has("full")) {
    return decode_special_function<approximate_quotient<false, true>, approximate_quotient<true, true>>(decoder,
                                                                                                        "full");
  }
  decode_special_function<approximate_quotient<false, false>, approximate_quotient<true, false>>(decoder);
}

void decode_approximate_rcp(Decoder& decoder) {
  if (!take_approximate_f64(decoder))
    return decode_special_function<approximate_reciprocal<false>, approximate_reciprocal<true>>(decoder);
  if (!decoder.take("ftz")) decoder.unsupported();
  decoder.emit_scalar<upper_word_reciprocal<false>>();
}

void decode_approximate_sqrt(Decoder& decoder) {
  decode_special_function<approximate_root<false>, approximate_root<true>>(decoder);
}

void decode_rsqrt(Decoder& decoder) {
  if (!take_approximate_f64(decoder)) {
    return decode_special_function<approximate_reciprocal_root<false>, approximate_reciprocal_root<true>>(decoder);
  }
  if (decoder.take("ftz")) return decoder.emit_scalar<upper_word_reciprocal<true>>();
  decoder.emit<reciprocal_root_64>();
}

void decode_sin(Decoder& decoder) { decode_special_function<approximate_sine, approximate_sine>(decoder); }
void decode_cos(Decoder& decoder) { decode_special_function<approximate_cosine, approximate_cosine>(decoder); }
void decode_lg2(Decoder& decoder) { decode_special_function<approximate_log2<false>, approximate_log2<true>>(decoder); }
void decode_ex2(Decoder& decoder) { decode_special_function<approximate_exp2<false>, approximate_exp2<true>>(decoder); }

void decode_tanh(Decoder& decoder) {
  if (decoder.has("ftz")) decoder.unsupported();
  decode_special_function<approximate_tanh, approximate_tanh>(decoder);
}

}  // namespace warpwhy::sim::arithmetic
