#include "sim/isa.h"

namespace warpwhy::sim {

Vectors host_vectors() {
#ifdef WARPWHY_AVX2
  __builtin_cpu_init();
  // Every processor that has those which are tested has the rest of WARPWHY_AVX2, or of WARPWHY_AVX512.
  if (__builtin_cpu_supports("avx512vl") != 0) return Vectors::kAvx512;
  if (__builtin_cpu_supports("avx2") != 0 && __builtin_cpu_supports("fma") != 0 && __builtin_cpu_supports("bmi2") != 0)
    return Vectors::kAvx2;
#endif
  return Vectors::kPortable;
}

}  // namespace warpwhy::sim
