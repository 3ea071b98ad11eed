// One warp uses each unit once, so that the counters can be worked out on paper.
#include <cuda_pipeline.h>
#include <mma.h>

namespace wmma = nvcuda::wmma;

__global__ void multiply(const half* in, float* out) {
  __shared__ alignas(32) half tile[256];
  __pipeline_memcpy_async(tile + 8 * threadIdx.x, in + 8 * threadIdx.x, 16);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> c;
  wmma::fill_fragment(c, 0);
  wmma::load_matrix_sync(a, tile, 16);
  wmma::load_matrix_sync(b, tile, 16);
  wmma::mma_sync(c, a, b, c);
  wmma::store_matrix_sync(out, c, 16, wmma::mem_row_major);
}

__global__ void fetch(cudaTextureObject_t texture, float* out) {
  out[threadIdx.x] = tex2D<float>(texture, threadIdx.x % 8, threadIdx.x / 8);
}

__global__ void overrun_heap() { static_cast<volatile int*>(malloc(8))[2] = 1; }

int main() {
  half* in = nullptr;
  float* out = nullptr;
  cudaMalloc(&in, 256 * sizeof(half));
  cudaMalloc(&out, 256 * sizeof(float));
  multiply<<<1, 32>>>(in, out);

  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  const cudaTextureDesc sampling{};
  cudaResourceDesc resource{cudaResourceTypeArray};
  cudaTextureObject_t texture = 0;
  cudaMallocArray(&resource.res.array.array, &format, 64, 64);
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  fetch<<<1, 32>>>(texture, out);

  overrun_heap<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
