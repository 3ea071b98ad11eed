// The modifiers that floating-point instructions share.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>

#include "sim/instructions/decoder.h"

namespace warpwhy::sim::arithmetic {

enum class Rounding : uint8_t { kNearestEven, kTowardZero, kDown, kUp, kNearestAway };

inline std::optional<Rounding> take_rounding(Decoder& decoder) {
  const auto choice = decoder.take_one_of({"rn", "rz", "rm", "rp"});
  return choice ? std::optional(static_cast<Rounding>(*choice)) : std::nullopt;
}

/// Carries a four-byte struct of options from the decoder to a scalar function, and back.
template <class Options>
uint32_t to_flags(Options options) {
  return std::bit_cast<uint32_t>(options);
}
template <class Options>
Options from_flags(Flags flags) {
  return std::bit_cast<Options>(flags.bits);
}

}  // namespace warpwhy::sim::arithmetic
