// Multiply-adds that each wait for the one before.
#pragma once

template <int kLength>
__device__ float chain(float x, float term) {
#pragma unroll
  for (int k = 0; k < kLength; ++k) x = x * x + term;
  return x;
}
