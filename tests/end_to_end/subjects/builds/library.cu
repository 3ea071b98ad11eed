// Built twice, so two modules have a kernel and a variable of the same names.
#ifndef STEP
#define STEP 10
#endif

static __device__ int total;

static __global__ void add_step() { total += STEP; }

extern "C" int count_in_library() {
  add_step<<<1, 1>>>();
  int value = 0;
  cudaMemcpyFromSymbol(&value, total, sizeof value);
  return value;
}
