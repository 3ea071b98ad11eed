// Launches that each show how L1, the constant cache or the instruction cache serves one kind of access.
#include "buffers.cuh"

__constant__ float table[16384];

// Each thread writes a struct of `kFields` of T.
template <class T, int kFields>
__global__ void set_wide_fields(T* out, T value) {
  for (int field = 0; field < kFields; ++field) out[thread_index() * kFields + field] = value;
}

// The next address depends on the load, so the time is that of the chain. With `step` 0 all trips use one line.
__global__ void load_what_was_stored(int* data, const int* alias, int step, int lanes, int trips) {
  int at = blockIdx.x * 32 * trips + threadIdx.x;
  for (int trip = 0; trip < trips; ++trip) {
    if (threadIdx.x < lanes) data[at] = step;
    at += threadIdx.x < lanes ? alias[at] : step;
  }
  data[at] = step;
}

__global__ void raise_in_place(float* data, const float* terms, int trips) {
  for (int trip = 0; trip < trips; ++trip) data[thread_index()] += terms[trip % 32];
}

// Each thread sums a row of its own.
__global__ void walk_rows(const float* in, float* out, int pitch, int steps) {
  float sum = 0;
  for (int s = 0; s < steps; ++s) sum += in[size_t(thread_index()) * pitch + s];
  out[thread_index()] = sum;
}

// All threads read the same words, as the inner loop of an n-body kernel does.
__global__ void read_together(const float* in, float* out, int steps) {
  float sum = threadIdx.x;
#pragma unroll 1
  for (int s = 0; s < steps; ++s) sum = __sinf(sum) + in[s];
  out[thread_index()] = sum;
}

template <int kWords>
__global__ void sweep_stack(float* out, int used, int rounds) {
  float cells[kWords];
  for (int k = 0; k < used; ++k) cells[k] = k;
  for (int round = 0; round < rounds; ++round) {
    for (int k = 0; k < used; ++k) cells[k] = cells[k] * 0.5F + round;
  }
  out[thread_index()] = cells[threadIdx.x % used];
}

// With a `spread`, the index is not known to be the same in all lanes, so the load is an instruction of its own.
__global__ void sweep_constants(float* out, unsigned words, unsigned stride, unsigned spread, unsigned steps) {
  float sum = 0;
  const unsigned first = threadIdx.x / 32 * spread;
  for (unsigned s = 0; s < steps; ++s) sum += table[(first + s * stride) & (words - 1)];
  out[thread_index()] = sum;
}

__global__ void sweep_uniform_constants(float* out, unsigned words, unsigned stride, unsigned steps) {
  float sum = threadIdx.x;
  for (unsigned s = 0; s < steps; ++s) sum += table[(s * stride) & (words - 1)];
  out[thread_index()] = sum;
}

template <int kLines>
__global__ void constant_operands(float* out, int rounds) {
  float sum = threadIdx.x;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int k = 0; k < 256; ++k) sum = sum * sum + table[k % kLines * 16 + k / kLines];
  }
  out[thread_index()] = sum;
}

template <int kInstructions>
__global__ void long_loop(float* out, float factor, int rounds) {
  float sums[4] = {1, 2, 3, float(threadIdx.x)};
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int k = 0; k < kInstructions; ++k) sums[k % 4] = sums[k % 4] * factor + 1;
  }
  out[thread_index()] = sums[0] + sums[1] + sums[2] + sums[3];
}

// Lanes that are `apart` share an address, and the others are `stride` quads from each other.
template <int kAtOnce>
__global__ void chase_quads(int* out, int apart, int stride, int steps) {
  __shared__ int4 cells[1024];
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) cells[i] = {};
  __syncthreads();
  int at = threadIdx.x % 32 / apart * stride;
  for (int s = 0; s < steps; ++s) {
    int next = at;
    for (int k = 0; k < kAtOnce; ++k) next += cells[at + k * 128].x + cells[at + k * 128].y + cells[at + k * 128].w;
    at = next;
  }
  out[thread_index()] = at;
}

// The lanes of a warp take `ways` paths, each with its own loads.
__global__ void diverge_and_load(const int* in, int* out, int ways, int steps) {
  int at = thread_index();
  if (threadIdx.x % ways == 0) {
    for (int s = 0; s < steps; ++s) at += __ldcg(in + at) + 32;
  } else {
    for (int s = 0; s < steps; ++s) at = 64 + at - __ldcg(in + at);
  }
  out[thread_index()] = at;
}

constexpr int kMi = 1 << 20, kSms = 132;

template <class T, int... kSizes>
void write_wide_structs(float* out) {
  (set_wide_fields<T, kSizes><<<16 * kMi / sizeof(T) / kSizes / 256, 256>>>(reinterpret_cast<T*>(out), T{}), ...);
}

template <int... kSizes>
void run_long_loops(float* out) {
  for (const int threads : {128, 512}) (long_loop<kSizes><<<kSms, threads>>>(out, 0.5F, 49152 / kSizes), ...);
}

int main() {
  float* in = zeroed_buffer<float>(40 * kMi);
  float* out = zeroed_buffer<float>(8 * kMi);
  auto* words = reinterpret_cast<int*>(out);

  write_wide_structs<char, 3, 16>(out);
  write_wide_structs<float2, 2, 3, 4, 8>(out);
  write_wide_structs<float4, 2, 3, 4, 8>(out);
  for (const int lanes : {32, 1}) {
    for (const int step : {32, 0}) load_what_was_stored<<<kSms, 32>>>(words, words, step, lanes, 1024);
  }
  for (const int threads : {32, 1024}) raise_in_place<<<kSms, threads>>>(out, in, 512);
  for (const int threads : {32, 256, 1024}) {
    for (const int pitch : {256, 264}) walk_rows<<<kSms, threads>>>(in, out, pitch, 256);
  }
  for (const int pitch : {4096, 4104}) walk_rows<<<32, 256>>>(in, out, pitch, 512);
  for (const int blocks : {1, kSms, 4 * kSms}) read_together<<<blocks, 256>>>(in, out, 2048);
  for (const int used : {8, 32, 64, 128, 256}) sweep_stack<256><<<4 * kSms, 256>>>(out, used, 1024 / used);
  sweep_stack<256><<<32 * kSms, 256>>>(out, 32, 2);
  for (const int used : {128, 1024}) sweep_stack<1024><<<kSms, 128>>>(out, used, 4096 / used);
  for (const unsigned count : {256, 1024, 4096, 16384}) {
    for (const int threads : {32, 1024}) {
      for (const unsigned stride : {1, 16}) sweep_constants<<<kSms, threads>>>(out, count, stride, 0, 2048);
      sweep_uniform_constants<<<kSms, threads>>>(out, count, 16, 2048);
    }
    sweep_constants<<<kSms, 1024>>>(out, count, 1, 528, 2048);
  }
  for (const int threads : {32, 1024}) {
    constant_operands<16><<<kSms, threads>>>(out, 32);
    constant_operands<64><<<kSms, threads>>>(out, 32);
    constant_operands<256><<<kSms, threads>>>(out, 32);
  }
  constant_operands<64><<<32 * kSms, 256>>>(out, 1);
  run_long_loops<1024, 3072, 6144, 12288>(out);
  long_loop<3072><<<16 * kSms, 128>>>(out, 0.5F, 1);
  long_loop<12288><<<16 * kSms, 64>>>(out, 0.5F, 1);
  for (const int threads : {32, 512}) {
    for (const int stride : {1, 2}) chase_quads<1><<<kSms, threads>>>(words, 1, stride, 1024);
    chase_quads<1><<<kSms, threads>>>(words, 16, 2, 1024);
    chase_quads<4><<<kSms, threads>>>(words, 1, 2, 256);
  }
  for (const int ways : {1, 2}) diverge_and_load<<<kSms, 32>>>(reinterpret_cast<int*>(in), words, ways, 256);
  return finish();
}
