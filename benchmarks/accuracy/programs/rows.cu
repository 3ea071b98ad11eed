// Threads that each work along a row of their own, few to an SM, and stores that come back to the same lines.
#include "buffers.cuh"

constexpr int kSms = 132, kMi = 1 << 20;

// Each load waits for the last, and hits in L1.
__global__ void chase_in_rows(const int* in, int* out, int pitch, int steps) {
  const int* row = in + thread_index() * pitch;
  int at = 0;
  for (int s = 0; s < steps; ++s) at = row[at];
  out[thread_index()] = at;
}

__global__ void chase_in_banks(int* out, int pitch, int steps) {
  __shared__ int cells[1024];
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) cells[i] = i;
  __syncthreads();
  int at = threadIdx.x * pitch;
  for (int s = 0; s < steps; ++s) at = cells[at];
  out[thread_index()] = at;
}

// A store may change what the next load reads, so they take turns. Only `mask` + 1 words of each row are used.
__global__ void copy_rows(const float* in, float* out, int in_pitch, int out_pitch, int mask, int steps) {
  for (int s = 0; s < steps; ++s)
    out[thread_index() * out_pitch + (s & mask)] = in[thread_index() * in_pitch + (s & mask)] + 1;
}

__global__ void fill_rows(float* out, int pitch, int steps) {
#pragma unroll 1
  for (int s = 0; s < steps; ++s) out[thread_index() * pitch + s % 256] = s;
}

// Each warp stores to `lines` whole lines in turn.
__global__ void store_again(float* out, const float* in, int lines, int steps, bool loads) {
  float* own = out + thread_index() / 32 * 32 * lines + threadIdx.x % 32;
#pragma unroll 2
  for (int s = 0; s < steps; ++s) own[(s & (lines - 1)) * 32] = loads ? in[s % 32] : s;
}

template <class T>
__global__ void raise_each(const T* in, T* out) {
  out[thread_index()] = in[thread_index()] + 1;
}

template <class T>
__global__ void add_to_each(T* out, int times) {
  for (int k = 0; k < times; ++k) atomicAdd(&out[thread_index()], T(k + 1));
}

int main() {
  float* in = zeroed_buffer<float>(48 * kMi);
  float* out = zeroed_buffer<float>(48 * kMi);
  auto* words = reinterpret_cast<int*>(out);
  for (const int threads : {32, 128}) {
    for (const int pitch : {8, 32, 33, 40, 128, 1000, 1024})
      chase_in_rows<<<kSms, threads>>>(reinterpret_cast<int*>(in), words, pitch, 1024);
  }
  for (const int pitch : {2, 8, 32}) chase_in_banks<<<kSms, 32>>>(words, pitch, 1024);
  for (const int threads : {32, 64, 256}) {
    for (const int pitch : {264, 384}) {
      copy_rows<<<kSms, threads>>>(in, out, pitch, pitch, 7, 256);
      copy_rows<<<kSms, threads>>>(in, out, pitch, pitch, 255, 256);
      copy_rows<<<kSms, threads>>>(in, out, 1, pitch, 7, 256);
      copy_rows<<<kSms, threads>>>(out, out, pitch, pitch, 255, 256);
      fill_rows<<<kSms, threads>>>(out, pitch, 512);
    }
  }
  for (const int blocks : {16, 66}) fill_rows<<<blocks, 256>>>(out, 264, 256);
  for (const int blocks : {16, 66, kSms}) store_again<<<blocks, 1024>>>(out, in, 16, 512, false);
  for (const bool loads : {false, true}) {
    for (const int lines : {1, 4, 16}) store_again<<<8 * kSms, 256>>>(out, in, lines, 256, loads);
    store_again<<<64 * kSms, 256>>>(out, in, 1, 32, loads);
  }
  for (float* target : {in, out}) {
    raise_each<<<48 * kMi / 256, 256>>>(in, target);
    raise_each<<<24 * kMi / 256, 256>>>(reinterpret_cast<double*>(in), reinterpret_cast<double*>(target));
  }
  for (const int times : {1, 4}) {
    add_to_each<<<16 * kMi / 256, 256>>>(words, times);
    add_to_each<<<16 * kMi / 256, 256>>>(out, times);
    add_to_each<<<8 * kMi / 256, 256>>>(reinterpret_cast<double*>(out), times);
    add_to_each<<<8 * kMi / 256, 256>>>(reinterpret_cast<unsigned long long*>(out), times);
  }
  return finish();
}
