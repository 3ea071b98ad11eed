#include "model/stack_use.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "model/caches/l1_model.h"

namespace warpwhy::model {
namespace {

constexpr size_t kWordBytes = 4;

/// Code that few warps run counts for as little.
double spilled_bytes(const record::Trace& trace) {
  const double warps = trace.launch.shape.warps();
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

/// A thread uses no more of its arrays than it stores.
double stored_bytes(const record::Trace& trace) {
  double bytes = 0;
  for (size_t site = 0; site < trace.launch.sites.size(); ++site) {
    const record::SiteTrace& counted = trace.launch.sites[site];
    if (counted.space == record::Space::kLocal && trace.kernel->sites[site].kind != record::AccessKind::kLoad)
      bytes += static_cast<double>(counted.cost) * gpu::kSectorBytes / gpu::kWarpSize;
  }
  return bytes / trace.launch.shape.warps();
}

/// The requests of one warp, by site.
struct Reuses {
  double firsts = 0, repeats = 0;
  std::map<double, double> repeats_by_distance;
};

/// A store goes to DRAM unless the word's last store is still in L2, whatever has read it since.
std::vector<Reuses> reuses_in(const record::WarpTrace& warp, const record::KernelShape& kernel, double spilled) {
  struct Word {
    size_t used_at = 0, stored_at = 0;
  };
  std::vector<Reuses> reuses(kernel.sites.size());
  std::unordered_map<uint64_t, Word> words;
  std::vector<size_t> last_uses;  // Of all words, in order.
  size_t now = 0;
  for (const record::TracedRequest& request : warp.requests) {
    if (request.space != record::Space::kLocal) continue;
    const bool is_load = kernel.sites[request.site].kind == record::AccessKind::kLoad;
    Reuses& of_site = reuses[request.site];
    const double share = 1.0 / request.line_count;
    for (const record::TouchedLine line : lines_of(warp, request)) {
      Word& word = words[line.line()];
      if (const size_t since = is_load ? word.used_at : word.stored_at; since > 0) {
        const auto touched = static_cast<size_t>(last_uses.end() - std::ranges::lower_bound(last_uses, since));
        of_site.repeats += share;
        of_site.repeats_by_distance[spilled + static_cast<double>(kWordBytes * touched)] += share;
      } else {
        of_site.firsts += share;
      }
      if (word.used_at > 0) last_uses.erase(std::ranges::lower_bound(last_uses, word.used_at));
      last_uses.push_back(word.used_at = ++now);
      if (!is_load) word.stored_at = now;
    }
  }
  return reuses;
}

}  // namespace

double used_stack_bytes(const record::Trace& trace) {
  if (trace.launch.shape.stack_bytes == 0) return 0;
  return std::min<double>(trace.launch.shape.stack_bytes,
                          std::min(array_bytes(trace.launch), stored_bytes(trace)) + spilled_bytes(trace));
}

double ReuseDistances::mean_of(const std::function<double(double bytes)>& chance) const {
  double mean = 0;
  for (const auto& [bytes, share] : shares) mean += share * chance(bytes);
  return mean;
}

std::vector<ReuseDistances> stack_reuse(const record::Trace& trace, double used_bytes) {
  const record::LaunchTrace& launch = trace.launch;
  std::vector<ReuseDistances> distances(launch.sites.size(), {{{used_bytes, 1}}});
  if (used_bytes == 0 || launch.sampled_blocks.empty()) return distances;
  const std::vector<Reuses> reuses =
      reuses_in(launch.sampled_blocks.front().warps.front(), *trace.kernel, spilled_bytes(trace));
  for (size_t site = 0; site < reuses.size(); ++site) {
    const Reuses& sampled = reuses[site];
    if (sampled.repeats == 0) continue;
    // The sample may end long before its warp does.
    const double requests = static_cast<double>(launch.sites[site].requests) / launch.shape.warps();
    const double first_share = sampled.firsts / std::max(requests, sampled.firsts + sampled.repeats);
    distances[site].shares[used_bytes] = first_share;
    for (const auto& [bytes, repeats] : sampled.repeats_by_distance)
      distances[site].shares[std::min(bytes, used_bytes)] += (1 - first_share) * repeats / sampled.repeats;
  }
  return distances;
}

}  // namespace warpwhy::model
