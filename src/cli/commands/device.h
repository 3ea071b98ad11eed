// `warpwhy device` and `warpwhy occupancy`, which need no GPU. Each returns the exit status.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace warpwhy::cli {

struct GpuChoice {
  std::string gpu;  ///< A name or a file; empty for the computer's own GPUs.
  std::filesystem::path json_file;
};

struct DeviceOptions {
  GpuChoice choice;
  bool list = false;
};

int device_command(const DeviceOptions& options);

struct OccupancyOptions {
  GpuChoice choice;
  int threads = 0;
  int registers = 32;
  int shared_bytes = 0;
};

/// "256", "32x8" or "32,8" as a number of threads. Throws Error.
int parse_block_threads(const std::string& text);

/// "49152" or "48K" as a number of bytes. Throws Error.
int parse_shared_bytes(const std::string& text);

int occupancy_command(const OccupancyOptions& options);

}  // namespace warpwhy::cli
