#include "gpu/parameters.h"

namespace warpwhy::gpu {

std::vector<Parameter> parameters_of(Gpu& gpu) {
  constexpr Presence kPositive = Presence::kPositive;
  Limits& limits = gpu.limits;
  return {
      {"major", &gpu.major, kPositive},
      {"minor", &gpu.minor},
      {"sm_count", &gpu.sm_count, kPositive},
      {"cores_per_sm", &gpu.cores_per_sm, kPositive},
      {"fp64_cores_per_sm", &gpu.fp64_cores_per_sm},
      {"schedulers_per_sm", &gpu.schedulers_per_sm, kPositive},
      {"clock_mhz", &gpu.clock_mhz, kPositive},
      {"memory_clock_mhz", &gpu.memory_clock_mhz, kPositive},
      {"memory_bus_bits", &gpu.memory_bus_bits, kPositive},
      {"memory_bytes", &gpu.memory_bytes, kPositive},
      {"l2_bytes", &gpu.l2_bytes},
      {"persisting_l2_bytes", &gpu.persisting_l2_bytes},
      {"copy_engines", &gpu.copy_engines},
      {"ecc", &gpu.ecc},

      {"threads_per_block", &limits.threads_per_block, kPositive},
      {"threads_per_sm", &limits.threads_per_sm, kPositive},
      {"blocks_per_sm", &limits.blocks_per_sm, kPositive},
      {"registers_per_block", &limits.registers_per_block, kPositive},
      {"registers_per_sm", &limits.registers_per_sm, kPositive},
      {"registers_per_thread", &limits.registers_per_thread, kPositive},
      {"shared_bytes_per_block", &limits.shared_per_block, kPositive},
      {"shared_bytes_per_block_optin", &limits.shared_per_block_optin},
      {"shared_bytes_per_sm", &limits.shared_per_sm, kPositive},
      {"shared_bytes_reserved_per_block", &limits.shared_reserved_per_block},
      {"shared_carveout_bytes", &limits.shared_carveouts},
      {"constant_memory_bytes", &limits.constant_memory, kPositive},
      {"largest_block", &limits.block, kPositive},
      {"largest_grid", &limits.grid, kPositive},
      {"register_allocation_unit", &limits.register_allocation_unit, kPositive},
      {"register_partitions", &limits.register_partitions, kPositive},
      {"shared_allocation_unit_bytes", &limits.shared_allocation_unit, kPositive},
  };
}

}  // namespace warpwhy::gpu
