// One kernel whose waste its argument decides, and one whose waste is accepted. Without an argument it does nothing.
#include <cstdio>
#include <cstdlib>

__global__ void gather(const float* in, float* out, int stride) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  out[at] = in[at * stride];
}

__global__ void mark_rows(float* out) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  // warpwhy: allow uncoalesced-access, because the rows' layout is given
  out[at * 8] = 1;
}

int main(int argc, char** argv) {
  if (argc < 2) return 0;
  constexpr int kCount = 1 << 20;
  float *in, *out;
  cudaMalloc(&in, 8 * kCount * sizeof(float));
  cudaMalloc(&out, 8 * kCount * sizeof(float));
  gather<<<kCount / 256, 256>>>(in, out, std::atoi(argv[1]));
  mark_rows<<<kCount / 256, 256>>>(out);
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
