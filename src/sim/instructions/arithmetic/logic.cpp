// Bitwise logic and shifts.
#include "sim/instructions/arithmetic/logic.h"

#include "sim/instructions/arithmetic/decoders.h"
#include "sim/instructions/arithmetic/integer.h"

namespace warpwhy::sim::arithmetic {
namespace {

template <class T>
T logical_not(T a) {
  return a == 0 ? 1 : 0;
}

/// Bit `4a + 2b + c` of `table` is the result for those three bits.
uint32_t table_lookup(uint32_t a, uint32_t b, uint32_t c, Flags table) {
  const auto choose = [](uint32_t selector, uint32_t ones, uint32_t zeros) {
    return (selector & ones) | (~selector & zeros);
  };
  const auto entry = [=](int index) { return 0 - ((table.bits >> index) & 1); };
  const auto by_c = [=](int index) { return choose(c, entry(index + 1), entry(index)); };
  return choose(a, choose(b, by_c(6), by_c(4)), choose(b, by_c(2), by_c(0)));
}

bool any_bit_set(uint32_t a) { return a != 0; }

/// Shifting by the width or more leaves nothing.
template <class Bits>
Bits shifted_left(Bits a, uint32_t amount) {
  const Bits count = amount;
  return (a << (count % kBitsOf<Bits>)) & (count < kBitsOf<Bits> ? ~Bits{0} : 0);
}

template <class T>
LaneBits<T> shifted_right(T a, uint32_t amount) {
  using Bits = LaneBits<T>;
  if constexpr (std::is_signed_v<T>) {
    return static_cast<std::make_signed_t<Bits>>(a) >> std::min(amount, kBitsOf<Bits> - 1);
  } else {
    const Bits count = amount;
    return (Bits{a} >> (count % kBitsOf<Bits>)) & (count < kBitsOf<Bits> ? ~Bits{0} : 0);
  }
}

template <bool Left, bool Clamp>
uint32_t funnel_shifted(uint32_t low, uint32_t high, uint32_t amount) {
  const uint32_t count = Clamp ? std::min(amount, 32U) : amount % 32;
  const uint32_t right = Left ? 32 - count : count;
  return shifted_left(high, 32 - right) | shifted_right(low, right);
}

template <auto On32, auto On64, Operation Named>
void decode_bitwise(Decoder& decoder) {
  const Type type = decoder.take_type();
  if (type == Type::kPred) return decoder.emit_on_predicates<On32, Named>();
  with_integer_type(decoder, type,
                    [&]<class T>(T) { sizeof(T) == 8 ? decoder.emit<On64, Named>() : decoder.emit<On32, Named>(); });
}

}  // namespace

void decode_and(Decoder& decoder) {
  decode_bitwise<bitwise_and<uint32_t>, bitwise_and<uint64_t>, Operation::kAnd>(decoder);
}
void decode_or(Decoder& decoder) {
  decode_bitwise<bitwise_or<uint32_t>, bitwise_or<uint64_t>, Operation::kOr>(decoder);
}
void decode_xor(Decoder& decoder) {
  decode_bitwise<bitwise_xor<uint32_t>, bitwise_xor<uint64_t>, Operation::kXor>(decoder);
}
void decode_not(Decoder& decoder) {
  decode_bitwise<bitwise_not<uint32_t>, bitwise_not<uint64_t>, Operation::kNot>(decoder);
}

void decode_cnot(Decoder& decoder) {
  with_integer_type(decoder, decoder.take_type(),
                    [&]<class T>(T) { decoder.emit_scalar<logical_not<std::make_unsigned_t<T>>>(); });
}

void decode_lop3(Decoder& decoder) {
  if (decoder.take_type() != Type::kB32) decoder.unsupported();
  const auto table = static_cast<uint32_t>(decoder.literal(4));
  const auto combination = decoder.take_one_of({"and", "or"});
  const Value result = combination ? decoder.temporary(Form::kUnsigned32) : decoder.operand(0);
  decoder.emit<table_lookup, Operation::kLookUp>({result, decoder.operand(1), decoder.operand(2), decoder.operand(3)},
                                                 table);
  if (!combination) return;

  const Value nonzero = decoder.temporary(Form::kPredicate);
  decoder.emit_scalar<any_bit_set>({nonzero, result});
  decoder.emit<unchanged<uint32_t>, Operation::kConvert>({decoder.part(0, 0), result});
  const auto values = {decoder.part(0, 1), nonzero, decoder.operand(5)};
  if (*combination == 0) return decoder.emit_on_predicates<bitwise_and<Mask>, Operation::kAnd>(values);
  decoder.emit_on_predicates<bitwise_or<Mask>, Operation::kOr>(values);
}

void decode_shl(Decoder& decoder) {
  with_integer_type(decoder, decoder.take_type(),
                    [&]<class T>(T) { decoder.emit<shifted_left<LaneBits<T>>, Operation::kShiftLeft>(); });
}

void decode_shr(Decoder& decoder) {
  with_integer_type(decoder, decoder.take_type(),
                    [&]<class T>(T) { decoder.emit<shifted_right<T>, Operation::kShiftRight>(); });
}

void decode_shf(Decoder& decoder) {
  const auto direction = decoder.take_one_of({"l", "r"});
  const auto mode = decoder.take_one_of({"clamp", "wrap"});
  if (!direction || !mode || decoder.take_type() != Type::kB32) decoder.unsupported();
  const bool clamp = *mode == 0;
  if (*direction == 0)
    return clamp ? decoder.emit<funnel_shifted<true, true>>() : decoder.emit<funnel_shifted<true, false>>();
  clamp ? decoder.emit<funnel_shifted<false, true>>() : decoder.emit<funnel_shifted<false, false>>();
}

}  // namespace warpwhy::sim::arithmetic
