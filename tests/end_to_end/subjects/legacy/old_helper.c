/* The timer was made in another file. */
#include <cutil.h>

int clock_rate_seen_from_c(unsigned timer) {
  struct cudaDeviceProp properties;
  CUDA_SAFE_CALL(cudaGetDeviceProperties(&properties, 0));
  CUT_SAFE_CALL(cutStopTimer(timer));
  return properties.clockRate;
}
