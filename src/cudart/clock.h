#pragma once

#include <cstdint>

namespace warpwhy::cudart {

enum class Route : uint8_t { kWithinDevice, kAcrossBus };

/// The simulated GPU's time, which events read. Only the device's thread uses it.
///
/// It holds no model of a kernel's run time: a launch takes its fixed cost alone. The figures are round numbers of
/// the right order for a current GPU, and were not measured.
class SimulatedClock {
 public:
  double now_ns() const { return now_ns_; }

  void add_launch() { now_ns_ += kOperationNs; }
  void add_transfer(uint64_t bytes, Route route) {
    now_ns_ +=
        kOperationNs + static_cast<double>(bytes) / (route == Route::kAcrossBus ? kBusBytesPerNs : kDramBytesPerNs);
  }

 private:
  static constexpr double kOperationNs = 2000, kBusBytesPerNs = 25, kDramBytesPerNs = 1000;

  double now_ns_ = 0;
};

}  // namespace warpwhy::cudart
