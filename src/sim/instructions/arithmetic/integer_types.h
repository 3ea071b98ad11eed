// From PTX's integer types to C++'s.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "sim/instructions/decoder.h"

namespace warpwhy::sim::arithmetic {

using ptx::Type;

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

template <class T>
inline constexpr uint32_t kBitsOf = 8 * sizeof(T);

/// Holds any product of two Ts.
template <class T>
using Wide = std::conditional_t<
    std::is_signed_v<T>,
    std::conditional_t<sizeof(T) == 8, Int128, std::conditional_t<sizeof(T) == 4, int64_t, int32_t>>,
    std::conditional_t<sizeof(T) == 8, Uint128, std::conditional_t<sizeof(T) == 4, uint64_t, uint32_t>>>;

/// The nearest T to `value`, whose type must hold every T.
template <class T, class From>
T clamp_to(From value) {
  return static_cast<T>(std::clamp<From>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

/// The low `width` bits of `value`, for a width of 1 to 63, as a signed or an unsigned number.
inline int64_t extend(uint64_t value, uint32_t width, bool is_signed) {
  const uint64_t top_aligned = value << (64 - width);
  return is_signed ? static_cast<int64_t>(top_aligned) >> (64 - width)
                   : static_cast<int64_t>(top_aligned >> (64 - width));
}

/// Calls `visit(T{})` for an integer type of 32 or 64 bits. Untyped bits are unsigned.
template <class Visit>
void with_word_type(const Decoder& decoder, Type type, Visit visit) {
  switch (type) {
    case Type::kB32:
    case Type::kU32: return visit(uint32_t{});
    case Type::kS32: return visit(int32_t{});
    case Type::kB64:
    case Type::kU64: return visit(uint64_t{});
    case Type::kS64: return visit(int64_t{});
    default: decoder.unsupported();
  }
}

/// The same for 16 to 64 bits, which is what arithmetic works on.
template <class Visit>
void with_integer_type(const Decoder& decoder, Type type, Visit visit) {
  if (type == Type::kB16 || type == Type::kU16) return visit(uint16_t{});
  if (type == Type::kS16) return visit(int16_t{});
  with_word_type(decoder, type, visit);
}

/// The same for 8 to 64 bits, which is what conversions work on.
template <class Visit>
void with_any_integer_type(const Decoder& decoder, Type type, Visit visit) {
  if (type == Type::kU8) return visit(uint8_t{});
  if (type == Type::kS8) return visit(int8_t{});
  with_integer_type(decoder, type, visit);
}

/// Takes a type that must be .s32 or .u32, and says whether it was .s32.
inline bool take_signedness(Decoder& decoder) {
  const Type type = decoder.take_type();
  if (type != Type::kS32 && type != Type::kU32) decoder.unsupported();
  return type == Type::kS32;
}

}  // namespace warpwhy::sim::arithmetic
