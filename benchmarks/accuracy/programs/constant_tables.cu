// Tables in constant memory that are read at an index which all lanes share, as the weights of a filter are.
#include "buffers.cuh"

constexpr int kSms = 132;

__constant__ float table[4096] = {1};

// The blocks start `spread` words apart. ptxas keeps this index for each lane, and so reads through the larger cache.
__global__ void cycle_through(float* out, unsigned words, unsigned stride, unsigned spread, int steps) {
  float sum = threadIdx.x;
  unsigned at = blockIdx.x * spread % words;
  for (int s = 0; s < steps; ++s) {
    sum = sum * sum + table[at];
    at = at + stride < words ? at + stride : 0;
  }
  out[thread_index()] = sum;
}

// With a `kTaps` or a `kPitch` of 0, the compiler does not know it.
template <int kTaps, int kPitch>
__global__ void convolve(const float* in, float* out, int side, int taps, int pitch) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int v = 0; v < (kTaps > 0 ? kTaps : taps); ++v) {
    for (int u = 0; u < (kTaps > 0 ? kTaps : taps); ++u)
      sum += in[min(y + v, side - 1) * side + min(x + u, side - 1)] * table[v * (kPitch > 0 ? kPitch : pitch) + u];
  }
  out[y * side + x] = sum;
}

// Each thread measures its distance to every point of the table.
__global__ void visit_points(float* out, int points) {
  float sum = 0;
  for (int k = 0; k < points; ++k) {
    const float dx = table[3 * k] - threadIdx.x, dy = table[3 * k + 1] - blockIdx.x;
    sum += table[3 * k + 2] * rsqrtf(dx * dx + dy * dy + 1);
  }
  out[thread_index()] = sum;
}

__global__ void evaluate_polynomial(const float* in, float* out, int degree) {
  const float x = in[thread_index()];
  float sum = 0;
  for (int k = 0; k < degree; ++k) sum = sum * x + table[k];
  out[thread_index()] = sum;
}

__global__ void filter_row(const float* in, float* out, int taps) {
  float sum = 0;
  for (int k = 0; k < taps; ++k) sum += in[thread_index() + k] * table[k];
  out[thread_index()] = sum;
}

template <int kTaps>
void run_filters(const float* in, float* out) {
  const int side = kTaps < 7 ? 2048 : 1024;
  for (const dim3 block : {dim3(32, 4), dim3(32, 32)}) {
    const dim3 grid(side / block.x, side / block.y);
    convolve<kTaps, kTaps><<<grid, block>>>(in, out, side, kTaps, kTaps);
    convolve<kTaps, 0><<<grid, block>>>(in, out, side, kTaps, kTaps);
    convolve<0, 0><<<grid, block>>>(in, out, side, kTaps, kTaps);
  }
}

int main() {
  const float* in = random_buffer<float>(5 << 20);
  float* out = zeroed_buffer<float>(4 << 20);
  for (const unsigned lines : {1, 2, 3, 4, 6, 8, 16}) {
    cycle_through<<<kSms, 32>>>(out, 16 * lines, 16, 0, 1024);
    cycle_through<<<kSms, 1024>>>(out, 16 * lines, 16, 0, 512);
    for (const int blocks : {2, 8}) cycle_through<<<blocks * kSms, 128>>>(out, 16 * lines, 1, 17, 512);
  }
  for (const unsigned stride : {1, 2, 4, 8}) cycle_through<<<kSms, 32>>>(out, 256, stride, 0, 1024);
  run_filters<3>(in, out);
  run_filters<5>(in, out);
  run_filters<7>(in, out);
  run_filters<11>(in, out);
  run_filters<15>(in, out);
  for (const int count : {8, 32, 128, 1024}) {
    for (const int threads : {128, 1024}) {
      const int blocks = std::min(4 << 20, (128 << 20) / count) / threads;
      visit_points<<<blocks / 2, threads>>>(out, count);
      evaluate_polynomial<<<blocks, threads>>>(in, out, count);
      filter_row<<<blocks / 2, threads>>>(in, out, count);
    }
  }
  return finish();
}
