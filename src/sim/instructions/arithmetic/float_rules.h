// Where the GPU's floating point differs from the host's, or where hosts differ from each other.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "sim/instructions/arithmetic/modifiers.h"

namespace warpwhy::sim::arithmetic {

inline constexpr uint32_t kCanonicalNan32 = 0x7fff'ffff;
inline constexpr uint64_t kDefaultNan64 = 0xfff8'0000'0000'0000;
inline constexpr uint64_t kQuietBit64 = uint64_t{1} << 51;
inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kSmallestNormal = std::numeric_limits<float>::min();

inline uint32_t bits_of(float value) { return std::bit_cast<uint32_t>(value); }
inline uint64_t bits_of(double value) { return std::bit_cast<uint64_t>(value); }
inline float as_float(uint32_t bits) { return std::bit_cast<float>(bits); }
inline double as_double(uint64_t bits) { return std::bit_cast<double>(bits); }

/// With .ftz, a subnormal f32 becomes a zero of its sign.
template <bool Ftz = true, class T>
T flushed(T value) {
  if constexpr (Ftz && std::is_same_v<T, float>) {
    const uint32_t bits = bits_of(value);
    return as_float(bits & ((bits & 0x7f80'0000U) == 0 ? 0x8000'0000U : ~0U));
  } else {
    return value;
  }
}

/// Single precision has one NaN.
inline float canonical(float value) { return std::isnan(value) ? as_float(kCanonicalNan32) : value; }

inline double quieted(double nan) { return as_double(bits_of(nan) | kQuietBit64); }

inline double first_nan() { return as_double(kDefaultNan64); }
template <class... Rest>
double first_nan(double first, Rest... rest) {
  const double later = first_nan(rest...);
  return std::isnan(first) ? first : later;
}

/// What the GPU gives where the host computed `result`. Double precision passes on the first NaN among `sources`.
template <bool Ftz, class T, class... Sources>
T finished(T result, [[maybe_unused]] Sources... sources) {
  if constexpr (std::is_same_v<T, float>) {
    return canonical(flushed<Ftz>(result));
  } else {
    const double nan = quieted(first_nan(sources...));
    return std::isnan(result) ? nan : result;
  }
}

/// .ftz on a rounded result. The GPU rounds as if exponents had no lower limit, and then flushes, so it may flush
/// what the host rounded up to the smallest normal number. `doubled` is the same operation at twice the size.
inline float flushed_after_rounding(float result, float doubled) {
  const bool tiny = (std::fabs(result) <= kSmallestNormal) & (std::fabs(doubled) < 2 * kSmallestNormal);
  return as_float(bits_of(result) & (tiny ? 0x8000'0000U : ~0U));
}

/// .sat: NaN and -0 become +0.
template <class T>
T saturated(T value) {
  const T positive = value > 0 ? value : 0;
  return positive < 1 ? positive : 1;
}

/// Rounds to a whole number without calling the C library. A NaN stays some NaN.
template <Rounding Mode, class T>
T rounded_to_whole(T value) {
  constexpr T kNoFraction = 1 / std::numeric_limits<T>::epsilon();
  const T size = std::fabs(value);
  const T shifted = (size + kNoFraction) - kNoFraction;
  T whole = size < kNoFraction ? shifted : size;
  if constexpr (Mode == Rounding::kTowardZero) whole -= whole > size ? T{1} : T{0};
  whole = std::copysign(whole, value);
  if constexpr (Mode == Rounding::kDown) whole -= whole > value ? T{1} : T{0};
  if constexpr (Mode == Rounding::kUp) whole += whole < value ? T{1} : T{0};
  return std::copysign(whole, value);
}

/// Calls `visit(T{}, ftz)` for .f32, .ftz.f32 or .f64, with `ftz` as a compile-time constant.
template <class Visit>
void with_float_type(Decoder& decoder, ptx::Type type, Visit visit) {
  if (type == ptx::Type::kF64) return visit(double{}, std::false_type{});
  if (type != ptx::Type::kF32) decoder.unsupported();
  if (decoder.take("ftz")) return visit(float{}, std::true_type{});
  visit(float{}, std::false_type{});
}

/// Host code keeps subnormal numbers.
constexpr Operation unless(bool flushes, Operation operation) { return flushes ? Operation::kNone : operation; }

template <class T>
inline constexpr Work kFloatWork = sizeof(T) == 8 ? Work::kFp64 : Work::kFp32;

}  // namespace warpwhy::sim::arithmetic
