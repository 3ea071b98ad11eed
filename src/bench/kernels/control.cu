// Launches, branches, barriers and atomics.
#include "bench/kernels/common.cuh"

namespace warpwhy::bench {
namespace {

__global__ void count_launch(Arguments arguments) {
  if (arguments.results != nullptr && blockIdx.x == gridDim.x - 1 && threadIdx.x == 0)
    atomicAdd(static_cast<uint32_t*>(arguments.results), 1);
}

template <bool kWithBarriers>
__global__ void count_steps(Arguments arguments) {
  const float one = arguments.one;
  float x = lane_index() & arguments.zero;
  const int64_t start = clock64();
#pragma unroll 1
  for (uint32_t round = 0; round < arguments.rounds; ++round) {
#pragma unroll
    for (int step = 0; step < kControlStepsPerRound; ++step) {
      x = times_plus_one(x, one);
      if (kWithBarriers) __syncthreads();
    }
  }
  leave_cycles_since(arguments, start);
  leave_result(arguments, x);
}

__global__ void leave_in_turn(Arguments arguments) {
  const float one = arguments.one;
  float x = lane_index() & arguments.zero;
  const int64_t start = clock64();
#pragma unroll 1
  for (uint32_t round = 0; round < arguments.rounds; ++round) {
#pragma unroll 1
    for (uint32_t trip = lane_index() & arguments.mask; trip < 32; ++trip) x = times_plus_one(x, one);
    __syncwarp();
  }
  leave_cycles_since(arguments, start);
  leave_result(arguments, x);
}

__global__ void match_lanes(Arguments arguments) {
  uint32_t matched = 0;
  const int64_t start = clock64();
#pragma unroll 1
  for (uint32_t round = 0; round < arguments.rounds; ++round)
    matched = __match_any_sync(~0U, (lane_index() & arguments.mask) | (matched & arguments.zero));
  leave_cycles_since(arguments, start);
  leave_result(arguments, matched);
}

/// Written as PTX, since the compiler would turn so small a switch into arithmetic.
__global__ void jump_through_table(Arguments arguments) {
  const float one = arguments.one;
  float x = lane_index() & arguments.zero;
#pragma unroll 1
  for (uint32_t round = 0; round < arguments.rounds; ++round) {
    asm volatile(R"({
      cases: .branchtargets first, second, third, fourth;
      brx.idx %2, cases;
      first: fma.rn.f32 %0, %0, %1, 1.0; bra done;
      second: fma.rn.f32 %0, %0, %1, 2.0; bra done;
      third: fma.rn.f32 %0, %0, %1, 3.0; bra done;
      fourth: fma.rn.f32 %0, %0, %1, 4.0;
      done:
    })"
                 : "+f"(x)
                 : "f"(one), "r"((lane_index() + (round & arguments.zero)) & arguments.mask));
  }
  leave_result(arguments, x);
}

__global__ void run_long_loop(Arguments arguments) {
  constexpr int kChains = 4;
  const float one = arguments.one;
  float x[kChains];
  for (int chain = 0; chain < kChains; ++chain) x[chain] = (lane_index() + chain) & arguments.zero;
  const int64_t start = clock64();
#pragma unroll 1
  for (uint32_t round = 0; round < arguments.rounds; ++round) {
#pragma unroll
    for (int step = 0; step < kLongLoopSteps; ++step) x[step % kChains] = times_plus_one(x[step % kChains], one);
  }
  __syncthreads();
  leave_cycles_since(arguments, start);
  leave_result(arguments, x[0] + x[1] + x[2] + x[3]);
}

/// A tree of branches. Each leaf has its own constant in its instructions, so that no two can be merged.
template <int kFirst, int kCount>
__device__ float take_path(const Arguments& arguments, uint32_t path) {
  if constexpr (kCount > 1) {
    constexpr int kHalf = kCount / 2;
    if (path < kFirst + kHalf) return take_path<kFirst, kHalf>(arguments, path);
    return take_path<kFirst + kHalf, kHalf>(arguments, path);
  } else {
    const float one = arguments.one;
    float x = path & arguments.zero;
#pragma unroll 1
    for (uint32_t round = 0; round < arguments.rounds; ++round) {
#pragma unroll
      for (int step = 0; step < kControlStepsPerRound; ++step) x = fmaf(x, one, kFirst + 1);
    }
    return x;
  }
}

__global__ void diverge(Arguments arguments) {
  leave_result(arguments, take_path<0, 32>(arguments, lane_index() & arguments.mask));
}

template <class Word>
__device__ void add_to_random_words(const Arguments& arguments, Word* words) {
  if (lane_index() % arguments.stride != 0) return;
  uint32_t state = (thread_index() + 1) * kWordFactor;
  state = (state ^ (state >> 15)) * kWordFactor;
#pragma unroll 4
  for (uint32_t round = 0; round < arguments.rounds; ++round) {
    state = state * 1664525 + 1013904223;
    atomicAdd(words + ((state >> 12) & arguments.mask), static_cast<Word>(arguments.one));
  }
}

template <class Word>
__global__ void add_in_global(Arguments arguments) {
  add_to_random_words(arguments, static_cast<Word*>(arguments.data));
}

template <class Word>
__global__ void add_in_shared(Arguments arguments) {
  __shared__ Word words[kSharedAtomicWords];
  for (int word = threadIdx.x; word < kSharedAtomicWords; word += blockDim.x) words[word] = 0;
  __syncthreads();
  add_to_random_words(arguments, words);
  __syncthreads();
  for (uint32_t word = threadIdx.x; word <= arguments.mask; word += blockDim.x) {
    atomicAdd(static_cast<Word*>(arguments.data) + word, words[word]);
  }
}

}  // namespace

Kernel empty_kernel() { return count_launch; }
Kernel loop_kernel() { return count_steps<false>; }
Kernel barrier_kernel() { return count_steps<true>; }
Kernel split_kernel() { return leave_in_turn; }
Kernel match_kernel() { return match_lanes; }
Kernel jump_table_kernel() { return jump_through_table; }
Kernel long_loop_kernel() { return run_long_loop; }
Kernel divergence_kernel() { return diverge; }

Kernel atomic_kernel(AtomicKind kind) {
  if (kind == AtomicKind::kShared) return add_in_shared<uint32_t>;
  if (kind == AtomicKind::kSharedFloat) return add_in_shared<float>;
  return kind == AtomicKind::kFloat ? add_in_global<float> : add_in_global<uint32_t>;
}

}  // namespace warpwhy::bench
