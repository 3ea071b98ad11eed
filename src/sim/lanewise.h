// Turns a scalar function into the body of a handler that applies it to a warp's lanes.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "sim/isa.h"

namespace warpwhy::sim {

/// As a scalar function's last parameter, the value that was given when it was emitted.
struct Flags {
  uint32_t bits;
};

/// The bits of a lane that holds a T.
template <class T>
using LaneBits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

inline constexpr std::array<uint32_t, kLanes> kLaneBit = [] {
  std::array<uint32_t, kLanes> bits{};
  for (int lane = 0; lane < kLanes; ++lane) bits[lane] = uint32_t{1} << lane;
  return bits;
}();

/// All ones if `lane` is in `mask`, in a form that vectorises.
template <class Bits>
Bits lane_select(Mask mask, int lane) {
  return static_cast<Bits>(-static_cast<int32_t>((mask & kLaneBit[lane]) != 0));
}

/// The lanes for which `test(lane)` holds, in a form that vectorises.
template <class Test>
Mask lanes_where(Test test) {
  Mask lanes = 0;
  for (int lane = 0; lane < kLanes; ++lane) lanes |= kLaneBit[lane] & -static_cast<Mask>(test(lane));
  return lanes;
}

/// A narrow integer fills its lane as its sign says. Readers ignore the upper bits.
template <class T>
LaneBits<T> to_lane(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<LaneBits<T>>(value);
  } else if constexpr (std::is_same_v<T, bool>) {
    return -static_cast<uint32_t>(value);
  } else {
    return static_cast<LaneBits<T>>(value);
  }
}

/// Reads one source of a scalar function, lane by lane.
template <class T>
struct LaneReader {
  using Stored = std::conditional_t<std::is_floating_point_v<T>, T, LaneBits<T>>;
  LaneReader(const Step& step, int index) : lanes(step.in<Stored>(index)) {}
  T operator[](int lane) const { return static_cast<T>(lanes[lane]); }
  const Stored* lanes;
};

template <>
struct LaneReader<bool> {
  LaneReader(const Step& step, int index) : bits(*step.in<Mask>(index)) {}
  bool operator[](int lane) const { return (bits & kLaneBit[lane]) != 0; }
  Mask bits;
};

template <>
struct LaneReader<Flags> {
  LaneReader(const Step& step, int /*index*/) : flags{step.op->flags} {}
  Flags operator[](int /*lane*/) const { return flags; }
  Flags flags;
};

/// Sets the active lanes of the predicate in slot `index`.
inline void write_predicate(const Step& step, int index, Mask value) {
  Mask& predicate = *step.out<Mask>(index);
  predicate = (predicate & ~step.mask) | (value & step.mask);
}

inline bool may_write_all_lanes(const Step& step) { return (step.mask | step.op->scratch_lanes) == kAllLanes; }

/// These three set the register in slot `index` to `value(lane)`, which is called for all lanes and may read that
/// same lane of the register.
template <class Bits, class Value>
void write_all_lanes(const Step& step, int index, Value value) {
  Bits* lanes = step.out<Bits>(index);
#pragma GCC ivdep
#pragma GCC unroll 8
  for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = value(lane);
}

template <class Bits, class Value>
void blend_lanes(const Step& step, int index, Value value) {
  Bits* lanes = step.out<Bits>(index);
  const Mask mask = step.mask;
#pragma GCC ivdep
#pragma GCC unroll 4
  for (int lane = 0; lane < kLanes; ++lane) lanes[lane] ^= (lanes[lane] ^ value(lane)) & lane_select<Bits>(mask, lane);
}

/// Sets at least the active lanes.
template <class Bits, class Value>
void write_lanes(const Step& step, int index, Value value) {
  if (may_write_all_lanes(step)) [[likely]]
    return write_all_lanes<Bits>(step, index, value);
  blend_lanes<Bits>(step, index, value);
}

/// `slots[0] = Function(slots[1], ...)`. With `Vectorised`, the function runs on inactive lanes too.
template <auto Function, bool Vectorised>
struct Lanewise;

template <class Result, class... Sources, Result (*Function)(Sources...), bool Vectorised>
struct Lanewise<Function, Vectorised> {
  template <class Isa>
  static bool try_shortcut(const Step& step) requires(Vectorised || !std::is_same_v<Result, bool>) {
    if constexpr (std::is_same_v<Result, bool>) {
      run<Isa>(step);
    } else if (may_write_all_lanes(step)) [[likely]] {
      write_all_lanes<LaneBits<Result>>(step, 0, value_of_lane(step, std::index_sequence_for<Sources...>{}));
    } else if constexpr (Vectorised && Isa::kVectorLanes > 8) {
      run<Isa>(step);
    } else {
      return false;
    }
    return true;
  }

  template <class Isa>
  static void run(const Step& step) {
    const auto value = value_of_lane(step, std::index_sequence_for<Sources...>{});
    if constexpr (std::is_same_v<Result, bool> && Vectorised) {
      alignas(64) std::array<uint32_t, kLanes> lanes;
#pragma GCC unroll 4
      for (int lane = 0; lane < kLanes; ++lane) lanes[lane] = value(lane);
      write_predicate(step, 0, Isa::top_bits(lanes.data()));
    } else if constexpr (std::is_same_v<Result, bool>) {
      Mask bits = 0;
      for_each_lane(step.mask, [&](int lane) { bits |= value(lane) & kLaneBit[lane]; });
      write_predicate(step, 0, bits);
    } else if constexpr (Vectorised) {
      blend_lanes<LaneBits<Result>>(step, 0, value);
    } else {
      auto* lanes = step.out<LaneBits<Result>>(0);
      for_each_lane(step.mask, [&](int lane) { lanes[lane] = value(lane); });
    }
  }

 private:
  template <size_t... Index>
  static auto value_of_lane(const Step& step, std::index_sequence<Index...> /*indices*/) {
    return
        [... sources = LaneReader<Sources>(step, 1 + Index)](int lane) { return to_lane(Function(sources[lane]...)); };
  }
};

/// `slots[0] = Function(slots[1], ...)` on whole predicates, all lanes at once.
template <auto Function>
struct Maskwise;

template <class... Sources, Mask (*Function)(Sources...)>
struct Maskwise<Function> {
  template <class Isa>
  static void run(const Step& step) {
    [&]<size_t... Index>(std::index_sequence<Index...>) {
      write_predicate(step, 0, Function(*step.in<Sources>(1 + Index)...));
    }
    (std::index_sequence_for<Sources...>{});
  }
};

}  // namespace warpwhy::sim
