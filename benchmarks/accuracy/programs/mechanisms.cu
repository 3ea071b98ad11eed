// Launches that each show one mechanism of the GPU. The timing model was built with these in view.
#include "buffers.cuh"

__constant__ float table[1024];

__global__ void nothing() {}

__global__ void read_one(const float* in, float* out) {
  if (in[thread_index()] < 0) *out = 1;
}

__global__ void write_strided(float* out, int stride) { out[size_t(thread_index()) * stride] = threadIdx.x; }

__global__ void read_rounds(const float4* in, float* out, int count, int rounds) {
  float sum = 0;
  for (int round = 0; round < rounds; ++round) {
    // Each round starts elsewhere, so that no SM finds its part in L1.
    const int shift = round * 256 * 37;
    for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x) sum += in[(i + shift) % count].x;
  }
  out[thread_index()] = sum;
}

__global__ void copy_all(const float4* in, float4* out, int count) {
  for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x) out[i] = in[i];
}

__global__ void l1_strided(const float* in, float* out, int stride, int steps) {
  float sum = 0;
  for (int s = 0; s < steps; ++s) sum += in[((threadIdx.x & 31) * stride + 32 * s) & 4095];
  out[thread_index()] = sum;
}

__global__ void random_loads(const float* in, float* out, unsigned mask, int steps) {
  float sum = 0;
  for (int s = 0; s < steps; ++s) sum += in[scramble(thread_index() * steps + s) & mask];
  out[thread_index()] = sum;
}

__global__ void random_stores(float* out, unsigned mask, int steps) {
  for (int s = 0; s < steps; ++s) out[scramble(thread_index() * steps + s) & mask] = s;
}

__global__ void strided_stores(float* out, int stride, unsigned mask, int steps) {
  for (int s = 0; s < steps; ++s) out[((thread_index() + s * 8192 * 5) * stride) & mask] = s;
}

template <class T>
__global__ void add_to(T* bins, int stride, unsigned mask, bool scatter) {
  const unsigned i = thread_index();
  atomicAdd(&bins[((scatter ? scramble(i) : i) & mask) * stride], T(i % 3));
}

__global__ void take_tickets(int* counter, int* out) {
  if (threadIdx.x % 32 == 0) out[thread_index() / 32] = atomicAdd(counter, 1);
}

template <class T>
__global__ void add_in_shared(T* out, unsigned mask, int steps) {
  __shared__ T bins[1024];
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) bins[i] = 0;
  __syncthreads();
  for (int s = 0; s < steps; ++s) atomicAdd(&bins[scramble(threadIdx.x + s * 256) & mask], T(s));
  __syncthreads();
  out[thread_index()] = bins[threadIdx.x];
}

__global__ void barriers(float* out, int steps) {
  __shared__ float cells[1024];
  float value = threadIdx.x;
  for (int s = 0; s < steps; ++s) {
    cells[threadIdx.x] = value;
    __syncthreads();
    value += cells[threadIdx.x ^ 33];
    __syncthreads();
  }
  out[thread_index()] = value;
}

__global__ void shuffles(float* out, int steps) {
  float value = threadIdx.x;
  for (int s = 0; s < steps; ++s) value += __shfl_xor_sync(~0U, value, s & 31);
  out[thread_index()] = value;
}

__global__ void constants(float* out, int spread, int steps) {
  float sum = 0;
  for (int s = 0; s < steps; ++s) sum += table[((threadIdx.x & spread) + s) & 255];
  out[thread_index()] = sum;
}

__global__ void __launch_bounds__(1024, 2) spills(const float* in, float* out, int steps) {
  float values[40];
  for (int k = 0; k < 40; ++k) values[k] = in[threadIdx.x + k];
  for (int s = 0; s < steps; ++s) {
    for (int k = 0; k < 40; ++k) values[k] = values[k] * 0.5F + values[(k + 7) % 40];
  }
  float sum = 0;
  for (const float value : values) sum += value;
  out[thread_index()] = sum;
}

template <class T>
__global__ void divisions(T* out, T value, int steps) {
  T sum = threadIdx.x + 1;
  for (int s = 0; s < steps; ++s) sum += value / (sum + 1);
  out[thread_index()] = sum;
}

__global__ void small_local_array(const int* in, int* out, int steps) {
  int counts[8] = {};
  for (int s = 0, at = in [thread_index()]; s < steps; ++s, at = at * 5 + 1) counts[(at >> 4) & 7] += s;
  out[thread_index()] = counts[threadIdx.x & 7];
}

__global__ void fenced_stores(float* out, int steps) {
  for (int s = 0; s < steps; ++s) {
    out[thread_index()] = s;
    __threadfence();
  }
}

int main() {
  constexpr int kMi = 1 << 20, kWave = 132 * 8;
  float* in = random_buffer<float>(32 * kMi);
  float* out = zeroed_buffer<float>(32 * kMi);
  int* numbers = random_buffer<int>(kMi);
  auto* words = reinterpret_cast<int*>(out);
  const auto* quads = reinterpret_cast<const float4*>(in);

  nothing<<<1, 32>>>();
  for (const int threads : {32, 256, 1024}) nothing<<<132 * 256, threads>>>();
  cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 << 10);
  for (const int threads : {32, 1024}) nothing<<<132 * 128, threads, 200 << 10>>>();
  for (const int blocks : {1, kWave, 16 * kMi / 256}) read_one<<<blocks, 256>>>(in, out);
  read_one<<<16 * kMi / 1024, 1024>>>(in, out);
  write_strided<<<32 * kMi / 256, 256>>>(out, 1);
  for (const int stride : {2, 32}) write_strided<<<32 * kMi / stride / 256, 256>>>(out, stride);
  read_rounds<<<kWave, 256>>>(quads, out, 8 * kMi, 1);
  for (const int mib : {8, 20, 28, 36, 48}) read_rounds<<<kWave, 256>>>(quads, out, mib * kMi / 16, 8);
  for (const int mib : {8, 128}) copy_all<<<kWave, 256>>>(quads, reinterpret_cast<float4*>(out), mib * kMi / 16);
  for (const int stride : {1, 2, 8, 9, 32, 33}) l1_strided<<<kWave, 256>>>(in, out, stride, 128);
  for (const unsigned count : {4096, kMi, 32 * kMi}) random_loads<<<kWave, 256>>>(in, out, count - 1, 16);
  for (const unsigned count : {kMi, 32 * kMi}) random_stores<<<kWave, 256>>>(out, count - 1, 8);
  for (const int stride : {1, 8, 32}) strided_stores<<<kWave, 256>>>(out, stride, 2 * kMi - 1, stride == 1 ? 64 : 16);
  add_to<<<512, 256>>>(out, 1, 0, false);
  add_to<<<2048, 256>>>(words, 1, 0, false);
  add_to<<<4096, 256>>>(words, 1, 31, false);
  add_to<<<1024, 256>>>(words, 1, 31, true);
  add_to<<<1024, 256>>>(words, 64, 31, true);
  add_to<<<4096, 256>>>(words, 1, 4095, true);
  add_to<<<16384, 256>>>(out, 1, kMi - 1, false);
  add_to<<<8192, 256>>>(out, 1, kMi - 1, true);
  take_tickets<<<4096, 256>>>(words, numbers);
  for (const unsigned mask : {1023, 3}) add_in_shared<<<kWave, 256>>>(words, mask, 64);
  for (const unsigned mask : {1023, 15}) add_in_shared<<<kWave, 256>>>(out, mask, 16);
  barriers<<<kWave, 256>>>(out, 128);
  for (const int threads : {64, 1024}) barriers<<<132, threads>>>(out, 512);
  shuffles<<<kWave, 256>>>(out, 256);
  shuffles<<<132, 32>>>(out, 2048);
  for (const int spread : {0, 7, 31}) constants<<<kWave, 256>>>(out, spread, spread == 0 ? 256 : 64);
  spills<<<264, 1024>>>(in, out, 16);
  divisions<<<kWave, 256>>>(out, 3.F, 128);
  divisions<<<kWave, 256>>>(reinterpret_cast<double*>(out), 3.0, 64);
  divisions<<<kWave, 256>>>(reinterpret_cast<long long*>(out), 1LL << 50, 32);
  small_local_array<<<kWave, 256>>>(numbers, words, 64);
  fenced_stores<<<132, 128>>>(out, 32);
  return finish();
}
