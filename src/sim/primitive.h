// The common ops, by what they compute, so that sim/jit can make host code of them.
#pragma once

#include <cstdint>
#include <type_traits>

namespace warpwhy::sim {

/// Each must give the bits that its op's scalar function gives. Those that round have a Rounding in their flags.
enum class Operation : uint8_t {
  kNone,
  kConvert,  ///< From an integer to any type, or between floating-point types. A copy is one too.
  kAdd,
  kSubtract,
  kMultiply,  ///< The result's type may be wider than the sources'.
  kMultiplyHigh,
  kMultiplyAdd,
  kDivide,
  kSquareRoot,
  kNegate,
  kAbsolute,
  kSaturate,
  kMinimum,
  kMaximum,
  kAnd,
  kOr,
  kXor,
  kNot,
  kLookUp,  ///< The flags are a truth table.
  kShiftLeft,
  kShiftRight,
  kJoinWords,
  kTakeWord,  ///< The flags are its lowest bit.
  kCompare,   ///< The flags are a Relation.
  kSelect,
  kThreadIndex,  ///< The flags of these two are the axis.
  kBlockIndex,
  kLoadShared,  ///< These three move one word.
  kLoadGlobal,
  kStoreGlobal,
};

/// Those after kLessEqual are for floating point alone. "Greater" is "less" with the operands swapped.
enum class Relation : uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kEqualOrNan,
  kNotEqualOrNan,
  kLessOrNan,
  kLessEqualOrNan,
  kNumbers,
  kNan,
};

struct LaneType {
  template <class T>
  static constexpr LaneType of() {
    return {std::is_same_v<T, bool> ? uint8_t{0} : uint8_t{sizeof(T)}, std::is_signed_v<T>,
            std::is_floating_point_v<T>};
  }

  uint8_t bytes = 0;  ///< None for a predicate.
  bool is_signed = false, is_float = false;

  bool is_wide() const { return bytes == 8; }
};

struct Primitive {
  Operation operation = Operation::kNone;
  LaneType result, source;  ///< The first source.
};

/// There is none for types of less than 32 bits.
template <class Result, class Source, class... Others>
constexpr Primitive primitive_of(Operation operation, Result (* /*function*/)(Source, Others...)) {
  if ((sizeof(Result) < 4 && !std::is_same_v<Result, bool>) || sizeof(Source) < 4) return {};
  return {operation, LaneType::of<Result>(), LaneType::of<Source>()};
}

}  // namespace warpwhy::sim
