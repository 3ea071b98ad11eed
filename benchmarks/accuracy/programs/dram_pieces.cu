// Traffic that reaches DRAM in small pieces, or in an awkward mixture of reads and writes.
#include "buffers.cuh"

constexpr int kPitch = 256, kRows = 24576, kSide = 1280;

// The grid goes down one narrow column after another.
__global__ void read_columns(const float4* in, float4* out, int lanes) {
  const float4 value = in[thread_index() / lanes * kPitch + blockIdx.y * lanes + thread_index() % lanes];
  if (value.x + value.y + value.z + value.w == 1) *out = value;
}

// ptxas issues all the loads of an unrolled trip before it waits for any.
template <int kUnrolled, bool kHasFactor>
__global__ void walk_rows(const float* in, const float* factors, float* out, int length) {
  const int first = thread_index() * length;
  float sum = 0;
#pragma unroll kUnrolled
  for (int at = first; at < first + length; ++at) sum += kHasFactor ? in[at] * factors[at] : in[at];
  out[thread_index()] = sum;
}

__global__ void fan_out(const float4* in, float4* out, int copies) {
  const float4 value = in[thread_index()];
  for (int copy = 0; copy < copies; ++copy) out[copy * gridDim.x * blockDim.x + thread_index()] = value;
}

// As the streaming step of a lattice Boltzmann solver does.
__global__ void push_to_neighbours(const double* __restrict__ in, double* __restrict__ out) {
  const int cell = (blockIdx.y * blockDim.y + threadIdx.y) * kSide + thread_index();
  for (int k = 0; k < 9; ++k) out[k * kSide * kSide + cell + k / 3 * kSide + k % 3] = in[k * kSide * kSide + cell];
}

int main() {
  constexpr int kMi = 1 << 20;
  float4 *in = zeroed_buffer<float4>(12 * kMi), *out = zeroed_buffer<float4>(12 * kMi);
  for (const int lanes : {2, 4, 8, 64})
    read_columns<<<dim3(kRows * lanes / 256, kPitch / lanes), 256>>>(in, out, lanes);
  for (const int length : {16, 27, 40, 100}) {
    const int blocks = 20 * kMi / length / 256;
    walk_rows<1, false><<<blocks, 256>>>(&in->x, nullptr, &out->x, length);
    walk_rows<4, false><<<blocks, 256>>>(&in->x, nullptr, &out->x, length);
    walk_rows<8, true><<<blocks, 256>>>(&in->x, &in[6 * kMi].x, &out->x, length);
  }
  for (const int copies : {1, 4, 15}) fan_out<<<12 * kMi / (copies + 1) / 256, 256>>>(in, out, copies);
  for (const dim3 block : {dim3(128, 1), dim3(16, 8)}) {
    push_to_neighbours<<<dim3(kSide / block.x, kSide / block.y), block>>>(reinterpret_cast<double*>(in),
                                                                          reinterpret_cast<double*>(out));
  }
  return finish();
}
