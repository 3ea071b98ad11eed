// Textures, surfaces, arrays and 3D copies, against what the card gave.
#define CUDA_ENABLE_DEPRECATED
#include <algorithm>

#include "recording.h"

constexpr int kFetches = 64;

enum Fetch {
  kLine,
  kPlane,
  kVolume,
  kLayeredLine,
  kLayeredPlane,
  kCube,
  kLayeredCube,
  kGather,
  kLevel,
  kGradient,
  kIndex
};

__device__ float4 fetch_one(cudaTextureObject_t texture, Fetch how, float4 at, int layer) {
  switch (how) {
    case kLine: return tex1D<float4>(texture, at.x);
    case kPlane: return tex2D<float4>(texture, at.x, at.y);
    case kVolume: return tex3D<float4>(texture, at.x, at.y, at.z);
    case kLayeredLine: return tex1DLayered<float4>(texture, at.x, layer);
    case kLayeredPlane: return tex2DLayered<float4>(texture, at.x, at.y, layer);
    case kCube: return texCubemap<float4>(texture, at.x, at.y, at.z);
    case kLayeredCube: return texCubemapLayered<float4>(texture, at.x, at.y, at.z, layer);
    case kGather:
      return layer % 2 == 0 ? tex2Dgather<float4>(texture, at.x, at.y, 0) : tex2Dgather<float4>(texture, at.x, at.y, 1);
    case kLevel: return tex2DLod<float4>(texture, at.x, at.y, 2 * at.z);
    case kGradient: return tex2DGrad<float4>(texture, at.x, at.y, {at.z / 4, 0}, {0, at.w / 4});
    default: return tex1Dfetch<float4>(texture, static_cast<int>(at.x));
  }
}

__global__ void fetch(cudaTextureObject_t texture, Fetch how, float4* values) {
  values[threadIdx.x] = fetch_one(texture, how, values[threadIdx.x], static_cast<int>(threadIdx.x % 5) - 1);
}

__global__ void ask_sizes(cudaTextureObject_t texture, cudaSurfaceObject_t surface, uint32_t* out) {
  asm("txq.width.b32 %0, [%1];" : "=r"(out[0]) : "l"(texture));
  asm("txq.height.b32 %0, [%1];" : "=r"(out[1]) : "l"(texture));
  asm("txq.depth.b32 %0, [%1];" : "=r"(out[2]) : "l"(texture));
  asm("suq.width.b32 %0, [%1];" : "=r"(out[3]) : "l"(surface));
  asm("suq.height.b32 %0, [%1];" : "=r"(out[4]) : "l"(surface));
  asm("suq.depth.b32 %0, [%1];" : "=r"(out[5]) : "l"(surface));
}

template <class T>
__device__ T read_surface(cudaSurfaceObject_t surface, Fetch how, int3 at, cudaSurfaceBoundaryMode mode) {
  const int x = at.x * static_cast<int>(sizeof(T));
  switch (how) {
    case kLine: return surf1Dread<T>(surface, x, mode);
    case kPlane: return surf2Dread<T>(surface, x, at.y, mode);
    case kVolume: return surf3Dread<T>(surface, x, at.y, at.z, mode);
    case kLayeredLine: return surf1DLayeredread<T>(surface, x, at.z, mode);
    default: return surf2DLayeredread<T>(surface, x, at.y, at.z, mode);
  }
}

__device__ int3 place_of_thread() {
  const int thread = static_cast<int>(threadIdx.x);
  return {thread % 11 - 1, thread % 7 - 1, thread % 5 - 1};
}

template <class T>
__global__ void read_surfaces(cudaSurfaceObject_t surface, Fetch how, T* out) {
  out[threadIdx.x] = read_surface<T>(surface, how, place_of_thread(), cudaBoundaryModeClamp);
  out[kFetches + threadIdx.x] = read_surface<T>(surface, how, place_of_thread(), cudaBoundaryModeZero);
}

__global__ void write_surface(cudaSurfaceObject_t surface) {
  const int3 at = place_of_thread();
  surf3Dwrite(make_uint4(threadIdx.x, 1, 2, 3), surface, at.x * 16, at.y, at.z, cudaBoundaryModeZero);
  __syncthreads();
  if (threadIdx.x == 0) surf3Dwrite(make_uint4(9, 8, 7, 6), surface, 160, -4, 1, cudaBoundaryModeClamp);
}

__global__ void write_outside(cudaSurfaceObject_t surface) { surf3Dwrite(make_uint4(0, 0, 0, 0), surface, 0, 99, 0); }

namespace {

constexpr cudaChannelFormatDesc kFloat4{32, 32, 32, 32, cudaChannelFormatKindFloat};
constexpr cudaChannelFormatDesc kFloat2{32, 32, 0, 0, cudaChannelFormatKindFloat};

struct Shape {
  const char* name;
  Fetch how;
  cudaExtent extent;
  unsigned flags;
};
constexpr Shape kShapes[] = {{"1D", kLine, {7, 0, 0}, 0},
                             {"2D", kPlane, {7, 5, 0}, 0},
                             {"3D", kVolume, {7, 5, 3}, 0},
                             {"layered 1D", kLayeredLine, {7, 0, 3}, cudaArrayLayered},
                             {"layered 2D", kLayeredPlane, {7, 5, 3}, cudaArrayLayered},
                             {"cube", kCube, {4, 4, 6}, cudaArrayCubemap},
                             {"layered cube", kLayeredCube, {4, 4, 12}, cudaArrayCubemap | cudaArrayLayered},
                             {"gather", kGather, {7, 5, 0}, cudaArrayTextureGather}};

Words random_texels(const cudaChannelFormatDesc& format, size_t words) {
  Words texels(words);
  for (uint32_t& word : texels) {
    word = format.f != cudaChannelFormatKindFloat ? random_word()
           : format.x == 32                       ? bits_of(random_between(-1, 1))
                                                  : random_word() & 0xbfff'bfff;
  }
  return texels;
}

/// A copy between all of an array and `host`.
cudaMemcpy3DParms whole_copy(cudaArray_t array, Words& host, cudaMemcpyKind kind) {
  cudaChannelFormatDesc format{};
  cudaMemcpy3DParms copy{};
  OK(cudaArrayGetInfo(&format, &copy.extent, nullptr, array));
  copy.extent = {copy.extent.width, std::max<size_t>(copy.extent.height, 1), std::max<size_t>(copy.extent.depth, 1)};
  const size_t pitch = copy.extent.width * (format.x + format.y + format.z + format.w) / 8;
  host = random_texels(format, pitch * copy.extent.height * copy.extent.depth / 4 + 1);
  (kind == cudaMemcpyHostToDevice ? copy.srcPtr : copy.dstPtr) =
      cudaPitchedPtr{host.data(), pitch, 0, copy.extent.height};
  (kind == cudaMemcpyHostToDevice ? copy.dstArray : copy.srcArray) = array;
  copy.kind = kind;
  return copy;
}

Words exchange_texels(cudaArray_t array, cudaMemcpyKind kind) {
  Words host;
  const cudaMemcpy3DParms copy = whole_copy(array, host, kind);
  OK(cudaMemcpy3D(&copy));
  return host;
}

cudaResourceDesc random_array(const Shape& shape, const cudaChannelFormatDesc& format, unsigned flags = 0) {
  cudaResourceDesc resource{cudaResourceTypeArray};
  OK(cudaMalloc3DArray(&resource.res.array.array, &format, shape.extent, shape.flags | flags));
  exchange_texels(resource.res.array.array, cudaMemcpyHostToDevice);
  return resource;
}

cudaTextureDesc sampling_with(int address_mode, int filter, int normalized) {
  cudaTextureDesc sampling{};
  for (cudaTextureAddressMode& mode : sampling.addressMode) mode = static_cast<cudaTextureAddressMode>(address_mode);
  sampling.filterMode = static_cast<cudaTextureFilterMode>(filter);
  sampling.normalizedCoords = normalized;
  for (int channel = 0; channel < 4; ++channel) sampling.borderColor[channel] = 0.25F * channel + 0.125F;
  return sampling;
}

Words fetch_at_random(const cudaResourceDesc& resource, const cudaTextureDesc& sampling, Fetch how) {
  const float reach = sampling.normalizedCoords != 0 ? 1 : 5;
  std::vector<float> places(4 * kFetches);
  for (float& place : places) place = random_between(-0.7F * reach, 1.8F * reach);
  for (int at = 0; at < 32; ++at) places[at] = std::round(places[at] * 4) / 4;
  cudaTextureObject_t texture = 0;
  OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  float* values = to_device(places);
  fetch<<<1, kFetches>>>(texture, how, reinterpret_cast<float4*>(values));
  OK(cudaDestroyTextureObject(texture));
  return words_at(values, places.size());
}

void check_shapes(Recording& card) {
  for (const Shape& shape : kShapes) {
    const cudaResourceDesc resource = random_array(shape, kFloat2);
    for (int choice = 0; choice < 16; ++choice) {
      const int mode = choice % 4, filter = choice / 4 % 2, normalized = choice / 8;
      card.check(shape.name + (" mode " + std::to_string(mode)) + (filter ? " linear" : " point") +
                     (normalized ? " normalized" : ""),
                 fetch_at_random(resource, sampling_with(mode, filter, normalized), shape.how));
    }
    OK(cudaFreeArray(resource.res.array.array));
  }
}

void check_formats(Recording& card) {
  for (const auto kind : {cudaChannelFormatKindSigned, cudaChannelFormatKindUnsigned, cudaChannelFormatKindFloat}) {
    for (const int bits : {8, 16, 32}) {
      const bool is_float = kind == cudaChannelFormatKindFloat;
      if (is_float && bits == 8) continue;
      const std::string name = "kind " + std::to_string(kind) + " of " + std::to_string(bits) + " bits";
      card.check(name,
                 fetch_at_random(random_array(kShapes[1], {bits, 0, 0, 0, kind}), sampling_with(3, 0, 0), kPlane));
      if (!is_float && bits == 32) continue;
      const cudaResourceDesc resource = random_array(kShapes[1], {bits, bits, bits, bits, kind});
      for (const int filter : {0, 1}) {
        cudaTextureDesc sampling = sampling_with(3, filter, 0);
        sampling.readMode = is_float ? cudaReadModeElementType : cudaReadModeNormalizedFloat;
        card.check(name + (filter ? " linear" : " point"), fetch_at_random(resource, sampling, kPlane));
      }
    }
  }
}

void check_plain_memory(Recording& card) {
  uint32_t* memory = to_device(random_texels(kFloat2, 256));
  cudaResourceDesc resource{cudaResourceTypePitch2D};
  resource.res.pitch2D = {memory, kFloat2, 7, 5, 96};
  card.check("pitched point", fetch_at_random(resource, sampling_with(0, 0, 1), kPlane));
  card.check("pitched linear", fetch_at_random(resource, sampling_with(1, 1, 0), kPlane));
  resource = {cudaResourceTypeLinear};
  resource.res.linear = {memory, kFloat2, 56};
  card.check("linear memory", fetch_at_random(resource, sampling_with(1, 0, 0), kIndex));
}

void check_mipmaps(Recording& card) {
  constexpr float kGradientTolerance = 4.0F / 256;  // Texels are up to 2 apart, and the level may be 2/256 off.
  cudaResourceDesc resource{cudaResourceTypeMipmappedArray};
  OK(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &kFloat2, {16, 8, 0}, 4));
  cudaArray_t level = nullptr;
  for (unsigned index = 0; index < 4; ++index) {
    OK(cudaGetMipmappedArrayLevel(&level, resource.res.mipmap.mipmap, index));
    exchange_texels(level, cudaMemcpyHostToDevice);
  }
  card.check_status("a level too far", cudaGetMipmappedArrayLevel(&level, resource.res.mipmap.mipmap, 4));
  for (int choice = 0; choice < 8; ++choice) {
    cudaTextureDesc sampling = sampling_with(0, choice % 2, 1);
    sampling.mipmapFilterMode = static_cast<cudaTextureFilterMode>(choice / 2 % 2);
    sampling.mipmapLevelBias = choice < 4 ? 0 : 0.75F;
    sampling.minMipmapLevelClamp = choice < 4 ? 0 : 0.25F;
    sampling.maxMipmapLevelClamp = choice < 4 ? 3 : 2.25F;
    card.check("level " + std::to_string(choice), fetch_at_random(resource, sampling, kLevel));
    card.check("gradient " + std::to_string(choice), fetch_at_random(resource, sampling, kGradient),
               kGradientTolerance);
    card.check("no level " + std::to_string(choice), fetch_at_random(resource, sampling, kPlane));
  }
  OK(cudaFreeMipmappedArray(resource.res.mipmap.mipmap));
}

cudaSurfaceObject_t surface_over(const cudaResourceDesc& resource) {
  cudaSurfaceObject_t surface = 0;
  OK(cudaCreateSurfaceObject(&surface, &resource));
  return surface;
}

template <class T>
void check_surface_reads(Recording& card, const cudaChannelFormatDesc& format) {
  T* out = to_device(std::vector<T>(2 * kFetches));
  for (int how = kLine; how <= kLayeredPlane; ++how) {
    const cudaSurfaceObject_t surface = surface_over(random_array(kShapes[how], format, cudaArraySurfaceLoadStore));
    read_surfaces<<<1, kFetches>>>(surface, kShapes[how].how, out);
    card.check(kShapes[how].name + (" surface of " + std::to_string(sizeof(T))),
               words_at(out, kFetches * sizeof(T) / 2));
    OK(cudaDestroySurfaceObject(surface));
  }
}

void check_copies(Recording& card) {
  const cudaArray_t array = random_array(kShapes[1], kFloat2).res.array.array;
  const cudaArray_t other = random_array(kShapes[1], kFloat2).res.array.array;
  Words host = random_texels(kFloat2, 128);
  OK(cudaMemcpyToArray(array, 16, 0, host.data(), 176, cudaMemcpyHostToDevice));
  OK(cudaMemcpy2DToArray(array, 8, 3, host.data() + 60, 32, 24, 2, cudaMemcpyHostToDevice));
  OK(cudaMemcpy2DArrayToArray(other, 8, 1, array, 0, 0, 40, 4, cudaMemcpyDeviceToDevice));
  OK(cudaMemcpyFromArray(host.data(), other, 8, 0, 264, cudaMemcpyDeviceToHost));
  OK(cudaMemcpy2DFromArray(host.data() + 80, 48, array, 16, 2, 32, 3, cudaMemcpyDeviceToHost));
  card.check("copies of rows", host);

  cudaMemcpy3DParms copy = whole_copy(random_array(kShapes[2], kFloat2).res.array.array, host, cudaMemcpyDeviceToHost);
  cudaPitchedPtr box{};
  OK(cudaMalloc3D(&box, {56, 5, 3}));
  OK(cudaMemset3D(box, 1, {56, 5, 3}));
  OK(cudaMemset3D(box, 2, {12, 2, 2}));
  cudaMemcpy3DParms inner{copy.srcArray, {2, 1, 1}, {}, nullptr, {16, 2, 0}, box, {4, 3, 2}, cudaMemcpyDeviceToDevice};
  OK(cudaMemcpy3D(&inner));
  copy = {nullptr, {}, box, nullptr, {}, copy.dstPtr, {56, 5, 3}, cudaMemcpyDeviceToHost};
  OK(cudaMemcpy3DAsync(&copy));
  OK(cudaDeviceSynchronize());
  card.check("copies of boxes", host);
  card.check("3D memory", {uint32_t(box.pitch), uint32_t(box.xsize), uint32_t(box.ysize)});

  inner.extent.width = 6;
  card.check_status("a box beyond the array", cudaMemcpy3D(&inner));
  copy.srcArray = array;
  card.check_status("an array and a pointer", cudaMemcpy3D(&copy));
  copy.srcArray = nullptr;
  copy.dstPtr.pitch = 8;
  card.check_status("a narrow pitch", cudaMemcpy3D(&copy));
  card.check_status("rows beyond the array",
                    cudaMemcpy2DToArray(array, 0, 4, host.data(), 56, 56, 2, cudaMemcpyHostToDevice));
  card.check_status("bytes beyond the array", cudaMemcpyToArray(array, 0, 0, host.data(), 288, cudaMemcpyHostToDevice));
  card.check_status("an array as the host",
                    cudaMemcpy2DToArray(array, 0, 0, host.data(), 56, 56, 2, cudaMemcpyDeviceToHost));
}

void check_refusals(Recording& card) {
  cudaArray_t array = nullptr;
  const cudaChannelFormatDesc three{8, 8, 8, 0, cudaChannelFormatKindUnsigned};
  card.check_status("three channels", cudaMallocArray(&array, &three, 4, 4));
  card.check_status("no width", cudaMallocArray(&array, &kFloat2, 0, 4));
  card.check_status("too wide", cudaMallocArray(&array, &kFloat2, 1 << 20, 1));
  card.check_status("depth without height", cudaMalloc3DArray(&array, &kFloat2, {4, 0, 4}));
  card.check_status("an oblong cube", cudaMalloc3DArray(&array, &kFloat2, {4, 5, 6}, cudaArrayCubemap));
  card.check_status("freeing nothing", cudaFreeArray(nullptr));

  cudaTextureObject_t object = 0;
  cudaResourceDesc resource = random_array(kShapes[1], {8, 0, 0, 0, cudaChannelFormatKindUnsigned});
  cudaTextureDesc sampling = sampling_with(1, 1, 0);
  card.check_status("filtered integers", cudaCreateTextureObject(&object, &resource, &sampling, nullptr));
  card.check_status("a surface without its flag", cudaCreateSurfaceObject(&object, &resource));
  resource = {cudaResourceTypePitch2D};
  resource.res.pitch2D = {to_device(Words(256)), kFloat2, 7, 5, 56};
  card.check_status("an odd pitch", cudaCreateTextureObject(&object, &resource, &sampling, nullptr));
}

/// It ends with a failed launch.
void check_surface_writes(Recording& card) {
  const cudaResourceDesc resource = random_array(kShapes[2], kFloat4, cudaArraySurfaceLoadStore);
  const cudaSurfaceObject_t surface = surface_over(resource);
  write_surface<<<1, kFetches>>>(surface);
  card.check("surface writes", exchange_texels(resource.res.array.array, cudaMemcpyDeviceToHost));
  cudaTextureObject_t texture = 0;
  const cudaTextureDesc sampling{};
  OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  uint32_t* sizes = to_device(Words(6));
  ask_sizes<<<1, 1>>>(texture, surface, sizes);
  card.check("sizes", words_at(sizes, 6));
  write_outside<<<1, 1>>>(surface);
  card.check_status("a write that traps", cudaDeviceSynchronize());
}

}  // namespace

int main(int argc, char** argv) {
  Recording card(argc, argv, __FILE__);
  check_shapes(card);
  check_formats(card);
  check_plain_memory(card);
  check_mipmaps(card);
  check_surface_reads<uint8_t>(card, {8, 0, 0, 0, cudaChannelFormatKindUnsigned});
  check_surface_reads<float2>(card, kFloat2);
  check_copies(card);
  check_refusals(card);
  check_surface_writes(card);
  return finish();
}
