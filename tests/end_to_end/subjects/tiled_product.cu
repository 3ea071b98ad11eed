// A 100x100 product in 16x16 tiles, whose bounds checks split some warps.
#include <vector>

constexpr int kOrder = 100, kTile = 16, kTiles = (kOrder + kTile - 1) / kTile;

__global__ void multiply(const float* a, const float* b, float* c, int n) {
  __shared__ float left[kTile][kTile], right[kTile][kTile];
  const int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * kTile + ty, column = blockIdx.x * kTile + tx;
  float sum = 0;
  for (int base = 0; base < n; base += kTile) {
    left[ty][tx] = row < n && base + tx < n ? a[row * n + base + tx] : 0;
    right[ty][tx] = base + ty < n && column < n ? b[(base + ty) * n + column] : 0;
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += left[ty][k] * right[k][tx];
    __syncthreads();
  }
  if (row < n && column < n) c[row * n + column] = sum;
}

int main() {
  std::vector<float> a(kOrder * kOrder), c(a.size());
  for (size_t i = 0; i < a.size(); ++i) a[i] = i % 13;
  const size_t bytes = a.size() * sizeof(float);
  float *device_a = nullptr, *device_c = nullptr;
  cudaMalloc(&device_a, bytes);
  cudaMalloc(&device_c, bytes);
  cudaMemcpy(device_a, a.data(), bytes, cudaMemcpyHostToDevice);
  multiply<<<dim3(kTiles, kTiles), dim3(kTile, kTile)>>>(device_a, device_a, device_c, kOrder);
  if (cudaMemcpy(c.data(), device_c, bytes, cudaMemcpyDeviceToHost) != cudaSuccess) return 1;

  for (int at = 0; at < kOrder * kOrder; ++at) {
    float expected = 0;
    for (int k = 0; k < kOrder; ++k) expected += a[at / kOrder * kOrder + k] * a[k * kOrder + at % kOrder];
    if (c[at] != expected) return 1;
  }
}
