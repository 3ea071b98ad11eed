// Matrix products in float, from a thread for each element to the pipelined kernel in sgemm.cuh.
// -DWITH_LIBRARIES -lcublas adds cuBLAS as a baseline.
#include <cfloat>
#include <cmath>
#include <vector>

#include "../common/host.h"
#include "../common/ladder.cuh"
#include "sgemm.cuh"

#ifdef WITH_LIBRARIES
#include <cublas_v2.h>
#endif

constexpr int kTile = 16;

__global__ void product_plain(const float* a, const float* b, float* c, int m, int n, int k) {
  const int row = blockIdx.y * kTile + threadIdx.y, column = blockIdx.x * kTile + threadIdx.x;
  if (row >= m || column >= n) return;
  float sum = 0;
  for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[i * n + column];
  c[row * n + column] = sum;
}

__global__ void product_tiled(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ float left[kTile][kTile], right[kTile][kTile];
  const int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * kTile + ty, column = blockIdx.x * kTile + tx;
  float sum = 0;
  for (int phase = 0; phase < k; phase += kTile) {
    left[ty][tx] = row < m && phase + tx < k ? a[row * k + phase + tx] : 0;
    right[ty][tx] = phase + ty < k && column < n ? b[(phase + ty) * n + column] : 0;
    __syncthreads();
    for (int i = 0; i < kTile; ++i) sum += left[ty][i] * right[i][tx];
    __syncthreads();
  }
  if (row < m && column < n) c[row * n + column] = sum;
}

/// Each thread has kEach x kEach elements, so a value from shared memory is used kEach times.
template <int kEach>
__global__ void product_in_registers(const float* a, const float* b, float* c, int m, int n, int k) {
  __shared__ float left[kEach][kTile][kTile], right[kEach][kTile][kTile];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const auto row = [&](int y) -> int { return (blockIdx.y * kEach + y) * kTile + ty; };
  const auto column = [&](int x) -> int { return (blockIdx.x * kEach + x) * kTile + tx; };
  float sums[kEach][kEach] = {};
  for (int phase = 0; phase < k; phase += kTile) {
    for (int e = 0; e < kEach; ++e) {
      left[e][ty][tx] = row(e) < m && phase + tx < k ? a[row(e) * k + phase + tx] : 0;
      right[e][ty][tx] = phase + ty < k && column(e) < n ? b[(phase + ty) * n + column(e)] : 0;
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kTile; ++i) {
      for (int y = 0; y < kEach; ++y) {
        for (int x = 0; x < kEach; ++x) sums[y][x] += left[y][ty][i] * right[x][i][tx];
      }
    }
    __syncthreads();
  }
  for (int y = 0; y < kEach; ++y) {
    for (int x = 0; x < kEach; ++x) {
      if (row(y) < m && column(x) < n) c[row(y) * n + column(x)] = sums[y][x];
    }
  }
}

using Product = void (*)(const float* a, const float* b, float* c, int m, int n, int k);

template <Product kKernel, int kSide>
void launch_tiles(const float* a, const float* b, float* c, int m, int n, int k) {
  kKernel<<<dim3(divide_up(n, kSide), divide_up(m, kSide)), dim3(kTile, kTile)>>>(a, b, c, m, n, k);
}

#ifdef WITH_LIBRARIES
/// cuBLAS is column-major, so it is asked for the transposed product.
void multiply_with_cublas(const float* a, const float* b, float* c, int m, int n, int k) {
  static cublasHandle_t handle = nullptr;
  if (!handle && cublasCreate(&handle) != CUBLAS_STATUS_SUCCESS) fail("cuBLAS could not start");
  const float one = 1, zero = 0;
  const cublasStatus_t status = cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, n, a, k, &zero, c, n);
  if (status != CUBLAS_STATUS_SUCCESS) fail("cuBLAS: %s", cublasGetStatusString(status));
}
#endif

struct Version {
  const char* name;
  Product multiply;
};

const std::vector<Version> kVersions = {{"plain", launch_tiles<product_plain, kTile>},
                                        {"tiled", launch_tiles<product_tiled, kTile>},
                                        {"registers", launch_tiles<product_in_registers<4>, 4 * kTile>},
                                        {"pipelined", sgemm::multiply},
#ifdef WITH_LIBRARIES
                                        {"cublas", multiply_with_cublas}
#endif
};

std::vector<double> times_vector(const std::vector<float>& matrix, const std::vector<double>& vector) {
  std::vector<double> result(matrix.size() / vector.size());
  for (size_t row = 0; row < result.size(); ++row) {
    for (size_t i = 0; i < vector.size(); ++i) result[row] += matrix[row * vector.size() + i] * vector[i];
  }
  return result;
}

int main(int argc, char** argv) {
  Flags flags(argc, argv);
  constexpr int kLargest = 46000;  // The simple kernels index with an int.
  const int n = flags.integer("--size", 100, 1, kLargest, "columns of B and C");
  const int m = flags.integer("--rows", n, 1, kLargest, "rows of A and C");
  const int k = flags.integer("--depth", n, 1, kLargest, "columns of A, and rows of B");
  const auto versions = flags.versions(kVersions);
  Ladder ladder(flags, "GFLOP/s");
  flags.finish();

  const auto noise = [](size_t index) { return random_bits(index) % 65537 / 32768.0f - 1; };
  const auto a = tabulate<float>(size_t(m) * k, [&](size_t i) { return noise(2 * i); });
  const auto b = tabulate<float>(size_t(k) * n, [&](size_t i) { return noise(2 * i + 1); });
  // C w must equal A (B w). With weights from 1 to 2 every element of C counts, and the CPU has only n^2 work.
  const auto weights = tabulate<double>(n, [](size_t i) { return 1 + random_bits(~i) % 1024 / 1024.0; });
  const std::vector<double> expected = times_vector(a, times_vector(b, weights));
  const auto is_close = [&](double got, double wanted) {
    return std::fabs(got - wanted) <= 4 * FLT_EPSILON * k * std::sqrt(n);
  };

  DeviceArray<float> device_a(a), device_b(b), c(size_t(m) * n);
  const auto judge = [&] {
    const std::vector<double> got = times_vector(c.download(), weights);
    return against_cpu(std::equal(got.begin(), got.end(), expected.begin(), is_close));
  };
  for (const Version& version : versions) {
    const auto run = [&] { version.multiply(device_a.data(), device_b.data(), c.data(), m, n, k); };
    ladder.measure(
        version.name, 2.0 * m * n * k, [&] { c.poison(); }, run, judge);
  }
  return ladder.exit_status();
}
