// Accesses of 8 and 16 bytes that stay on the SM, where lanes share addresses or stay out.
#include "buffers.cuh"

constexpr int kTrips = 128, kInATrip = 8, kWords = 1200;

__constant__ uint4 table[64];

__device__ uint32_t folded(uint2 value) { return value.x ^ value.y; }
__device__ uint32_t folded(uint4 value) { return value.x ^ value.y ^ value.z ^ value.w; }

template <class T>
__device__ int place_of(int trip, int k) {
  return trip % 4 * 128 + k * 512 / static_cast<int>(sizeof(T));
}

template <class T>
__global__ void load_global(const T* in, uint32_t* out, int lanes_for_each, int lanes) {
  const int lane = threadIdx.x % 32;
  if (lane >= lanes) return;
  const T* own = in + lane / lanes_for_each;
  uint32_t sum = 0;
#pragma unroll 1
  for (int trip = 0; trip < kTrips; ++trip) {
    for (int k = 0; k < kInATrip; ++k) sum ^= folded(own[place_of<T>(trip, k)]);
  }
  if (sum != 0) *out = sum;
}

template <class T>
__global__ void store_shared(const T* in, uint32_t* out, int lanes_for_each, int lanes) {
  __shared__ T tile[kWords];
  const int lane = threadIdx.x % 32;
  if (lane >= lanes) return;
  T* own = tile + lane / lanes_for_each;
  const T value = *in;
#pragma unroll 1
  for (int trip = 0; trip < kTrips; ++trip) {
    for (int k = 0; k < kInATrip; ++k) own[place_of<T>(trip, k)] = value;
  }
  if (folded(tile[lanes_for_each / 32]) != 0) *out = 1;
}

__global__ void load_constant(uint32_t* out, int lanes_for_each) {
  const uint4* own = table + threadIdx.x % 32 / lanes_for_each;
  uint32_t sum = 0;
#pragma unroll 1
  for (int trip = 0; trip < kTrips / 4; ++trip) {
    for (int k = 0; k < kInATrip; ++k) sum ^= folded(own[trip % 4 + 4 * k]);
  }
  if (sum != 0) *out = sum;
}

template <class T>
void access_in_all_ways(uint32_t* out) {
  const T* in = zeroed_buffer<T>(kWords);
  for (const auto kernel : {load_global<T>, store_shared<T>}) {
    for (const int lanes_for_each : {1, 2, 32}) kernel<<<264, 512>>>(in, out, lanes_for_each, 32);
    kernel<<<264, 512>>>(in, out, 1, 1);
  }
}

int main() {
  uint32_t* out = zeroed_buffer<uint32_t>(1);
  access_in_all_ways<uint2>(out);
  access_in_all_ways<uint4>(out);
  for (const int lanes_for_each : {8, 32}) load_constant<<<264, 512>>>(out, lanes_for_each);
  return finish();
}
