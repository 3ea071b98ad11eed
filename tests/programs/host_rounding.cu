// The host's rounding mode and its flushing of subnormals must not reach a kernel, not even its arithmetic on nothing
// but arguments and constants.
// nvcc: -Xcompiler -frounding-math
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include <cfenv>
#include <cstdint>

#include "runtime_check.h"

__global__ void compute(float one, float tiny, float subnormal, double near_one, uint32_t* bits) {
  float literal;
  asm("mov.f32 %0, 0.7;" : "=f"(literal));
  bits[0] = __float_as_uint(one + tiny);
  bits[1] = __float_as_uint(subnormal + subnormal);
  bits[2] = __float_as_uint(static_cast<float>(near_one));
  bits[3] = __float_as_uint(literal);
}

int main() {
  std::fesetround(FE_UPWARD);
#ifdef __x86_64__
  _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON);  // As -ffast-math does.
#endif
  uint32_t* bits = nullptr;
  OK(cudaMallocManaged(&bits, 4 * sizeof(uint32_t)));
  compute<<<1, 1>>>(1, 0x1p-30f, 0x1p-140f, 1 + 0x1p-40, bits);
  OK(cudaDeviceSynchronize());
  EXPECT_EQ(bits[0], 0x3f80'0000);
  EXPECT_EQ(bits[1], 0x400);
  EXPECT_EQ(bits[2], 0x3f80'0000);
  EXPECT_EQ(bits[3], 0x3f33'3333);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  OK(cudaFree(bits));
  return finish();
}
