// Updates in place, where a store can reach a line while another part of it is still on its way from DRAM.
#include "buffers.cuh"

// Each block has a stretch of its own. A thread loads `kAtOnce` elements, and then stores them.
template <class T, int kAtOnce, bool kBypassesL1 = false>
__global__ void update_stretch(T* data, int trips) {
  T* own = data + blockIdx.x * blockDim.x * trips + threadIdx.x;
#pragma unroll 1
  for (int trip = 0; trip < trips; trip += kAtOnce, own += kAtOnce * blockDim.x) {
    T values[kAtOnce];
    for (int k = 0; k < kAtOnce; ++k) values[k] = kBypassesL1 ? __ldcg(own + k * blockDim.x) : own[k * blockDim.x];
    for (int k = 0; k < kAtOnce; ++k) own[k * blockDim.x] = values[k] + 1;
  }
}

// As a step of Gaussian elimination does.
__global__ void update_tile(float* data, const float* pivots, int pitch) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  data[y * pitch + x] -= pivots[x] * pivots[pitch + y];
}

constexpr int kMi = 1 << 20;

template <class T>
void update_stretches(void* memory, int offset) {
  T* data = static_cast<T*>(memory) + offset;
  for (const int block : {32, 64, 128, 512}) {
    update_stretch<T, 1><<<8 * kMi / block / 8, block>>>(data, 8);
    update_stretch<T, 4><<<8 * kMi / block / 8, block>>>(data, 8);
  }
  for (const int trips : {1, 2, 32}) update_stretch<T, 1><<<8 * kMi / 512 / trips, 512>>>(data, trips);
  update_stretch<T, 4><<<8 * kMi / 512 / 4, 512>>>(data, 4);
  update_stretch<T, 1, true><<<8 * kMi / 128 / 8, 128>>>(data, 8);
  update_stretch<T, 4, true><<<8 * kMi / 64 / 8, 64>>>(data, 8);
  update_stretch<T, 1><<<16, 1024>>>(data, 64);
  update_stretch<T, 4><<<16, 1024>>>(data, 64);
  update_stretch<T, 4><<<256, 64>>>(data, 64);
}

int main() {
  float* data = zeroed_buffer<float>(17 * kMi);
  const float* pivots = zeroed_buffer<float>(8192);
  update_stretches<unsigned char>(data, 0);
  update_stretches<short>(data, 0);
  for (const int offset : {0, 1, 8, 16}) update_stretches<float>(data, offset);
  for (const int pitch : {3072, 3080}) {
    for (const dim3 block : {dim3(8, 32), dim3(16, 16), dim3(32, 8), dim3(32, 32)})
      update_tile<<<dim3(3072 / block.x, 3072 / block.y), block>>>(data, pivots, pitch);
  }
  return finish();
}
