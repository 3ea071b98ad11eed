// Allocations, copies, symbols and textures, and the errors for wrong calls.
#include <cstdint>
#include <cstring>
#include <numeric>
#include <vector>

#include "runtime_check.h"

__device__ int counter = 7;
__constant__ int table[4] = {1, 2, 3, 4};
__managed__ int shared_total = 40;

__global__ void add_one(int* data) { data[threadIdx.x] += 1; }
__global__ void use_symbols() {
  counter += table[2];
  shared_total += 2;
}
__global__ void fetch(cudaTextureObject_t texture, float* out) {
  out[threadIdx.x] = tex1Dfetch<float>(texture, threadIdx.x);
}

static cudaPointerAttributes attributes_of(const void* pointer) {
  cudaPointerAttributes attributes{};
  OK(cudaPointerGetAttributes(&attributes, pointer));
  return attributes;
}

static void device_memory() {
  std::vector<int> host(256);
  std::iota(host.begin(), host.end(), 0);
  int *first = nullptr, *second = nullptr;
  OK(cudaMalloc(&first, 1024));
  OK(cudaMalloc(&second, 1024));
  EXPECT_EQ(uintptr_t(second) % 512, 0);
  OK(cudaMemcpy(first, host.data(), 1024, cudaMemcpyHostToDevice));
  add_one<<<1, 256>>>(first);
  OK(cudaMemcpy(second, first + 8, 512, cudaMemcpyDeviceToDevice));
  OK(cudaMemset(second + 1, 0x101, 4));
  OK(cudaMemcpy(host.data(), second, 12, cudaMemcpyDefault));
  EXPECT(host[0] == 9 && host[1] == 0x01010101 && host[2] == 11 && host[3] == 3);

  EXPECT_EQ(attributes_of(first + 3).type, cudaMemoryTypeDevice);
  EXPECT_EQ(attributes_of(first + 3).devicePointer, first + 3);
  EXPECT_EQ(attributes_of(first).hostPointer, nullptr);
  EXPECT_EQ(attributes_of(host.data()).type, cudaMemoryTypeUnregistered);
  EXPECT_EQ(attributes_of(host.data()).device, cudaInvalidDeviceId);
  EXPECT_EQ(attributes_of(host.data()).hostPointer, host.data());

  REFUSED(cudaMemcpy(first + 1, host.data(), 1024, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  REFUSED(cudaMemcpy(host.data(), first + 1, 1024, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
  REFUSED(cudaMemcpy(nullptr, host.data(), 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  REFUSED(cudaMemcpy(first, nullptr, 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  REFUSED(cudaMemcpy(first, host.data(), 4, cudaMemcpyKind(9)), cudaErrorInvalidMemcpyDirection);
  REFUSED(cudaMemcpy(host.data(), first, 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  REFUSED(cudaMemcpy(first, host.data(), 4, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
  REFUSED(cudaMemcpy(first, host.data(), 4, cudaMemcpyDeviceToDevice), cudaErrorInvalidValue);
  OK(cudaMemcpy(first, second, 4, cudaMemcpyHostToDevice));
  OK(cudaMemcpy(first, second, 4, cudaMemcpyDeviceToHost));
  OK(cudaMemcpy(first, host.data(), 4, cudaMemcpyHostToHost));
  OK(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  OK(cudaMemset(nullptr, 0, 0));
  REFUSED(cudaMemset(first + 1, 0, 1024), cudaErrorInvalidValue);
  REFUSED(cudaMemset(host.data(), 0, 4), cudaErrorInvalidValue);

  REFUSED(cudaFree(first + 1), cudaErrorInvalidValue);
  REFUSED(cudaFree(host.data()), cudaErrorInvalidValue);
  REFUSED(cudaFreeHost(first), cudaErrorInvalidValue);
  OK(cudaFree(first));
  REFUSED(cudaFree(first), cudaErrorInvalidValue);
  OK(cudaFree(second));
  OK(cudaFree(nullptr));
  OK(cudaMalloc(&first, 0));
  EXPECT_EQ(first, nullptr);
  REFUSED(cudaMalloc(&first, size_t{1} << 45), cudaErrorMemoryAllocation);
  REFUSED(cudaMalloc(static_cast<void**>(nullptr), 4), cudaErrorInvalidValue);

  size_t before = 0, after = 0, total = 0;
  OK(cudaMemGetInfo(&before, &total));
  OK(cudaMalloc(&first, 64 << 20));
  OK(cudaMemGetInfo(&after, &total));
  EXPECT_EQ(before - after, 64 << 20);
  OK(cudaFree(first));
}

static void pitched_memory() {
  int* image = nullptr;
  size_t pitch = 0;
  OK(cudaMallocPitch(&image, &pitch, 12, 3));
  EXPECT_EQ(pitch, 512);
  int rows[3][3] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
  OK(cudaMemcpy2D(image, pitch, rows, 12, 12, 3, cudaMemcpyHostToDevice));
  OK(cudaMemset2D(image + 1, pitch, 0, 4, 2));
  EXPECT_EQ(read_back(image + pitch / 4 + 2), 6);
  OK(cudaMemcpy2D(rows, 12, image, pitch, 12, 3, cudaMemcpyDeviceToHost));
  EXPECT(rows[0][0] == 1 && rows[0][1] == 0 && rows[1][1] == 0 && rows[2][1] == 8);
  REFUSED(cudaMemcpy2D(image, pitch, rows, 8, 12, 3, cudaMemcpyHostToDevice), cudaErrorInvalidPitchValue);
  REFUSED(cudaMemcpy2D(image + pitch / 4, pitch, rows, 12, 12, 3, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  REFUSED(cudaMemset2D(image, 8, 0, 12, 3), cudaErrorInvalidValue);
  OK(cudaFree(image));
}

static void expect_visible_on_both_sides(int* host, int* device) {
  host[5] = 41;
  add_one<<<1, 8>>>(device);
  OK(cudaDeviceSynchronize());
  EXPECT_EQ(host[5], 42);
}

static void host_visible_memory() {
  int *pinned = nullptr, *device = nullptr;
  unsigned flags = 0;
  OK(cudaHostAlloc(&pinned, 64, cudaHostAllocMapped));
  OK(cudaHostGetDevicePointer(&device, pinned, 0));
  OK(cudaHostGetFlags(&flags, pinned));
  EXPECT_EQ(flags, cudaHostAllocMapped);
  EXPECT_EQ(attributes_of(pinned).type, cudaMemoryTypeHost);
  expect_visible_on_both_sides(pinned, device);
  OK(cudaMemset(pinned, 0, 64));
  EXPECT_EQ(pinned[5], 0);
  REFUSED(cudaFree(pinned), cudaErrorInvalidValue);
  OK(cudaFreeHost(pinned));
  REFUSED(cudaHostAlloc(&pinned, 64, 0x100), cudaErrorInvalidValue);

  int* managed = nullptr;
  OK(cudaMallocManaged(&managed, 64));
  EXPECT_EQ(attributes_of(managed).type, cudaMemoryTypeManaged);
  OK(cudaMemPrefetchAsync(managed, 64, {cudaMemLocationTypeDevice, 0}, 0));
  OK(cudaMemAdvise(managed, 64, cudaMemAdviseSetReadMostly, {cudaMemLocationTypeDevice, 0}));
  expect_visible_on_both_sides(managed, managed);
  OK(cudaFree(managed));
  REFUSED(cudaMallocManaged(&managed, 64, 0x100), cudaErrorInvalidValue);

  std::vector<int> own(4096);
  REFUSED(cudaHostGetDevicePointer(&device, own.data(), 0), cudaErrorInvalidValue);
  OK(cudaHostRegister(own.data(), 4096, cudaHostRegisterMapped));
  REFUSED(cudaHostRegister(own.data(), 4096, 0), cudaErrorHostMemoryAlreadyRegistered);
  OK(cudaHostGetDevicePointer(&device, own.data(), 0));
  expect_visible_on_both_sides(own.data(), device);
  OK(cudaHostUnregister(own.data()));
  REFUSED(cudaHostUnregister(own.data()), cudaErrorHostMemoryNotRegistered);
}

static void stream_ordered_memory() {
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  int* data = nullptr;
  int value = 10, result = 0;
  OK(cudaMallocAsync(&data, 4, stream));
  OK(cudaMemcpyAsync(data, &value, 4, cudaMemcpyHostToDevice, stream));
  value = 0;  // A copy from ordinary memory has taken its source when the call returns.
  add_one<<<1, 1, 0, stream>>>(data);
  OK(cudaMemcpyAsync(&result, data, 4, cudaMemcpyDeviceToHost, stream));
  EXPECT_EQ(result, 11);  // And one to ordinary memory has finished.
  OK(cudaFreeAsync(data, stream));
  OK(cudaStreamSynchronize(stream));
  OK(cudaStreamDestroy(stream));
}

static void symbols() {
  EXPECT_EQ(shared_total, 40);
  int value = 30;
  OK(cudaMemcpyToSymbol(table, &value, 4, 8));
  use_symbols<<<1, 1>>>();
  OK(cudaMemcpyFromSymbol(&value, counter, 4));
  EXPECT_EQ(value, 37);
  EXPECT_EQ(shared_total, 42);
  OK(cudaMemcpyFromSymbol(&value, shared_total, 4));
  EXPECT_EQ(value, 42);

  void* address = nullptr;
  size_t bytes = 0;
  OK(cudaGetSymbolAddress(&address, table));
  OK(cudaGetSymbolSize(&bytes, table));
  EXPECT_EQ(bytes, 16);
  EXPECT_EQ(read_back(static_cast<int*>(address) + 3), 4);
  REFUSED(cudaFree(address), cudaErrorInvalidValue);
  REFUSED(cudaMemcpyToSymbol(table, &value, 4, 16), cudaErrorInvalidValue);
  REFUSED(cudaMemcpyToSymbol(value, &value, 4), cudaErrorInvalidSymbol);
  REFUSED(cudaMemcpyToSymbol(table, &value, 4, 0, cudaMemcpyDeviceToHost), cudaErrorInvalidMemcpyDirection);
}

static void textures() {
  const unsigned char texels[4] = {0, 51, 255, 0};
  unsigned char* source = nullptr;
  float* out = nullptr;
  OK(cudaMalloc(&source, 1024));
  OK(cudaMalloc(&out, 16));
  OK(cudaMemcpy(source, texels, 4, cudaMemcpyHostToDevice));

  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {source, cudaCreateChannelDesc<unsigned char>(), 4};
  cudaTextureDesc sampling{};
  sampling.readMode = cudaReadModeNormalizedFloat;
  cudaTextureObject_t texture = 0;
  OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  fetch<<<1, 4>>>(texture, out);
  EXPECT(read_back(out + 1) == 0.2f && read_back(out + 2) == 1.0f);

  cudaResourceDesc stored{};
  OK(cudaGetTextureObjectResourceDesc(&stored, texture));
  EXPECT(stored.res.linear.devPtr == source && stored.res.linear.sizeInBytes == 4);
  OK(cudaDestroyTextureObject(texture));
  OK(cudaDestroyTextureObject(0));

  resource.res.linear.devPtr = source + 4;
  REFUSED(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr), cudaErrorInvalidValue);
  resource.res.linear = {source, cudaCreateChannelDesc(8, 8, 8, 0, cudaChannelFormatKindUnsigned), 12};
  REFUSED(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr), cudaErrorInvalidChannelDescriptor);
  resource.res.linear = {source, cudaCreateChannelDesc<int>(), 4};
  REFUSED(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr), cudaErrorInvalidNormSetting);
}

static void reset() {
  int* data = nullptr;
  OK(cudaMalloc(&data, 4));
  OK(cudaDeviceReset());
  int value = 0;
  OK(cudaMemcpyFromSymbol(&value, counter, 4));
  EXPECT_EQ(value, 7);
  REFUSED(cudaFree(data), cudaErrorInvalidValue);
}

int main() {
  device_memory();
  pitched_memory();
  host_visible_memory();
  stream_ordered_memory();
  symbols();
  textures();
  reset();
  return finish();
}
