// Memory pools and hints about managed memory, and the errors for wrong calls.
#include <cstdint>

#include "runtime_check.h"

constexpr uint64_t kMiB = 1 << 20;

__global__ void store(int* target, int value) { *target = value; }

static uint64_t amount(cudaMemPool_t pool, cudaMemPoolAttr attribute) {
  uint64_t bytes = 0;
  OK(cudaMemPoolGetAttribute(pool, attribute, &bytes));
  return bytes;
}

static void default_pool(cudaStream_t stream) {
  cudaMemPool_t pool = nullptr;
  OK(cudaDeviceGetDefaultMemPool(&pool, 0));
  int* data = nullptr;
  OK(cudaMallocAsync(&data, kMiB, stream));
  store<<<1, 1, 0, stream>>>(data, 5);
  EXPECT_EQ(read_back(data), 5);
  EXPECT_EQ(amount(pool, cudaMemPoolAttrUsedMemCurrent), kMiB);
  EXPECT_EQ(amount(pool, cudaMemPoolAttrReservedMemCurrent), 32 * kMiB);
  OK(cudaFreeAsync(data, stream));
  OK(cudaStreamSynchronize(stream));
  EXPECT_EQ(amount(pool, cudaMemPoolAttrReservedMemCurrent), 0);
  EXPECT_EQ(amount(pool, cudaMemPoolAttrUsedMemHigh), kMiB);

  uint64_t everything = UINT64_MAX;
  OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &everything));
  OK(cudaMallocAsync(&data, 40 * kMiB, stream));
  OK(cudaFreeAsync(data, stream));
  OK(cudaStreamSynchronize(stream));
  EXPECT_EQ(amount(pool, cudaMemPoolAttrUsedMemCurrent), 0);
  EXPECT_EQ(amount(pool, cudaMemPoolAttrReservedMemCurrent), 64 * kMiB);
  OK(cudaMemPoolTrimTo(pool, 0));
  EXPECT_EQ(amount(pool, cudaMemPoolAttrReservedMemCurrent), 0);

  REFUSED(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &everything), cudaErrorInvalidValue);
  REFUSED(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &everything), cudaErrorInvalidValue);
  REFUSED(cudaMemPoolDestroy(pool), cudaErrorInvalidValue);
  REFUSED(cudaDeviceGetDefaultMemPool(&pool, 99), cudaErrorInvalidDevice);
}

static void own_pool(cudaStream_t stream) {
  cudaMemPoolProps properties{};
  cudaMemPool_t pool = nullptr, current = nullptr;
  REFUSED(cudaMemPoolCreate(&pool, &properties), cudaErrorInvalidValue);
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, 0};
  properties.maxSize = 64 * kMiB;
  OK(cudaMemPoolCreate(&pool, &properties));

  int *first = nullptr, *second = nullptr;
  OK(cudaMallocFromPoolAsync(&first, kMiB, pool, stream));
  REFUSED(cudaMallocFromPoolAsync(&second, 128 * kMiB, pool, stream), cudaErrorMemoryAllocation);
  OK(cudaDeviceSetMemPool(0, pool));
  OK(cudaMallocAsync(&second, kMiB, stream));
  EXPECT_EQ(amount(pool, cudaMemPoolAttrUsedMemCurrent), 2 * kMiB);
  OK(cudaFreeAsync(second, stream));

  // An allocation outlives its pool.
  OK(cudaMemPoolDestroy(pool));
  OK(cudaDeviceGetMemPool(&current, 0));
  EXPECT(current != pool);
  store<<<1, 1, 0, stream>>>(first, 6);
  EXPECT_EQ(read_back(first), 6);
  OK(cudaFree(first));
}

static int hint(cudaMemRangeAttribute attribute, const void* start, size_t bytes) {
  int value = 77;
  OK(cudaMemRangeGetAttribute(&value, sizeof value, attribute, start, bytes));
  return value;
}

static void managed_hints() {
  constexpr size_t kHalf = 128 << 10;
  const cudaMemLocation gpu{cudaMemLocationTypeDevice, 0}, host{cudaMemLocationTypeHost, 0};
  char* data = nullptr;
  OK(cudaMallocManaged(&data, 2 * kHalf));
  OK(cudaMemAdvise(data, kHalf, cudaMemAdviseSetReadMostly, gpu));
  EXPECT_EQ(hint(cudaMemRangeAttributeReadMostly, data, kHalf), 1);
  EXPECT_EQ(hint(cudaMemRangeAttributeReadMostly, data, 2 * kHalf), 0);
  OK(cudaMemAdvise(data + kHalf, kHalf, cudaMemAdviseSetPreferredLocation, host));
  EXPECT_EQ(hint(cudaMemRangeAttributePreferredLocation, data + kHalf, kHalf), cudaCpuDeviceId);
  EXPECT_EQ(hint(cudaMemRangeAttributePreferredLocation, data, kHalf), cudaInvalidDeviceId);
  OK(cudaMemAdvise(data, 2 * kHalf, cudaMemAdviseSetAccessedBy, gpu));
  EXPECT_EQ(hint(cudaMemRangeAttributeAccessedBy, data, kHalf), 0);
  OK(cudaMemPrefetchAsync(data, kHalf, gpu, 0));
  OK(cudaDeviceSynchronize());
  EXPECT_EQ(hint(cudaMemRangeAttributeLastPrefetchLocation, data, kHalf), 0);
  long long wide = 0;
  REFUSED(cudaMemRangeGetAttribute(&wide, sizeof wide, cudaMemRangeAttributeReadMostly, data, kHalf),
          cudaErrorInvalidValue);
  OK(cudaFree(data));
}

int main() {
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreate(&stream));
  default_pool(stream);
  own_pool(stream);
  managed_hints();
  return finish();
}
