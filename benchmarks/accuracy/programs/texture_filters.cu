// Linear filters on texels of each width, in one to three dimensions.
#include "buffers.cuh"

constexpr int kSide = 512, kTaps = 32;

__device__ float sum_of(float texel) { return texel; }
__device__ float sum_of(float2 texel) { return texel.x + texel.y; }
__device__ float sum_of(float4 texel) { return texel.x + texel.y + texel.z + texel.w; }

template <class Value, int kDimensions>
__global__ void sample(cudaTextureObject_t texture, float* out, float offset) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
#pragma unroll 8
  for (int tap = 0; tap < kTaps; ++tap) {
    const float u = x + tap % 4 + offset, v = y + tap / 4 + offset;
    if constexpr (kDimensions == 1) sum += sum_of(tex1D<Value>(texture, u + tap));
    if constexpr (kDimensions == 2) sum += sum_of(tex2D<Value>(texture, u, v));
    if constexpr (kDimensions == 3) sum += sum_of(tex3D<Value>(texture, u, v, offset + 1));
  }
  out[y * kSide + x] = sum;
}

template <class Texel, class Value, int kDimensions>
void run(float* out) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<Texel>();
  cudaResourceDesc resource{cudaResourceTypeArray};
  cudaMalloc3DArray(&resource.res.array.array, &format,
                    make_cudaExtent(kSide, kDimensions > 1 ? kSide : 0, kDimensions > 2 ? 4 : 0));
  const auto launch = [&](cudaTextureFilterMode filter, float offset) {
    cudaTextureDesc description{};
    description.filterMode = filter;
    description.readMode = std::is_same_v<Texel, Value> ? cudaReadModeElementType : cudaReadModeNormalizedFloat;
    cudaTextureObject_t texture = 0;
    cudaCreateTextureObject(&texture, &resource, &description, nullptr);
    sample<Value, kDimensions><<<dim3(kSide / 16, kSide / 16), dim3(16, 16)>>>(texture, out, offset);
  };
  launch(cudaFilterModePoint, 0.25F);
  launch(cudaFilterModeLinear, 0.25F);
  launch(cudaFilterModeLinear, 0.5F);  // At the centres of the texels.
}

template <int kDimensions>
void run_formats(float* out) {
  run<unsigned char, float, kDimensions>(out);
  run<uchar4, float4, kDimensions>(out);
  run<ushort4, float4, kDimensions>(out);
  run<float, float, kDimensions>(out);
  run<float2, float2, kDimensions>(out);
  run<float4, float4, kDimensions>(out);
}

int main() {
  float* out = zeroed_buffer<float>(kSide * kSide);
  run_formats<1>(out);
  run_formats<2>(out);
  run_formats<3>(out);
  return finish();
}
