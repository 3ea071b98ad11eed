#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace warpwhy::ptx {

// clang-format off
enum class Type : uint8_t {
  kPred,
  kB8, kB16, kB32, kB64, kB128,
  kU8, kU16, kU32, kU64, kU16x2,
  kS8, kS16, kS32, kS64, kS16x2,
  kF16, kF16x2, kBf16, kBf16x2, kTf32, kF32, kF64,
};
// clang-format on

/// From a name without its dot: "f32".
std::optional<Type> parse_type(std::string_view name);
int size_of(Type type);

inline bool is_signed(Type type) { return type >= Type::kS8 && type <= Type::kS16x2; }
inline bool is_float(Type type) { return type >= Type::kF16; }

}  // namespace warpwhy::ptx
