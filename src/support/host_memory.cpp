#include "support/host_memory.h"

#include <fmt/core.h>
#include <sys/sysinfo.h>

#include <fstream>

namespace warpwhy {

uint64_t host_memory_bytes() {
  static const uint64_t kBytes = [] {
    struct sysinfo computer {};
    ::sysinfo(&computer);
    return (uint64_t{computer.totalram} + computer.totalswap) * computer.mem_unit;
  }();
  return kBytes;
}

std::string gigabytes_text(uint64_t bytes) { return fmt::format("{:.1f} GB", static_cast<double>(bytes) / 1e9); }

uint64_t out_of_memory_kills() {
  std::ifstream statistics("/proc/vmstat");
  std::string name;
  for (uint64_t count = 0; statistics >> name >> count;) {
    if (name == "oom_kill") return count;
  }
  return 0;
}

}  // namespace warpwhy
