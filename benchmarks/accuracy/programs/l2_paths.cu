// Launches that each show how L2 and DRAM serve one kind of traffic.
#include "buffers.cuh"

// With `out` the same as `in`, the arrays are updated in place.
template <class T, int kRead, int kWritten>
__global__ void stream(const T* in, T* out, int count) {
  T sum = 0;
  for (int k = 0; k < kRead; ++k) sum += in[size_t(k) * count + thread_index()];
  for (int k = 0; k < kWritten; ++k) out[size_t(k) * count + thread_index()] = sum;
  if (kWritten == 0 && sum == 1) *out = sum;
}

template <class T>
__global__ void stream_rows(const T* in, T* out, int width) {
#pragma unroll 1
  for (int x = threadIdx.x; x < width; x += blockDim.x) out[blockIdx.x * width + x] = in[blockIdx.x * width + x] + 1;
}

__global__ void stream_quads(const float4* in, float* out, int count) {
  for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x) out[i] = in[i].x + in[i].y + in[i].w;
}

__device__ int cell_index() {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  return ((blockIdx.z * blockDim.z + threadIdx.z) * gridDim.y * blockDim.y + y) * gridDim.x * blockDim.x + x;
}

__global__ void copy_tiles(const double* in, double* out) { out[cell_index()] = in[cell_index()]; }

__global__ void swap_tiles(double* first, double* second) {
  const double kept = first[cell_index()];
  first[cell_index()] = second[cell_index()];
  second[cell_index()] = kept;
}

template <class T>
__global__ void write_apart(T* out, int stride) {
  out[size_t(thread_index()) * stride] = threadIdx.x;
}

__global__ void read_apart(const float* in, float* out, int stride) {
  if (in[size_t(thread_index()) * stride] == 1) *out = 1;
}

__global__ void transpose(const float* in, float* out, int side, bool reads_columns) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[reads_columns ? y * side + x : x * side + y] = in[reads_columns ? x * side + y : y * side + x];
}

template <class T>
__global__ void write_one_region(T* out, unsigned mask, int steps) {
  for (int s = 0; s < steps; ++s) out[(thread_index() + s * 256) & mask] = T{};
}

__global__ void read_one_region(const float* in, float* out, unsigned mask, int steps) {
  float sum = 0;
  for (int s = 0; s < steps; ++s) sum += __ldcg(in + ((thread_index() + s * 256) & mask));
  if (sum == 1) *out = sum;
}

__global__ void chase_far(const int* in, int* out, size_t step, int steps) {
  size_t at = thread_index();
  for (int s = 0; s < steps; ++s) at += in[at] + step;
  out[thread_index()] = at;
}

// `together` neighbouring threads add to the same bin.
template <class T>
__global__ void add_to_bins(T* bins, unsigned count, unsigned together, bool scatter) {
  const unsigned i = thread_index() / together;
  atomicAdd(&bins[(scatter ? scramble(i) : i) % count], T(threadIdx.x % 3));
}

__global__ void add_by_swapping(int* bins, unsigned count, unsigned every) {
  if (threadIdx.x % every != 0) return;
  int* bin = &bins[thread_index() / every % count * 32];
  for (int seen = *bin, expected = ~seen; seen != expected;) seen = atomicCAS(bin, expected = seen, seen + 1);
}

constexpr int kMi = 1 << 20, kSms = 132;

template <int kRead, int kWritten>
void run_streams(const float* in, float* out) {
  for (const int mib : {24, 64, 192}) {
    const int count = mib * kMi / 4 / (kRead + kWritten) / 256 * 256;
    stream<float, kRead, kWritten><<<count / 256, 256>>>(in, out, count);
  }
}

int main() {
  float* in = zeroed_buffer<float>(64 * kMi);
  float* out = zeroed_buffer<float>(64 * kMi);
  auto* words = reinterpret_cast<int*>(out);
  auto* doubles = reinterpret_cast<double*>(out);
  auto* more_doubles = reinterpret_cast<double*>(in);

  run_streams<4, 0>(in, out);
  run_streams<0, 4>(in, out);
  run_streams<2, 1>(in, out);
  run_streams<8, 1>(in, out);
  run_streams<1, 4>(in, out);
  run_streams<4, 4>(in, out);
  run_streams<4, 4>(out, out);
  run_streams<16, 16>(in, out);
  for (float* from : {in, out}) {
    stream_rows<<<16384, 128>>>(reinterpret_cast<char*>(from), reinterpret_cast<char*>(out), 1024);
    stream_rows<<<16384, 128>>>(reinterpret_cast<short*>(from), reinterpret_cast<short*>(out), 1024);
    stream_rows<<<16384, 128>>>(from, out, 1024);
  }
  for (const int mib : {32, 64, 128})
    stream_quads<<<16 * kSms, 256>>>(reinterpret_cast<float4*>(in), out, mib * kMi / 16);
  for (const dim3 block : {dim3(256), dim3(16, 16), dim3(16, 4, 4), dim3(4, 8, 8)}) {
    const dim3 grid(256 / block.x, 256 / block.y, 128 / block.z);
    copy_tiles<<<grid, block>>>(more_doubles, doubles);
    swap_tiles<<<grid, block>>>(more_doubles, doubles);
  }
  cudaMemset(in, 0, 256 * kMi);
  for (const int mib : {16, 40, 128}) {
    for (const int stride : {2, 8, 32}) write_apart<<<mib * kMi / 4 / stride / 256, 256>>>(out, stride);
  }
  for (const int stride : {8, 16, 32, 64, 256}) read_apart<<<64 * kMi / stride / 256, 256>>>(in, out, stride);
  for (const bool reads_columns : {true, false}) {
    for (const dim3 block : {dim3(256), dim3(32, 8), dim3(16, 16)})
      transpose<<<dim3(4096 / block.x, 4096 / block.y), block>>>(in, out, 4096, reads_columns);
  }
  for (const unsigned count : {32, 256, 1024, 4096, 65536}) {
    write_one_region<<<2048, 256>>>(out, count - 1, 8);
    read_one_region<<<2048, 256>>>(in, out, count - 1, 8);
  }
  for (const unsigned count : {256, 4096}) write_one_region<<<2048, 256>>>(reinterpret_cast<int4*>(out), count - 1, 4);
  for (const size_t step : {1024, 32768, kMi / 2}) chase_far<<<4, 32>>>(reinterpret_cast<int*>(in), words, step, 120);
  add_to_bins<<<65536, 256>>>(doubles, 16 * kMi, 1, false);
  add_to_bins<<<65536, 256>>>(out, 16 * kMi, 1, false);
  add_to_bins<<<8192, 256>>>(doubles, 1024, 1, false);
  for (const unsigned count : {64, 768, 3072, 12288}) add_to_bins<<<4096, 256>>>(words, count, 1, true);
  for (const unsigned together : {4, 32, 256}) add_to_bins<<<4096, 256>>>(out, kMi, together, false);
  add_to_bins<<<256, 256>>>(doubles, 1, 1, false);
  for (const int blocks : {16, 128, 1024}) add_by_swapping<<<blocks, 256>>>(words, 1, 256);
  add_by_swapping<<<4, 256>>>(words, 1, 1);
  for (const unsigned count : {256, 16384}) add_by_swapping<<<256, 256>>>(words, count, 1);
  return finish();
}
