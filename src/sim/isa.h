// Makes handlers for several hosts from one body: for AVX-512, for AVX2, and a portable one. All give the same bits.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "sim/op.h"

#if defined(__x86_64__)
#include <immintrin.h>
#define WARPWHY_AVX2 gnu::target("avx2,fma,f16c,bmi,bmi2,lzcnt,popcnt")
#define WARPWHY_AVX512 gnu::target("avx512f,avx512vl,avx512bw,avx512dq,avx2,fma,f16c,bmi,bmi2,lzcnt,popcnt")
#endif

namespace warpwhy::sim {

/// A host that has one of these has those before it too.
enum class Vectors : uint8_t { kPortable, kAvx2, kAvx512 };

Vectors host_vectors();

/// Follows the body of an op that accesses memory. True if the warp is single-stepped, so that its handler must return.
bool finish_access(Warp& warp, Mask lanes);

/// The base of such a body.
struct AccessesMemory {};

/// Calls `visit(lane)` for each lane in `mask`, lowest first.
template <class Visit>
void for_each_lane(Mask mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(std::countr_zero(mask));
}

/// Takes the line from other cores ahead of a store. Between chiplets that takes as long as simulating several warps.
inline void prefetch_to_write(const void* place) {
#ifdef WARPWHY_AVX2
  asm volatile("prefetchw (%0)" : : "r"(place));
#else
  __builtin_prefetch(place, 1);
#endif
}

/// The few steps that a compiler does not vectorise well by itself.
struct Portable {
  static constexpr int kVectorLanes = 4;

  /// Row `r` of the four words at `to(r)` gets word `r` of each of the four rows at `from`.
  template <class From, class To>
  static void transpose_four(From from, To to) {
#ifdef WARPWHY_AVX2
    const auto load = [&](int row) { return _mm_loadu_ps(reinterpret_cast<const float*>(from(row))); };
    const auto store = [&](int row, __m128 words) { _mm_storeu_ps(reinterpret_cast<float*>(to(row)), words); };
    __m128 a = load(0), b = load(1), c = load(2), d = load(3);
    _MM_TRANSPOSE4_PS(a, b, c, d);
    store(0, a);
    store(1, b);
    store(2, c);
    store(3, d);
#else
    for (int row = 0; row < 4; ++row) {
      for (int word = 0; word < 4; ++word) std::memcpy(to(row) + 4 * word, from(word) + 4 * row, 4);
    }
#endif
  }

  /// Gathers the top bit of each of 32 lanes.
  static Mask top_bits(const uint32_t* lanes) {
    Mask mask = 0;
    for (int lane = 0; lane < kLanes; ++lane) mask |= (lanes[lane] >> 31) << lane;
    return mask;
  }
};

#ifdef WARPWHY_AVX2
struct Avx2 {
  static constexpr int kVectorLanes = 8;

  /// Whether each lane's value is `first` plus its offset.
  template <class Value, class Offset>
  [[WARPWHY_AVX2]] static bool none_astray(const Value* values, Value first, const Offset* offsets) {
    constexpr int kEach = 32 / sizeof(Value);
    __m256i differences{};
#pragma GCC unroll 8
    for (int at = 0; at < kLanes; at += kEach) {
      const __m256i own = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(values + at));
      const __m256i wanted = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(offsets + at));
      differences |= wanted ^ (sizeof(Value) == 4 ? _mm256_sub_epi32(own, _mm256_set1_epi32(first))
                                                  : _mm256_sub_epi64(own, _mm256_set1_epi64x(first)));
    }
    return _mm256_testz_si256(differences, differences) != 0;
  }

  [[WARPWHY_AVX2]] static Mask top_bits(const uint32_t* lanes) {
    const auto* groups = reinterpret_cast<const float*>(lanes);
    Mask mask = 0;
#pragma GCC unroll 4
    for (int first = 0; first < kLanes; first += 8) {
      mask |= static_cast<Mask>(_mm256_movemask_ps(_mm256_loadu_ps(groups + first))) << first;
    }
    return mask;
  }
};

struct Avx512 {
  static constexpr int kVectorLanes = 16;

  /// The lanes whose value is not `first` plus their offset.
  template <class Value, class Offset>
  [[WARPWHY_AVX512]] static Mask lanes_astray(const Value* values, Value first, const Offset* offsets) {
    constexpr int kEach = 64 / sizeof(Value);
    Mask lanes = 0;
#pragma GCC unroll 4
    for (int at = 0; at < kLanes; at += kEach) {
      const __m512i own = _mm512_loadu_si512(values + at), wanted = _mm512_loadu_si512(offsets + at);
      if constexpr (sizeof(Value) == 4) {
        lanes |= Mask{_mm512_cmpneq_epi32_mask(_mm512_sub_epi32(own, _mm512_set1_epi32(first)), wanted)} << at;
      } else {
        lanes |= Mask{_mm512_cmpneq_epi64_mask(_mm512_sub_epi64(own, _mm512_set1_epi64(first)), wanted)} << at;
      }
    }
    return lanes;
  }

  /// Sets 16 lanes from two groups of 8 words, or from two words that each fill a group.
  [[WARPWHY_AVX512]] static void join_groups(uint32_t* lanes, const std::byte* low, const std::byte* high) {
    _mm512_storeu_si512(lanes, _mm512_mask_broadcast_i32x8(_mm512_maskz_broadcast_i32x8(0xff, _mm256_loadu_epi32(low)),
                                                           0xff00, _mm256_loadu_epi32(high)));
  }
  [[WARPWHY_AVX512]] static void join_words(uint32_t* lanes, uint32_t low, uint32_t high) {
    _mm512_storeu_si512(
        lanes, _mm512_mask_set1_epi32(_mm512_set1_epi32(static_cast<int>(low)), 0xff00, static_cast<int>(high)));
  }
  [[WARPWHY_AVX512]] static Mask top_bits(const uint32_t* lanes) {
    return _mm512_kunpackw(_mm512_movepi32_mask(_mm512_loadu_si512(lanes + kLanes / 2)),
                           _mm512_movepi32_mask(_mm512_loadu_si512(lanes)));
  }
};

template <class Body>
[[WARPWHY_AVX2, gnu::flatten, gnu::noinline]] const Op* avx2_handler(const Op* op, std::byte* registers,
                                                                     std::byte* constants, Mask mask, Warp* warp) {
  Body::template run<Avx2>(Step{op, registers, constants, mask, warp});
  if (std::is_base_of_v<AccessesMemory, Body> && finish_access(*warp, mask)) return op;
  return op[1].run(op + 1, registers, constants, mask, warp);
}

/// The usual case has a function of its own, which calls nothing and so saves no registers.
template <class Body>
[[WARPWHY_AVX2, gnu::flatten]] const Op* avx2_shortcut(const Op* op, std::byte* registers, std::byte* constants,
                                                       Mask mask, Warp* warp) {
  if (!Body::template try_shortcut<Avx2>(Step{op, registers, constants, mask, warp})) [[unlikely]] {
    return avx2_handler<Body>(op, registers, constants, mask, warp);
  }
  return op[1].run(op + 1, registers, constants, mask, warp);
}

/// Only the usual cases are compiled a third time. A host stalls where it reads with one instruction what two have just
/// written, so all that are frequent must write their results 64 bytes at a time.
template <class Body>
[[WARPWHY_AVX512, gnu::flatten]] const Op* avx512_shortcut(const Op* op, std::byte* registers, std::byte* constants,
                                                           Mask mask, Warp* warp) {
  if (!Body::template try_shortcut<Avx512>(Step{op, registers, constants, mask, warp})) [[unlikely]] {
    return avx2_handler<Body>(op, registers, constants, mask, warp);
  }
  return op[1].run(op + 1, registers, constants, mask, warp);
}
#endif

#ifdef WARPWHY_AVX2
template <class Work>
[[WARPWHY_AVX2, gnu::flatten, gnu::noinline]] auto with_avx2(const Work& work) {
  return work(Avx2{});
}

template <class Work>
[[WARPWHY_AVX512, gnu::flatten, gnu::noinline]] auto with_avx512(const Work& work) {
  return work(Avx512{});
}
#endif

/// Calls `work(isa)`, compiled together with all that it calls for AVX2 if the host has that. For integer work outside
/// the handlers.
template <class Work>
auto with_host_vectors(const Work& work) {
#ifdef WARPWHY_AVX2
  static const bool kHasAvx2 = host_vectors() >= Vectors::kAvx2;
  if (kHasAvx2) return with_avx2(work);
#endif
  return work(Portable{});
}

/// The same for AVX-512 too, for the little that gains from it.
template <class Work>
auto with_widest_vectors(const Work& work) {
#ifdef WARPWHY_AVX2
  static const bool kHasAvx512 = host_vectors() == Vectors::kAvx512;
  if (kHasAvx512) return with_avx512(work);
#endif
  return with_host_vectors(work);
}

template <class Body>
const Op* portable_handler(const Op* op, std::byte* registers, std::byte* constants, Mask mask, Warp* warp) {
  Body::template run<Portable>(Step{op, registers, constants, mask, warp});
  if (std::is_base_of_v<AccessesMemory, Body> && finish_access(*warp, mask)) return op;
  return op[1].run(op + 1, registers, constants, mask, warp);
}

struct Handlers {
  Handler portable = nullptr, avx2 = nullptr, avx512 = avx2;

  Handler for_host(Vectors vectors) const {
    return vectors == Vectors::kAvx512 ? avx512 : vectors == Vectors::kAvx2 ? avx2 : portable;
  }
};

/// `Body::run<Isa>(Step)` does the work. Everything that it calls is inlined into the AVX2 handler, unless it is
/// marked noinline or defined elsewhere. If there is a `Body::try_shortcut<Isa>(Step)`, it is tried first.
template <class Body>
constexpr Handlers vector_handlers() {
#ifdef WARPWHY_AVX2
  if constexpr (requires(const Step& step) { Body::template try_shortcut<Avx2>(step); }) {
    return {&portable_handler<Body>, &avx2_shortcut<Body>, &avx512_shortcut<Body>};
  } else {
    return {&portable_handler<Body>, &avx2_handler<Body>};
  }
#else
  return {&portable_handler<Body>, &portable_handler<Body>};
#endif
}

/// For a body that gains nothing from AVX2.
template <class Body>
constexpr Handlers scalar_handlers() {
  return {&portable_handler<Body>, &portable_handler<Body>};
}

}  // namespace warpwhy::sim
