#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "support/dim3.h"

namespace warpwhy::gpu {

/// What the hardware allows a launch to ask for. Sizes are in bytes.
struct Limits {
  int threads_per_block = 0;
  int threads_per_sm = 0;
  int blocks_per_sm = 0;
  int registers_per_block = 0;
  int registers_per_sm = 0;
  int registers_per_thread = 0;
  int shared_per_block = 0;
  int shared_per_block_optin = 0;
  int shared_per_sm = 0;
  int shared_reserved_per_block = 0;
  std::vector<int> shared_carveouts;  ///< The sizes that an SM's shared memory can be set to, rising.
  int constant_memory = 0;
  Dim3 block;
  Dim3 grid;
};

/// A GPU as data, read from a file in `gpus/`.
struct Gpu {
  std::string id;    ///< The short name: "h100".
  std::string name;  ///< As the driver gives it.
  int major = 0, minor = 0;
  int sm_count = 0;
  int cores_per_sm = 0;
  int schedulers_per_sm = 0;
  double clock_mhz = 0;
  double memory_clock_mhz = 0;
  int memory_bus_bits = 0;
  uint64_t memory_bytes = 0;
  uint64_t l2_bytes = 0;
  Limits limits;

  int capability() const { return 10 * major + minor; }
};

/// Throws Error for a file that is missing or malformed.
Gpu load_gpu(const std::filesystem::path& file);

}  // namespace warpwhy::gpu
