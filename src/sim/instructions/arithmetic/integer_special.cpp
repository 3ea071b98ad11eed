// Integer instructions with one purpose each: 24-bit products, sums of differences and dot products.
#include "sim/instructions/arithmetic/decoders.h"
#include "sim/instructions/arithmetic/integer.h"
#include "sim/instructions/arithmetic/modifiers.h"

namespace warpwhy::sim::arithmetic {
namespace {

template <class T>
T low_product_24(T a, T b) {
  const auto low_24 = [](T value) { return static_cast<uint32_t>(static_cast<T>(value << 8) >> 8); };
  return static_cast<T>(low_24(a) * low_24(b));
}

uint32_t high_product_24(uint32_t a, uint32_t b, Flags is_signed) {
  return static_cast<uint32_t>((extend(a, 24, is_signed.bits != 0) * extend(b, 24, is_signed.bits != 0)) >> 16);
}

void emit_product_24(Decoder& decoder, Value result) {
  const auto part = decoder.take_one_of({"lo", "hi"});
  if (!part) decoder.unsupported("it needs .lo or .hi");
  decoder.counts_as(Work::kIntegerMultiply);
  const bool is_signed = take_signedness(decoder);
  const auto values = {result, decoder.operand(1), decoder.operand(2)};
  if (*part == 1) return decoder.emit_scalar<high_product_24>(values, is_signed ? 1 : 0);
  is_signed ? decoder.emit<low_product_24<int32_t>>(values) : decoder.emit<low_product_24<uint32_t>>(values);
}

template <class T>
LaneBits<T> distance_added(T a, T b, LaneBits<T> c) {
  return c + (to_lane(std::max(a, b)) - to_lane(std::min(a, b)));
}

/// Part `index` of a word that is made of Ts.
template <class T>
int32_t word_part(uint32_t word, uint32_t index) {
  return static_cast<T>(word >> (index * kBitsOf<T>));
}

template <class A, class B>
uint32_t dot_product_4(uint32_t a, uint32_t b, uint32_t c) {
  const auto term = [=](uint32_t index) { return word_part<A>(a, index) * word_part<B>(b, index); };
  return c + static_cast<uint32_t>(term(0) + term(1) + term(2) + term(3));
}

struct Dot2Options {
  bool a_signed, b_signed;
  uint16_t b_shift;
};

uint32_t dot_product_2(uint32_t a, uint32_t b, uint32_t c, Flags flags) {
  const auto options = from_flags<Dot2Options>(flags);
  const auto term = [=](uint32_t index) {
    return extend(a >> (16 * index), 16, options.a_signed) *
           extend(b >> (options.b_shift + 8 * index), 8, options.b_signed);
  };
  return c + static_cast<uint32_t>(term(0) + term(1));
}

}  // namespace

void decode_mul24(Decoder& decoder) { emit_product_24(decoder, decoder.operand(0)); }

void decode_mad24(Decoder& decoder) {
  const bool saturate = decoder.has("hi") && decoder.has("s32") && decoder.take("sat");
  const Value product = decoder.temporary(Form::kUnsigned32);
  emit_product_24(decoder, product);
  const auto values = {decoder.operand(0), product, decoder.operand(3)};
  saturate ? decoder.emit_scalar<saturating_sum>(values) : decoder.emit<wrapping_sum<uint32_t>>(values);
}

void decode_sad(Decoder& decoder) {
  with_integer_type(decoder, decoder.take_type(), [&]<class T>(T) {
    if constexpr (sizeof(T) == 4) {
      decoder.emit<distance_added<T>>();
    } else {
      decoder.emit_scalar<distance_added<T>>();
    }
  });
}

void decode_dp4a(Decoder& decoder) {
  decoder.counts_as(Work::kIntegerMultiply);
  const bool a_signed = take_signedness(decoder);
  const bool b_signed = take_signedness(decoder);
  if (a_signed)
    return b_signed ? decoder.emit<dot_product_4<int8_t, int8_t>>() : decoder.emit<dot_product_4<int8_t, uint8_t>>();
  b_signed ? decoder.emit<dot_product_4<uint8_t, int8_t>>() : decoder.emit<dot_product_4<uint8_t, uint8_t>>();
}

void decode_dp2a(Decoder& decoder) {
  const auto part = decoder.take_one_of({"lo", "hi"});
  if (!part) decoder.unsupported("it needs .lo or .hi");
  decoder.counts_as(Work::kIntegerMultiply);
  const Dot2Options options{take_signedness(decoder), take_signedness(decoder), static_cast<uint16_t>(16 * *part)};
  decoder.emit_scalar<dot_product_2>({}, to_flags(options));
}

}  // namespace warpwhy::sim::arithmetic
