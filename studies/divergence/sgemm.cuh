// The top of the ladder: C = A B in float, row-major, for any m, n and k.
//
// A thread keeps 16 x 8 elements of C in registers, so 24 values from shared memory feed 128 multiply-adds. Both kinds
// of load are pipelined: the next slabs of A and B come from global memory while this pair is multiplied, and the next
// fragments come from shared memory while these are.
//
// The last tenth of the speed depends on the registers that ptxas chooses. They lie in two banks, and a multiply-add
// only issues at full rate if it reuses one operand of the one before, and its other two are in different banks. Small
// edits change that choice, so measure after each.
#pragma once

#include <cstdint>

#include "../common/device.cuh"

namespace sgemm {

// A block is 2 x 2 warps, and computes a tile of C of kRows x kColumns. kRows is 128, or 64 if that fills the GPU
// better.
constexpr int kThreads = 128, kColumns = 128, kThreadColumns = 8;
template <int kRows>
constexpr int kThreadRows = kRows / 8;
// The depth of a slab. Turing's shared memory would hold only one block with deep ones.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
constexpr int kDepth = 8;
#else
constexpr int kDepth = 16;
#endif
// A warp's lanes form a grid of 4 x 8. Each owns pieces of 4 x 4, interleaved with the other lanes', so that the
// warp's 16-byte loads from shared memory are contiguous.
constexpr int kLaneRows = 4, kLaneColumns = 8;

/// A is transposed, so that a thread's rows are neighbours. Its padding spreads the stores over more banks.
template <int kRows>
struct alignas(16) Slabs {
  static constexpr int kPitchOfA = kRows + 4;
  float a[kDepth][kPitchOfA];
  float b[kDepth][kColumns];
};

/// Four floats, of which those from `count` on are beyond the matrix and read as zero.
__device__ inline float4 load_some(const float* from, int count) {
  return {count > 0 ? from[0] : 0, count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, count > 3 ? from[3] : 0};
}

/// A thread's share of the next slabs, on its way from global to shared memory. Where a tile overhangs C it repeats the
/// last row or columns, which needs no test in the loop; those results are never stored.
template <int kRows, bool kAligned>
class Courier {
 public:
  __device__ Courier(const float* a, const float* b, int top, int left, int m, int n, int k) : n_(n), depth_left_(k) {
#pragma unroll
    for (int i = 0; i < kLoadsOfA; ++i) a_[i] = a + size_t(min(top + a_row(i), m - 1)) * k + a_column();
    const int column = min(left + b_column(), (n - 1) / 4 * 4);
    b_ = b + size_t(b_row(0)) * n + column;
    columns_left_ = n - column;
  }

  __device__ void fetch() {
#pragma unroll
    for (int i = 0; i < kLoadsOfA; ++i) {
      from_a_[i] = load(a_[i], depth_left_ - a_column());
      a_[i] += kDepth;
    }
#pragma unroll
    for (int i = 0; i < kLoadsOfB; ++i) {
      from_b_[i] = load(b_, b_row(i) < depth_left_ ? columns_left_ : 0);
      b_ += size_t(kDepth / kLoadsOfB) * n_;
    }
    depth_left_ -= kDepth;
  }

  __device__ void deliver(Slabs<kRows>& slabs) const {
#pragma unroll
    for (int i = 0; i < kLoadsOfA; ++i) {
      slabs.a[a_column()][a_row(i)] = from_a_[i].x;
      slabs.a[a_column() + 1][a_row(i)] = from_a_[i].y;
      slabs.a[a_column() + 2][a_row(i)] = from_a_[i].z;
      slabs.a[a_column() + 3][a_row(i)] = from_a_[i].w;
    }
#pragma unroll
    for (int i = 0; i < kLoadsOfB; ++i) *reinterpret_cast<float4*>(&slabs.b[b_row(i)][b_column()]) = from_b_[i];
  }

 private:
  static constexpr int kLoadsOfA = kRows * kDepth / 4 / kThreads, kLoadsOfB = kDepth * kColumns / 4 / kThreads;
  __device__ static int a_row(int i) { return threadIdx.x / (kDepth / 4) + i * (kRows / kLoadsOfA); }
  __device__ static int a_column() { return threadIdx.x % (kDepth / 4) * 4; }
  __device__ static int b_row(int i) { return threadIdx.x / (kColumns / 4) + i * (kDepth / kLoadsOfB); }
  __device__ static int b_column() { return threadIdx.x % (kColumns / 4) * 4; }
  __device__ static float4 load(const float* from, int count) {
    return kAligned ? *reinterpret_cast<const float4*>(from) : load_some(from, count);
  }

  const float *a_[kLoadsOfA], *b_;
  float4 from_a_[kLoadsOfA], from_b_[kLoadsOfB];
  int n_, depth_left_, columns_left_;
};

/// A thread's values of one column of A and one row of B.
template <int kRows>
struct Fragments {
  alignas(16) float a[kThreadRows<kRows>], b[kThreadColumns];

  __device__ void load(const float* from_a, const float* from_b) {
    const auto copy = [](float& to, const float& from) {
      reinterpret_cast<float4&>(to) = reinterpret_cast<const float4&>(from);
    };
#pragma unroll
    for (int i = 0; i < kThreadRows<kRows>; i += 4) copy(a[i], from_a[i * kLaneRows]);
#pragma unroll
    for (int j = 0; j < kThreadColumns; j += 4) copy(b[j], from_b[j * kLaneColumns]);
  }

  /// Goes down one column and up the next, so that each multiply-add reuses an operand of the one before.
  __device__ void add_product_to(float (&sums)[kThreadRows<kRows>][kThreadColumns]) const {
#pragma unroll
    for (int j = 0; j < kThreadColumns; ++j) {
#pragma unroll
      for (int step = 0; step < kThreadRows<kRows>; ++step) {
        const int i = j % 2 == 0 ? step : kThreadRows<kRows> - 1 - step;
        sums[i][j] += a[i] * b[j];
      }
    }
  }
};

template <int kRows, bool kAligned>
__device__ void store(const float (&sums)[kThreadRows<kRows>][kThreadColumns], float* c, int top, int left, int m,
                      int n) {
#pragma unroll
  for (int i = 0; i < kThreadRows<kRows>; ++i) {
#pragma unroll
    for (int j = 0; j < kThreadColumns; j += kAligned ? 4 : 1) {
      const int y = top + i / 4 * 4 * kLaneRows + i % 4, x = left + j / 4 * 4 * kLaneColumns + j % 4;
      if (y >= m || x >= n) continue;
      float* const to = c + size_t(y) * n + x;
      if constexpr (kAligned) {
        // A 16-byte store needs four registers in a row, which would fix the sums' banks. Adding zero copies them.
        *reinterpret_cast<float4*>(to) = {sums[i][j] + 0, sums[i][j + 1] + 0, sums[i][j + 2] + 0, sums[i][j + 3] + 0};
      } else {
        *to = sums[i][j];
      }
    }
  }
}

template <int kRows, bool kAligned>
__global__ void __launch_bounds__(kThreads, 2)
    product_pipelined(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int m, int n,
                      int k) {
  __shared__ Slabs<kRows> slabs[2];
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32, tiles_across = divide_up(n, kColumns);
  const int top = blockIdx.x / tiles_across * kRows, left = blockIdx.x % tiles_across * kColumns;
  const int row = warp / 2 * (kRows / 2) + lane / kLaneColumns * 4;
  const int column = warp % 2 * (kColumns / 2) + lane % kLaneColumns * 4;

  Courier<kRows, kAligned> courier(a, b, top, left, m, n, k);
  courier.fetch();
  courier.deliver(slabs[0]);
  __syncthreads();
  float sums[kThreadRows<kRows>][kThreadColumns] = {};
  constexpr int kPitchOfA = Slabs<kRows>::kPitchOfA;
  const float *from_a = &slabs[0].a[0][row], *from_b = &slabs[0].b[0][column];
  Fragments<kRows> even, odd;
  even.load(from_a, from_b);
  for (int done = 0, current = 0; done < k; done += kDepth) {
    if (done + kDepth < k) courier.fetch();
      // If this loop is unrolled, ptxas mixes the steps' multiply-adds, and fewer of them reuse an operand.
#pragma unroll 1
    for (int depth = 0; depth < kDepth - 2; depth += 2) {
      odd.load(from_a += kPitchOfA, from_b += kColumns);
      even.add_product_to(sums);
      even.load(from_a += kPitchOfA, from_b += kColumns);
      odd.add_product_to(sums);
    }
    odd.load(from_a + kPitchOfA, from_b + kColumns);
    even.add_product_to(sums);
    // One barrier is enough: all threads had read the other slabs before the last one.
    current ^= 1;
    courier.deliver(slabs[current]);
    __syncthreads();
    from_a = &slabs[current].a[0][row];
    from_b = &slabs[current].b[0][column];
    even.load(from_a, from_b);
    odd.add_product_to(sums);
  }
  store<kRows, kAligned>(sums, c, top + row, left + column, m, n);
}

inline int count_tiles(int m, int n, int rows) { return divide_up(m, rows) * divide_up(n, kColumns); }

/// Sizes and addresses that allow 16-byte accesses get them.
template <int kRows>
void launch(const float* a, const float* b, float* c, int m, int n, int k) {
  const bool aligned = k % kDepth == 0 && n % 4 == 0 && (uintptr_t(a) | uintptr_t(b) | uintptr_t(c)) % 16 == 0;
  const auto kernel = aligned ? product_pipelined<kRows, true> : product_pipelined<kRows, false>;
  kernel<<<count_tiles(m, n, kRows), kThreads>>>(a, b, c, m, n, k);
}

/// A is m x k and B is k x n, each at least 1.
inline void multiply(const float* a, const float* b, float* c, int m, int n, int k) {
  const int multiprocessors = device_attribute(cudaDevAttrMultiProcessorCount);
  const auto most_rows_on_one = [&](int rows) { return rows * divide_up(count_tiles(m, n, rows), multiprocessors); };
  // Short tiles share the work out more evenly, but load more for each multiply-add.
  const bool short_tiles = most_rows_on_one(64) < 0.9 * most_rows_on_one(128);
  (short_tiles ? launch<64> : launch<128>)(a, b, c, m, n, k);
}

}  // namespace sgemm
