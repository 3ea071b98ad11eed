#include "sim/isa.h"

namespace warpwhy::sim {

bool host_has_avx2() {
#ifdef WARPWHY_AVX2
  __builtin_cpu_init();
  // Every processor that has these three has the rest of WARPWHY_AVX2.
  return __builtin_cpu_supports("avx2") != 0 && __builtin_cpu_supports("fma") != 0 &&
         __builtin_cpu_supports("bmi2") != 0;
#else
  return false;
#endif
}

}  // namespace warpwhy::sim
