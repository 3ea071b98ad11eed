// Chains of additions that are wider than a register. The GPU subtracts by adding the complement and one, so after
// a subtraction its flag means "no borrow"; a chain that mixes the two shows it.
#include "sim/instructions/arithmetic/decoders.h"
#include "sim/instructions/arithmetic/integer.h"
#include "sim/instructions/arithmetic/logic.h"

namespace warpwhy::sim::arithmetic {
namespace {

template <class Bits>
Bits sum_with_carry(Bits a, Bits b, uint32_t carry) {
  return a + b + carry;
}

template <class Bits>
uint32_t carry_out(Bits a, Bits b, Bits sum) {
  return static_cast<uint32_t>(((a & b) | ((a | b) & ~sum)) >> (kBitsOf<Bits> - 1));
}

/// `first_carry` goes into the instruction that starts a chain.
template <class Bits>
void emit_link(Decoder& decoder, Value a, Value b, uint32_t first_carry) {
  const Value carry = decoder.opcode().ends_with('c') ? decoder.carry() : Value::constant(first_carry);
  if (!decoder.take("cc")) return decoder.emit<sum_with_carry<Bits>>({decoder.operand(0), a, b, carry});
  const Value sum = decoder.temporary(form_of<Bits>());
  decoder.emit<sum_with_carry<Bits>>({sum, a, b, carry});
  decoder.emit<carry_out<Bits>>({decoder.carry(), a, b, sum});
  decoder.emit<unchanged<Bits>>({decoder.operand(0), sum});
}

}  // namespace

void decode_chained_add(Decoder& decoder) {
  with_word_type(decoder, decoder.take_type(),
                 [&]<class T>(T) { emit_link<LaneBits<T>>(decoder, decoder.operand(1), decoder.operand(2), 0); });
}

void decode_chained_sub(Decoder& decoder) {
  with_word_type(decoder, decoder.take_type(), [&]<class T>(T) {
    const Value complement = decoder.temporary(form_of<LaneBits<T>>());
    decoder.emit<bitwise_not<LaneBits<T>>>({complement, decoder.operand(2)});
    emit_link<LaneBits<T>>(decoder, decoder.operand(1), complement, 1);
  });
}

void decode_chained_mad(Decoder& decoder) {
  const ProductPart part = take_product_part(decoder);
  if (part == kWholeProduct) decoder.unsupported();
  const Type type = decoder.take_type();
  with_word_type(decoder, type, [&]<class T>(T) {
    const Value product = decoder.temporary(form_of<LaneBits<T>>());
    emit_product(decoder, type, part, product);
    emit_link<LaneBits<T>>(decoder, product, decoder.operand(3), 0);
  });
}

}  // namespace warpwhy::sim::arithmetic
