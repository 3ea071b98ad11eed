// What NVML says of a GPU. It needs no root. Where it is missing or does not know, the answers are zero or empty.
#pragma once

#include <cstdint>
#include <string>

#include "support/shared_library.h"

namespace warpwhy::bench {

class Monitor {
 public:
  /// `device` is CUDA's number, which need not be NVML's.
  explicit Monitor(int device);

  double sm_clock_mhz() const;

  /// A set of NVML's reasons for holding the clock down.
  uint64_t throttle_reasons() const;

  /// In one direction, after the line code and before the packets' headers.
  double pcie_gb_per_s() const;

 private:
  template <class Value, class... Arguments>
  Value ask(const char* function, Arguments... arguments) const;

  SharedLibrary nvml_{"libnvidia-ml.so.1"};
  void* handle_ = nullptr;
};

/// "power limit, heat". Being idle is no reason.
std::string throttling_text(uint64_t reasons);

}  // namespace warpwhy::bench
