// Texture fetches at an index and at coordinates, of narrow and wide texels, which hit or stream from DRAM.
#include "buffers.cuh"

constexpr int kSide = 2048;

__device__ float sum_of(float texel) { return texel; }
__device__ float sum_of(float2 texel) { return texel.x + texel.y; }
__device__ float sum_of(float4 texel) { return texel.x + texel.y + texel.z + texel.w; }

template <class T, int kTaps>
__global__ void filter_by_index(cudaTextureObject_t texture, float* out) {
  float sum = 0;
#pragma unroll
  for (int tap = 0; tap < kTaps; ++tap) sum += sum_of(tex1Dfetch<T>(texture, thread_index() + tap));
  out[thread_index()] = sum;
}

template <class T, int kTaps>
__global__ void filter_by_coordinates(cudaTextureObject_t texture, float* out) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
#pragma unroll
  for (int tap = 0; tap < kTaps; ++tap) sum += sum_of(tex2D<T>(texture, x + tap % 4 + 0.25F, y + tap / 4 + 0.25F));
  out[y * kSide + x] = sum;
}

cudaTextureObject_t texture_of(const cudaResourceDesc& resource, cudaTextureFilterMode filter) {
  cudaTextureDesc description{};
  description.filterMode = filter;
  cudaTextureObject_t texture = 0;
  cudaCreateTextureObject(&texture, &resource, &description, nullptr);
  return texture;
}

template <class T>
void run(void* texels, float* out) {
  cudaResourceDesc row{cudaResourceTypeLinear}, image{cudaResourceTypePitch2D};
  row.res.linear = {texels, cudaCreateChannelDesc<T>(), kSide * kSide * sizeof(T)};
  image.res.pitch2D = {texels, cudaCreateChannelDesc<T>(), kSide, kSide, kSide * sizeof(T)};
  const cudaTextureObject_t indexed = texture_of(row, cudaFilterModePoint);
  filter_by_index<T, 1><<<kSide * kSide / 256, 256>>>(indexed, out);
  filter_by_index<T, 16><<<kSide * kSide / 1024, 256>>>(indexed, out);
  for (const cudaTextureFilterMode filter : {cudaFilterModePoint, cudaFilterModeLinear}) {
    const cudaTextureObject_t texture = texture_of(image, filter);
    filter_by_coordinates<T, 1><<<dim3(kSide / 16, kSide / 16), dim3(16, 16)>>>(texture, out);
    filter_by_coordinates<T, 16><<<dim3(kSide / 16, kSide / 64), dim3(16, 16)>>>(texture, out);
  }
}

int main() {
  float* texels = zeroed_buffer<float>(4 * kSide * kSide);
  float* out = zeroed_buffer<float>(kSide * kSide);
  run<float>(texels, out);
  run<float2>(texels, out);
  run<float4>(texels, out);
  return finish();
}
