// What L2 can take and give: stores and loads in several shapes, tables that all SMs share, and lines that all write.
#include "buffers.cuh"

// A warp's lanes lie in groups of `together`, and the groups `apart` elements from each other. It all fits in L2.
__device__ int place(int trip, int together, int apart, int mask) {
  const int index = trip * gridDim.x * blockDim.x + thread_index();
  return ((index >> (__ffs(together) - 1)) * apart + (index & (together - 1))) & mask;
}

template <class T>
__global__ void store_groups(T* out, int together, int apart, int mask) {
#pragma unroll 1
  for (int trip = 0; trip < 16; ++trip) out[place(trip, together, apart, mask)] = T{};
}

template <int kWords>
__global__ void fill_stack(float* out, int wanted) {
  double stack[kWords];
#pragma unroll
  for (int i = 0; i < kWords; ++i) stack[i] = threadIdx.x + i;
  if (stack[(wanted + blockIdx.x) % kWords] == -1) *out = 1;
}

// Each warp reads runs of `together` lanes from random places.
__global__ void gather(const float* table, float* out, unsigned words, int together) {
  float sum = 0;
#pragma unroll 4
  for (int trip = 0; trip < 16; ++trip)
    sum +=
        table[scramble(thread_index() / together * 16 + trip) % (words / together) * together + threadIdx.x % together];
  if (sum == -1) *out = sum;
}

// Every block loads and stores the same elements, `each` of them in each thread.
template <class T>
__global__ void rewrite(const T* in, T* out, int each, int work) {
  for (int trip = 0; trip < each; ++trip) {
    T value = in[trip * blockDim.x + threadIdx.x];
    for (int step = 0; step < work; ++step) value = value * value + 1;
    out[trip * blockDim.x + threadIdx.x] = value;
  }
}

template <class T>
void run_stores(void* out) {
  for (const int bytes : {4, 8, 16, 32, 64, 128}) {
    for (const int apart : {32, 64, 128, 512}) {
      if (bytes < sizeof(T) || apart < bytes || (apart == bytes && bytes < 128)) continue;
      store_groups<<<1056, 256>>>(static_cast<T*>(out), bytes / sizeof(T), apart / sizeof(T),
                                  (8 << 20) / sizeof(T) - 1);
    }
  }
}

int main() {
  constexpr unsigned kMi = 1 << 20;
  auto* table = zeroed_buffer<float>(32 * kMi);
  run_stores<float>(table);
  run_stores<float4>(table);
  for (const int block : {128, 1024}) {
    fill_stack<4><<<4 * kMi / block, block>>>(table, 0);
    fill_stack<8><<<2 * kMi / block, block>>>(table, 0);
    fill_stack<24><<<kMi / block, block>>>(table, 0);
  }
  for (const unsigned kib : {64, 192, 512, 4096, 16384, 24576, 32768, 49152, 65536, 131072}) {
    for (const int together : {1, 8, 32})
      gather<<<together == 1 ? 2112 : 8448, 256>>>(table, table, kib * 256, together);
  }
  for (const int block : {32, 128, 512}) {
    for (const int each : {1, 2, 8}) {
      for (const int work : {0, 40}) rewrite<<<4 * kMi / block / each, block>>>(table, table + kMi, each, work);
    }
    rewrite<<<kMi / block, block>>>(reinterpret_cast<double*>(table), reinterpret_cast<double*>(table + kMi), 2, 0);
  }
  return finish();
}
