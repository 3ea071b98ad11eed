// Written as for CUDA 4: it uses everything that --legacy brings back, and prints what it finds.
#include <cutil_inline.h>
#include <cutil_math.h>

extern "C" int clock_rate_seen_from_c(unsigned timer);

__device__ double atomicAdd(double* target, double value) {
  unsigned long long* bits = (unsigned long long*)target;
  unsigned long long seen = *bits, assumed;
  do {
    assumed = seen;
    seen = atomicCAS(bits, assumed, __double_as_longlong(value + __longlong_as_double(assumed)));
  } while (assumed != seen);
  return __longlong_as_double(seen);
}

struct Results {
  int sum, neighbours, votes, count;
  unsigned odd_lanes;
  double total;
};

__global__ void collectives(Results* results, const float* strided) {
  register int sum = threadIdx.x;
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down(sum, distance);
  const int neighbours = __shfl_xor(threadIdx.x, 5) + __shfl_up(threadIdx.x, 1) + __shfl(threadIdx.x, 7);
  const int votes = __any(threadIdx.x == 3) * 10 + __all(threadIdx.x < 31);
  if (threadIdx.x % 2 == 1) results->odd_lanes = __ballot(1);
  atomicAdd(&results->total, saturate(strided[threadIdx.x * 32] + 2.0f) * 0.5);
  atomicAdd(&results->count, 1);
  if (threadIdx.x == 0) {
    results->sum = sum;
    results->neighbours = neighbours;
    results->votes = votes;
  }
}

int main(int argc, char** argv) {
  CUT_DEVICE_INIT(argc, argv);
  int size = 1;
  cutGetCmdLineArgumenti(argc, (const char**)argv, "size", &size);
  printf("size %d quiet %d loud %d\n", size, cutCheckCmdLineFlag(argc, (const char**)argv, "quiet"),
         cutCheckCmdLineFlag(argc, (const char**)argv, "loud"));

  unsigned timer = 0;
  cutilCheckError(cutCreateTimer(&timer));
  CUT_SAFE_CALL(cutStartTimer(timer))

  Results* results;
  float* strided;
  cutilSafeCall(cudaMallocManaged(&results, sizeof *results));
  CUDA_SAFE_CALL(cudaMalloc((void**)&strided, 4096));
  CUDA_SAFE_CALL(cudaMemset(strided, 0, 4096));
  memset(results, 0, sizeof *results);
  cutilSafeCall(cudaMemPrefetchAsync(results, sizeof *results, 0));
  cutilSafeCall(cudaThreadSetCacheConfig(cudaFuncCachePreferL1));
  collectives<<<1, 32>>>(results, strided);
  cutilCheckMsg("collectives");
  cutilSafeCall(cudaThreadSynchronize());
  printf("sum %d neighbours %d votes %d odd %x total %g count %d\n", results->sum, results->neighbours, results->votes,
         results->odd_lanes, results->total, results->count);

  cudaDeviceProp properties;
  cutilSafeCall(cudaGetDeviceProperties(&properties, cutGetMaxGflopsDeviceId()));
  printf("clock %d %d overlap %d SMs %d\n", properties.clockRate, clock_rate_seen_from_c(timer),
         properties.deviceOverlap, properties.multiProcessorCount);
  printf("timer %d\n", cutGetTimerValue(timer) > 0 && cutGetAverageTimerValue(timer) == cutGetTimerValue(timer));

  float3 normal = cross(make_float3(3, 0, 0), make_float3(make_float2(1.0f)) * 2);
  normal -= make_float3(0, 0, 1);
  printf("vectors %g %g %g length %g\n", normal.x, normal.y, normal.z, length(clamp(make_float2(1, 9), 3.0f, 4.0f)));

  const float written[] = {1.5f, -2, 1e-7f}, near[] = {1.5f, -2.001f, 0};
  float* read = NULL;
  unsigned count = 0;
  cutilCheckError(cutWriteFilef(argv[1], written, 3, 0));
  cutilCheckError(cutReadFilef(cutFindFilePath(argv[1], argv[0]), &read, &count));
  printf("file %u same %d near %d far %d\n", count, cutComparef(written, read, 3),
         cutCompareL2fe(written, near, 3, 1e-3f), cutComparefe(written, near, 3, 1e-4f));

  cudaThreadExit();
  cutilSafeCall(cudaFree(strided));
  CUT_EXIT(argc, argv);
}
