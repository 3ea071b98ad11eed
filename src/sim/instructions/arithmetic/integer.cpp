// add, sub, mul, mad, div, rem, abs, neg, min and max on integers.
#include "sim/instructions/arithmetic/integer.h"

#include "sim/instructions/arithmetic/decoders.h"

namespace warpwhy::sim::arithmetic {
namespace {

int32_t saturating_difference(int32_t a, int32_t b) { return clamp_to<int32_t>(int64_t{a} - b); }

uint32_t packed_sum(uint32_t a, uint32_t b) { return ((a + b) & 0xffffU) | ((a & 0xffff'0000U) + (b & 0xffff'0000U)); }

template <class Bits>
Bits low_multiply_add(Bits a, Bits b, Bits c) {
  return a * b + c;
}

template <class T>
LaneBits<T> negated(T a) {
  return 0 - static_cast<LaneBits<T>>(a);
}

template <class T>
LaneBits<T> absolute(T a) {
  return a < 0 ? negated(a) : static_cast<LaneBits<T>>(a);
}

/// Division by zero gives all ones, and the lowest number divided by -1 gives itself.
template <class T>
T quotient(T a, T b) {
  // Left out are the divisors that trap on the host, or whose quotient may not fit an int32_t.
  constexpr T kIdentity = std::is_signed_v<T> ? -1 : 1;
  const T divisor = (b == 0) | (b == kIdentity) ? 2 : b;
  T result = 0;
  if constexpr (sizeof(T) == 8) {
    result = a / divisor;
  } else {
    // Exact, since a double has bits to spare, and unlike integer division it has a vector instruction.
    result = static_cast<T>(static_cast<int32_t>(static_cast<double>(a) / static_cast<double>(divisor)));
  }
  result = b == kIdentity ? static_cast<T>(std::is_signed_v<T> ? negated(a) : a) : result;
  return b == 0 ? static_cast<T>(-1) : result;
}

template <class T>
T integer_remainder(T a, T b) {
  using Bits = LaneBits<T>;
  const Bits rest = static_cast<Bits>(a) - static_cast<Bits>(quotient(a, b)) * static_cast<Bits>(b);
  return static_cast<T>(b == 0 ? ~Bits{0} : rest);
}

template <class T, bool Max>
T integer_extreme(T a, T b) {
  return Max ? std::max(a, b) : std::min(a, b);
}

template <class T, bool Max>
uint32_t packed_extreme(uint32_t a, uint32_t b) {
  const auto half = [=](int shift) {
    return uint32_t{
               static_cast<uint16_t>(integer_extreme<T, Max>(static_cast<T>(a >> shift), static_cast<T>(b >> shift)))}
           << shift;
  };
  return half(0) | half(16);
}

template <class T>
void emit_product_of(Decoder& decoder, ProductPart part, Value result) {
  const auto values = {result, decoder.operand(1), decoder.operand(2)};
  if (part == kLowPart) return decoder.emit<low_product<LaneBits<T>>, Operation::kMultiply>(values);
  if constexpr (sizeof(T) == 8) {
    if (part == kWholeProduct) decoder.unsupported();
    decoder.emit_scalar<high_product<T>>(values);
  } else if (part == kHighPart) {
    decoder.emit<high_product<T>, Operation::kMultiplyHigh>(values);
  } else {
    decoder.emit<wide_product<T>, Operation::kMultiply>(values);
  }
}

template <bool Max>
void emit_integer_extreme(Decoder& decoder, Type type, std::initializer_list<Value> values) {
  if (type == Type::kU16x2) return decoder.emit<packed_extreme<uint16_t, Max>>(values);
  if (type == Type::kS16x2) return decoder.emit<packed_extreme<int16_t, Max>>(values);
  with_integer_type(decoder, type, [&]<class T>(T) {
    decoder.emit<integer_extreme<T, Max>, Max ? Operation::kMaximum : Operation::kMinimum>(values);
  });
}

}  // namespace

ProductPart take_product_part(Decoder& decoder) {
  const auto part = decoder.take_one_of({"lo", "hi", "wide"});
  if (!part) decoder.unsupported("an integer product needs .lo, .hi or .wide");
  decoder.counts_as(Work::kIntegerMultiply);
  return static_cast<ProductPart>(*part);
}

void emit_product(Decoder& decoder, Type type, ProductPart part, Value result) {
  with_integer_type(decoder, type, [&]<class T>(T) { emit_product_of<T>(decoder, part, result); });
}

void decode_integer_add(Decoder& decoder) {
  if (decoder.has("cc")) return decode_chained_add(decoder);
  const Type type = decoder.take_type();
  if (type == Type::kS32 && decoder.take("sat")) return decoder.emit_scalar<saturating_sum>();
  if (type == Type::kU16x2 || type == Type::kS16x2) return decoder.emit<packed_sum>();
  with_integer_type(decoder, type, [&]<class T>(T) { decoder.emit<wrapping_sum<LaneBits<T>>, Operation::kAdd>(); });
}

void decode_integer_sub(Decoder& decoder) {
  if (decoder.has("cc")) return decode_chained_sub(decoder);
  const Type type = decoder.take_type();
  if (type == Type::kS32 && decoder.take("sat")) return decoder.emit_scalar<saturating_difference>();
  with_integer_type(decoder, type,
                    [&]<class T>(T) { decoder.emit<wrapping_difference<LaneBits<T>>, Operation::kSubtract>(); });
}

void decode_integer_mul(Decoder& decoder) {
  const ProductPart part = take_product_part(decoder);
  emit_product(decoder, decoder.take_type(), part, decoder.operand(0));
}

void decode_integer_mad(Decoder& decoder) {
  if (decoder.has("cc")) return decode_chained_mad(decoder);
  const ProductPart part = take_product_part(decoder);
  const Type type = decoder.take_type();
  with_integer_type(decoder, type, [&]<class T>(T) {
    if (part == kLowPart) return decoder.emit<low_multiply_add<LaneBits<T>>, Operation::kMultiplyAdd>();
    const bool is_64_bits = sizeof(T) == 8 || (sizeof(T) == 4 && part == kWholeProduct);
    const Value product = decoder.temporary(is_64_bits ? Form::kBits64 : Form::kUnsigned32);
    emit_product(decoder, type, part, product);
    const auto values = {decoder.operand(0), product, decoder.operand(3)};
    if (is_64_bits) return decoder.emit<wrapping_sum<uint64_t>, Operation::kAdd>(values);
    if (type == Type::kS32 && decoder.take("sat")) return decoder.emit_scalar<saturating_sum>(values);
    decoder.emit<wrapping_sum<uint32_t>, Operation::kAdd>(values);
  });
}

void decode_integer_div(Decoder& decoder) {
  decoder.counts_as(Work::kIntegerDivide);
  with_integer_type(decoder, decoder.take_type(), [&]<class T>(T) {
    if constexpr (sizeof(T) == 4) {
      decoder.emit<quotient<T>>();
    } else {
      decoder.emit_scalar<quotient<T>>();
    }
  });
}

void decode_rem(Decoder& decoder) {
  decoder.counts_as(Work::kIntegerDivide);
  with_integer_type(decoder, decoder.take_type(), [&]<class T>(T) {
    if constexpr (sizeof(T) == 4) {
      decoder.emit<integer_remainder<T>>();
    } else {
      decoder.emit_scalar<integer_remainder<T>>();
    }
  });
}

void decode_integer_abs(Decoder& decoder) {
  const Type type = decoder.take_type();
  if (!ptx::is_signed(type)) decoder.unsupported();
  with_integer_type(decoder, type,
                    [&]<class T>(T) { decoder.emit<absolute<std::make_signed_t<T>>, Operation::kAbsolute>(); });
}

void decode_integer_neg(Decoder& decoder) {
  with_integer_type(decoder, decoder.take_type(),
                    [&]<class T>(T) { decoder.emit<negated<LaneBits<T>>, Operation::kNegate>(); });
}

void decode_integer_min_max(Decoder& decoder) {
  if (decoder.operand_count() != 3) decoder.unsupported();
  const Type type = decoder.take_type();
  const bool relu = (type == Type::kS32 || type == Type::kS16x2) && decoder.take("relu");
  const Value result = relu ? decoder.temporary(Form::kSigned32) : decoder.operand(0);
  const auto emit = decoder.opcode() == "max" ? emit_integer_extreme<true> : emit_integer_extreme<false>;
  emit(decoder, type, {result, decoder.operand(1), decoder.operand(2)});
  if (relu) emit_integer_extreme<true>(decoder, type, {decoder.operand(0), result, Value::constant(0)});
}

}  // namespace warpwhy::sim::arithmetic
