// Floating-point formats narrower than f32, held as their bits.
#pragma once

#include <algorithm>
#include <cstdint>

#include "sim/instructions/arithmetic/float_rules.h"

namespace warpwhy::sim::arithmetic {

enum class NarrowFormat : uint8_t { kF16, kBf16, kTf32, kE4m3, kE5m2 };

inline constexpr uint32_t kCanonicalNan16 = 0x7fff;
inline constexpr uint32_t kSignBit16 = 0x8000;

/// Rounds once. Every NaN becomes the format's canonical one. e4m3 has no infinity, so it needs `keep_finite`.
uint32_t narrow(double value, NarrowFormat format, Rounding rounding = Rounding::kNearestEven,
                bool keep_finite = false);
/// Exact. Bits above the format's own are ignored.
float widen(uint32_t bits, NarrowFormat format);

/// The two 16-bit formats again, for the default rounding, in a form that vectorises.
struct F16 {
  static constexpr uint32_t kExponentMask = 0x7c00;
  static constexpr uint32_t kRebias = uint32_t{127 - 15} << 23;

  static float widen(uint32_t bits) {
    const uint32_t size = bits & 0x7fff;
    const uint32_t subnormal = bits_of(static_cast<float>(static_cast<int32_t>(size)) * 0x1p-24F);
    const uint32_t normal = (size << 13) + (size >= kExponentMask ? 2 * kRebias : kRebias);
    return as_float((size < 0x400 ? subnormal : normal) | (bits & kSignBit16) << 16);
  }

  static uint32_t narrow(float value) {
    const uint32_t size = bits_of(value) & 0x7fff'ffff;
    // Beside 0.5, an f32's last bit is worth that of a subnormal f16.
    const uint32_t subnormal = bits_of(as_float(size) + 0.5F) - bits_of(0.5F);
    const uint32_t normal = std::min((size - kRebias + 0xfff + ((size >> 13) & 1)) >> 13, uint32_t{kExponentMask});
    const uint32_t bits = (size < bits_of(0x1p-14F) ? subnormal : normal) | ((bits_of(value) >> 16) & kSignBit16);
    return std::isnan(value) ? kCanonicalNan16 : bits;
  }
};

struct Bf16 {
  static constexpr uint32_t kExponentMask = 0x7f80;

  static float widen(uint32_t bits) { return as_float(bits << 16); }

  static uint32_t narrow(float value) {
    const uint32_t bits = bits_of(value);
    return std::isnan(value) ? kCanonicalNan16 : (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
  }
};

inline uint32_t flushed_f16(uint32_t bits) { return bits & ((bits & F16::kExponentMask) == 0 ? kSignBit16 : 0xffff); }

inline bool is_half(ptx::Type type) { return type >= ptx::Type::kF16 && type <= ptx::Type::kBf16x2; }
inline bool is_half_pair(ptx::Type type) { return type == ptx::Type::kF16x2 || type == ptx::Type::kBf16x2; }
inline bool is_bfloat(ptx::Type type) { return type == ptx::Type::kBf16 || type == ptx::Type::kBf16x2; }

}  // namespace warpwhy::sim::arithmetic
