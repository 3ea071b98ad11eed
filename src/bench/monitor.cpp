// Some toolkits lack nvml.h, so the few numbers that it would give are here.
#include "bench/monitor.h"

#include <fmt/core.h>

#include <array>
#include <vector>

#include "bench/device.h"
#include "support/text.h"

namespace warpwhy::bench {

Monitor::Monitor(int device) {
  if (nvml_.call("nvmlInit_v2") != 0) return;
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "cudaGetDeviceProperties");
  const std::string bus_id =
      fmt::format("{:08x}:{:02x}:{:02x}.0", properties.pciDomainID, properties.pciBusID, properties.pciDeviceID);
  if (nvml_.call("nvmlDeviceGetHandleByPciBusId_v2", bus_id.c_str(), &handle_) != 0) handle_ = nullptr;
}

template <class Value, class... Arguments>
Value Monitor::ask(const char* function, Arguments... arguments) const {
  Value value = 0;
  return handle_ != nullptr && nvml_.call(function, handle_, arguments..., &value) == 0 ? value : 0;
}

double Monitor::sm_clock_mhz() const {
  constexpr int kSmClock = 1;
  return ask<unsigned>("nvmlDeviceGetClockInfo", kSmClock);
}

uint64_t Monitor::throttle_reasons() const {
  return ask<unsigned long long>("nvmlDeviceGetCurrentClocksThrottleReasons");
}

double Monitor::pcie_gb_per_s() const {
  constexpr std::array kGbPerSecondOfALane = {0.0, 0.25, 0.5, 0.985, 1.969, 3.938, 7.563};
  const auto generation = ask<unsigned>("nvmlDeviceGetMaxPcieLinkGeneration");
  if (generation >= kGbPerSecondOfALane.size()) return 0;
  return kGbPerSecondOfALane.at(generation) * ask<unsigned>("nvmlDeviceGetCurrPcieLinkWidth");
}

std::string throttling_text(uint64_t reasons) {
  constexpr std::array<std::pair<uint64_t, const char*>, 4> kReasons = {{{0x2 | 0x10 | 0x100, "a clock setting"},
                                                                         {0x4 | 0x80, "the power limit"},
                                                                         {0x20 | 0x40, "heat"},
                                                                         {0x8, "a hardware slowdown"}}};
  std::vector<std::string> names;
  for (const auto& [bits, name] : kReasons) {
    if ((reasons & bits) != 0) names.emplace_back(name);
  }
  return join(names, ", ");
}

}  // namespace warpwhy::bench
