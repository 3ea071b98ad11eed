// A grid sync of as many full blocks as the GPU holds, which the simulator must all bring in.
#include <cooperative_groups.h>

#include "runtime_check.h"

__global__ void count_then_read(int* arrived, int* fewest_seen) {
  if (threadIdx.x == 0) atomicAdd(arrived, 1);
  cooperative_groups::this_grid().sync();
  if (threadIdx.x == 0) atomicMin(fewest_seen, *static_cast<volatile int*>(arrived));
}

int main() {
  int sms = 0, blocks_per_sm = 0;
  OK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_sm, count_then_read, 1024, 0));
  int *arrived = nullptr, *fewest_seen = nullptr;
  OK(cudaMalloc(&arrived, 2 * sizeof(int)));
  fewest_seen = arrived + 1;
  OK(cudaMemset(arrived, 0, sizeof(int)));
  OK(cudaMemset(fewest_seen, 0x7f, sizeof(int)));
  void* arguments[] = {&arrived, &fewest_seen};
  OK(cudaLaunchCooperativeKernel(count_then_read, sms * blocks_per_sm, 1024, arguments));
  EXPECT_EQ(read_back(fewest_seen), sms * blocks_per_sm);
  return finish();
}
