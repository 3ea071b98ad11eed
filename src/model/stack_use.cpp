#include "model/stack_use.h"

#include <algorithm>
#include <set>

#include "model/caches/l1_model.h"

namespace warpwhy::model {
namespace {

/// Code that few warps run counts for as little.
double spilled_bytes(const record::Trace& trace) {
  const double warps = static_cast<double>(trace.launch.shape.blocks) * trace.launch.shape.warps_per_block;
  double bytes = 0;
  for (size_t index = 0; index < trace.kernel->segments.size(); ++index) {
    const std::vector<record::Translation>& translations = trace.kernel->segments[index].translations;
    if (translations.empty()) continue;
    const double share = std::min(1.0, static_cast<double>(trace.launch.segments[index].warps) / warps);
    for (const record::MachineBlock& block : translations.front().blocks) {
      for (const record::PlacedOp& placed : block.ops)
        bytes += placed.is_spill() && placed.is_local_store ? share * placed.bytes : 0;
    }
  }
  return bytes;
}

/// A sampled warp shows them if it has long stopped coming to new words.
double array_bytes(const record::LaunchTrace& launch) {
  const auto is_local = [](const record::SiteTrace& site) {
    return site.space == record::Space::kLocal && site.requests > 0;
  };
  if (std::ranges::none_of(launch.sites, is_local)) return 0;
  if (launch.sampled_blocks.empty()) return launch.shape.stack_bytes;
  constexpr size_t kWordBytes = 4;
  std::set<uint64_t> words;  // A line holds one word of each lane.
  size_t visits = 0, grown_at = 0;
  const record::WarpTrace& warp = launch.sampled_blocks.front().warps.front();
  for (const record::TracedRequest& request : warp.requests) {
    if (request.space != record::Space::kLocal) continue;
    ++visits;
    for (const record::TouchedLine line : lines_of(warp, request)) {
      if (words.insert(line.line()).second) grown_at = visits;
    }
  }
  return visits > 0 && visits >= 2 * grown_at ? static_cast<double>(kWordBytes * words.size())
                                              : launch.shape.stack_bytes;
}

}  // namespace

double used_stack_bytes(const record::Trace& trace) {
  if (trace.launch.shape.stack_bytes == 0) return 0;
  return std::min<double>(trace.launch.shape.stack_bytes, array_bytes(trace.launch) + spilled_bytes(trace));
}

}  // namespace warpwhy::model
