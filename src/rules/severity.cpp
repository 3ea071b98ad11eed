#include "rules/severity.h"

#include <algorithm>

namespace warpwhy::rules {
namespace {

// In an SM's cycles. It issues four instructions a cycle and makes one pass through the banks; a sector takes a little
// over two cycles of its share of DRAM, and less from a cache.
constexpr double kCyclesPerInstruction = 0.25;
constexpr double kCyclesPerWavefront = 1;
constexpr double kCyclesPerSector = 2;
/// With fewer warps than this, an ordinary kernel cannot cover the latency of memory.
constexpr double kSufficientOccupancy = 0.3;
constexpr double kWarningGain = 0.1;
constexpr double kHiddenWeight = 0.01;

double busiest_unit_cycles(const profile::Counters& totals, const Waste& removed) {
  const auto left = [](uint64_t total, uint64_t part) { return static_cast<double>(total - std::min(total, part)); };
  const uint64_t sectors =
      totals.global_load_sectors + totals.global_store_sectors + totals.local_load_sectors + totals.local_store_sectors;
  return std::max({kCyclesPerInstruction * left(totals.warp_instructions, removed.warp_instructions),
                   kCyclesPerWavefront * left(totals.shared_wavefronts, removed.wavefronts),
                   kCyclesPerSector * left(sectors, removed.sectors)});
}

}  // namespace

Verdict judge(const profile::Counters& totals, const Waste& waste) {
  const double before = busiest_unit_cycles(totals, {});
  double after = busiest_unit_cycles(totals, waste);
  if (waste.limiting_occupancy) after *= std::min(1.0, *waste.limiting_occupancy / kSufficientOccupancy);
  const double saved = before - after;
  const bool matters = before > 0 && saved >= kWarningGain * before;
  // A waste that hides behind a busier unit saves nothing, but the larger of two such should still come first.
  const double hidden = kCyclesPerInstruction * static_cast<double>(waste.warp_instructions) +
                        kCyclesPerWavefront * static_cast<double>(waste.wavefronts) +
                        kCyclesPerSector * static_cast<double>(waste.sectors);
  return {matters ? profile::Severity::kWarning : profile::Severity::kNote, std::nullopt,
          saved + kHiddenWeight * hidden};
}

}  // namespace warpwhy::rules
