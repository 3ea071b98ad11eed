// Counting, finding and rearranging bits.
#include <array>
#include <bit>

#include "ptx/syntax.h"
#include "sim/instructions/arithmetic/decoders.h"
#include "sim/instructions/arithmetic/integer_types.h"

namespace warpwhy::sim::arithmetic {
namespace {

constexpr uint32_t kNotFound = ~0U;

/// `count` ones, for any count.
template <class Bits>
Bits low_ones(uint32_t count) {
  return count >= kBitsOf<Bits> ? ~Bits{0} : (Bits{1} << count) - 1;
}

template <class Bits>
uint32_t count_ones(Bits a) {
  return std::popcount(a);
}

template <class Bits>
uint32_t leading_zeros(Bits a) {
  return std::countl_zero(a);
}

/// The highest bit that is not a copy of the sign.
template <class T>
uint32_t highest_bit(T a, Flags as_shift) {
  auto bits = static_cast<LaneBits<T>>(a);
  if constexpr (std::is_signed_v<T>) bits = a < 0 ? ~bits : bits;
  if (bits == 0) return kNotFound;
  return as_shift.bits != 0 ? leading_zeros(bits) : kBitsOf<T> - 1 - leading_zeros(bits);
}

template <class Bits>
Bits reversed(Bits a) {
  Bits lower_halves = ~Bits{0};
#pragma GCC unroll 6
  for (uint32_t width = kBitsOf<Bits> / 2; width > 0; width /= 2) {
    lower_halves ^= lower_halves << width;
    a = ((a >> width) & lower_halves) | ((a & lower_halves) << width);
  }
  return a;
}

/// Counts set bits from `base` on, upward for a positive `offset` and downward for a negative one.
uint32_t nth_set_bit(uint32_t mask, uint32_t base, int32_t offset) {
  if (offset == std::numeric_limits<int32_t>::min()) return 0;  // The GPU cannot negate it.
  const int32_t step = offset > 0 ? 1 : -1;
  if (offset == 0) return base < 32 && ((mask >> base) & 1) != 0 ? base : kNotFound;
  for (uint32_t position = base; position < 32; position += step) {
    if (((mask >> position) & 1) != 0) offset -= step;
    if (offset == 0) return position;
  }
  return kNotFound;
}

/// Only the low byte of a field's position or length counts, but for 64 bits the GPU takes it whole.
template <class T>
uint32_t field_bound(uint32_t operand) {
  return sizeof(T) == 8 ? std::min(operand, 255U) : operand & 0xff;
}

template <class T>
T extracted_field(T a, uint32_t position, uint32_t length) {
  using Bits = LaneBits<T>;
  const uint32_t first = std::min(field_bound<T>(position), kBitsOf<T>);
  const uint32_t end = std::min(first + field_bound<T>(length), kBitsOf<T>);
  if (field_bound<T>(length) == 0) return 0;
  const auto bits = static_cast<Bits>(a);
  const Bits kept = low_ones<Bits>(end - first);
  const bool negative = std::is_signed_v<T> && ((bits >> (end - 1)) & 1) != 0;
  return static_cast<T>(((bits >> (first % kBitsOf<T>)) & kept) | (negative ? ~kept : 0));
}

template <class Bits>
Bits inserted_field(Bits field, Bits base, uint32_t position, uint32_t length) {
  const uint32_t first = field_bound<Bits>(position);
  if (first >= kBitsOf<Bits>) return base;
  const Bits place = low_ones<Bits>(field_bound<Bits>(length)) << first;
  return (base & ~place) | ((field << first) & place);
}

uint32_t bounded_count(uint32_t count, Flags wrap) { return wrap.bits != 0 ? count % 32 : std::min(count, 32U); }

template <class T>
T extended_from(T a, uint32_t width, Flags wrap) {
  return extracted_field(a, 0, bounded_count(width, wrap));
}

uint32_t bit_mask(uint32_t position, uint32_t width, Flags wrap) {
  return inserted_field(~0U, 0U, bounded_count(position, wrap), bounded_count(width, wrap));
}

/// Each nibble of `selectors` picks one of eight bytes or, with its top bit, that byte's sign.
uint32_t permuted(uint32_t a, uint32_t b, uint32_t selectors) {
  const auto pick = [=](uint32_t index) {
    const uint32_t selector = selectors >> (4 * index);
    const uint32_t byte = (((selector & 4) != 0 ? b : a) >> (8 * (selector & 3))) & 0xff;
    return ((selector & 8) != 0 ? (0 - (byte >> 7)) & 0xff : byte) << (8 * index);
  };
  return pick(0) | pick(1) | pick(2) | pick(3);
}

uint32_t permuted_by_mode(uint32_t a, uint32_t b, uint32_t choice, Flags mode) {
  static constexpr std::array<std::array<uint16_t, 4>, 6> kSelectors = {{
      {0x3210, 0x4321, 0x5432, 0x6543},  // f4e
      {0x5670, 0x6701, 0x7012, 0x0123},  // b4e
      {0x0000, 0x1111, 0x2222, 0x3333},  // rc8
      {0x3210, 0x3211, 0x3222, 0x3333},  // ecl
      {0x0000, 0x1110, 0x2210, 0x3210},  // ecr
      {0x1010, 0x3232, 0x1010, 0x3232},  // rc16
  }};
  return permuted(a, b, kSelectors[mode.bits][choice % 4]);
}

/// When the position (operand `first`) and the length are both constants, ptxas mistranslates some 32-bit fields.
void refuse_oversized_constant(const Decoder& decoder, int first, int checked) {
  const auto is_literal = [&](int index) {
    return decoder.operand(index).operand->kind == ptx::Operand::Kind::kLiteral;
  };
  if (is_literal(first) && is_literal(first + 1) && decoder.literal(checked) >= 32) {
    decoder.unsupported("for a constant field this far out of range, the GPU does not follow the PTX manual");
  }
}

uint32_t take_wrap(Decoder& decoder) {
  const auto mode = decoder.take_one_of({"clamp", "wrap"});
  if (!mode) decoder.unsupported("it needs .clamp or .wrap");
  return *mode;
}

}  // namespace

void decode_popc(Decoder& decoder) {
  decoder.counts_as(Work::kBitCount);
  with_word_type(decoder, decoder.take_type(), [&]<class T>(T) { decoder.emit<count_ones<LaneBits<T>>>(); });
}

void decode_clz(Decoder& decoder) {
  decoder.counts_as(Work::kBitCount);
  with_word_type(decoder, decoder.take_type(), [&]<class T>(T) { decoder.emit<leading_zeros<LaneBits<T>>>(); });
}

void decode_bfind(Decoder& decoder) {
  decoder.counts_as(Work::kBitCount);
  const uint32_t as_shift = decoder.take("shiftamt") ? 1 : 0;
  with_word_type(decoder, decoder.take_type(), [&]<class T>(T) { decoder.emit_scalar<highest_bit<T>>({}, as_shift); });
}

void decode_brev(Decoder& decoder) {
  decoder.counts_as(Work::kBitCount);
  with_word_type(decoder, decoder.take_type(), [&]<class T>(T) { decoder.emit<reversed<LaneBits<T>>>(); });
}

void decode_fns(Decoder& decoder) {
  if (decoder.take_type() != Type::kB32) decoder.unsupported();
  decoder.counts_as(Work::kBitCount);
  decoder.emit_scalar<nth_set_bit>();
}

void decode_bfe(Decoder& decoder) {
  if (decoder.has("s32")) refuse_oversized_constant(decoder, 2, 2);
  with_word_type(decoder, decoder.take_type(), [&]<class T>(T) { decoder.emit_scalar<extracted_field<T>>(); });
}

void decode_bfi(Decoder& decoder) {
  if (decoder.has("b32")) refuse_oversized_constant(decoder, 3, 4);
  with_word_type(decoder, decoder.take_type(), [&]<class T>(T) { decoder.emit_scalar<inserted_field<LaneBits<T>>>(); });
}

void decode_szext(Decoder& decoder) {
  const uint32_t wrap = take_wrap(decoder);
  if (take_signedness(decoder)) return decoder.emit_scalar<extended_from<int32_t>>({}, wrap);
  decoder.emit_scalar<extended_from<uint32_t>>({}, wrap);
}

void decode_bmsk(Decoder& decoder) {
  if (decoder.take_type() != Type::kB32) decoder.unsupported();
  decoder.emit_scalar<bit_mask>({}, take_wrap(decoder));
}

void decode_prmt(Decoder& decoder) {
  if (decoder.take_type() != Type::kB32) decoder.unsupported();
  const auto mode = decoder.take_one_of({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  if (mode) return decoder.emit_scalar<permuted_by_mode>({}, *mode);
  decoder.emit<permuted>();
}

}  // namespace warpwhy::sim::arithmetic
