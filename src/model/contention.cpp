#include "model/contention.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "model/caches/l1_model.h"
#include "model/caches/request_weights.h"

namespace warpwhy::model {
namespace {

using record::AccessKind;
using record::SiteTraffic;

double turn_ns(const record::SiteShape& site, const record::SiteTrace& counted, const gpu::Timing& timing) {
  if (site.kind != AccessKind::kAtomic) return timing.store_same_address_ns;
  // Where each request covers several sectors, one sum need not wait for the last.
  if (counted.cost > counted.requests && counted.atomic_sectors <= counted.cost) {
    constexpr double kSectorShare = 0.85;
    const double sector_ns = kSectorShare * timing.atomic_same_address_ns;
    return site.is_float && site.bytes == 8 ? std::max(sector_ns, timing.store_same_address_ns) : sector_ns;
  }
  return site.is_float ? timing.float_atomic_same_address_ns : timing.atomic_same_address_ns;
}

/// The busiest slice has its share of the other turns too, and more than that for a while.
double serial_ns(const record::SiteShape& site, const record::SiteTrace& counted, const gpu::Timing& timing) {
  const double each_ns = std::floor(1000 * turn_ns(site, counted, timing)) / 1000;
  const auto busiest = static_cast<double>(counted.serialised_accesses);
  if (site.kind != AccessKind::kAtomic) return busiest * each_ns;
  const double slices = timing.atomics_per_ns * timing.atomic_same_address_ns;
  const auto turns = static_cast<double>(counted.atomic_sectors);
  const double repeated = std::max(0.0, turns - static_cast<double>(counted.cost));
  const double spread_ns =
      (repeated * each_ns + (turns - repeated) * std::min(each_ns, timing.atomic_same_address_ns)) / slices;
  return std::hypot(busiest * each_ns, spread_ns);
}

/// For each global load and atomic whose sampled requests all go to one line, that line.
std::map<uint32_t, uint64_t> only_lines(const record::Trace& trace, const std::vector<SiteTraffic>& sites) {
  std::vector<std::set<uint64_t>> lines_of_site(sites.size());
  for (const record::BlockTrace& block : trace.launch.sampled_blocks) {
    for (const record::WarpTrace& warp : block.warps) {
      for (const record::TracedRequest& request : warp.requests) {
        if (request.space != record::Space::kGlobal || lines_of_site[request.site].size() > 1) continue;
        for (const record::TouchedLine line : lines_of(warp, request)) lines_of_site[request.site].insert(line.line());
      }
    }
  }
  std::map<uint32_t, uint64_t> only;
  for (uint32_t site = 0; site < sites.size(); ++site) {
    if (lines_of_site[site].size() == 1 && sites[site].kind != AccessKind::kStore)
      only[site] = *lines_of_site[site].begin();
  }
  return only;
}

/// Atomics that always go to one line take turns with each other, whichever instruction makes them.
void find_shared_hot_spots(const std::map<uint32_t, uint64_t>& only, std::vector<SiteTraffic>& sites) {
  std::map<uint64_t, uint32_t> first_site;
  for (const auto& [site, line] : only) {
    if (sites[site].kind != AccessKind::kAtomic) continue;
    const auto [first, is_new] = first_site.try_emplace(line, site);
    if (!is_new) sites[site].shares_hot_spot_with = static_cast<int>(first->second);
  }
}

bool is_retried(const record::SegmentShape& segment, uint32_t site) {
  if (segment.loop < 0 || segment.translations.empty()) return false;
  return std::ranges::any_of(segment.translations.front().blocks, [site](const record::MachineBlock& block) {
    return std::ranges::any_of(block.ops, [site](const record::PlacedOp& placed) {
      return placed.op.site == static_cast<int>(site) && placed.op.origin == record::Origin::kRetryableAtomic;
    });
  });
}

/// Where a thread looks at a word and swaps it only if its own value is better, few do so on the simulator. On a card
/// all threads of the first wave see the first value, and try once.
void add_first_tries(const record::Trace& trace, const std::map<uint32_t, uint64_t>& only, const gpu::Timing& timing,
                     std::vector<SiteTraffic>& sites) {
  const record::LaunchShape& shape = trace.launch.shape;
  const std::vector<uint32_t> segment_of = segments_of_sites(*trace.kernel);
  for (const auto& [load, line] : only) {
    const uint32_t swap = load + 1;
    if (sites[load].kind != AccessKind::kLoad || swap == sites.size()) continue;
    // The sample may well have none of the swaps.
    const record::SiteTrace& counted = trace.launch.sites[swap];
    const bool is_at_one_place = counted.atomic_sectors > 0 && counted.serialised_accesses == counted.atomic_sectors &&
                                 (!only.contains(swap) || only.at(swap) == line);
    const record::SegmentShape& loop = trace.kernel->segments[segment_of[swap]];
    if (!is_at_one_place || !is_retried(loop, swap) || trace.kernel->segments[segment_of[load]].loop == loop.loop)
      continue;
    const double lanes = std::min(static_cast<double>(trace.launch.segments[segment_of[load]].lanes),
                                  static_cast<double>(shape.blocks) * shape.threads_per_block) *
                         shape.first_wave_share();
    sites[swap].serial_ns = std::max(sites[swap].serial_ns, lanes * timing.atomic_same_address_ns);
  }
}

bool is_global_store(const SiteTraffic& site) {
  return site.kind == AccessKind::kStore && site.space == record::Space::kGlobal;
}

/// Returns the few lines that block after block stores to, if there are such.
std::set<uint64_t> common_lines(const record::Trace& trace, const std::vector<SiteTraffic>& sites) {
  constexpr size_t kMostLines = 1024, kEnoughWriters = 8, kFewestBlocks = 3;
  std::set<uint64_t> all;
  size_t sum_over_blocks = 0;
  for (const record::BlockTrace& block : trace.launch.sampled_blocks) {
    std::set<uint64_t> own;
    for (const record::WarpTrace& warp : block.warps) {
      for (const record::TracedRequest& request : warp.requests) {
        if (!is_global_store(sites[request.site])) continue;
        for (const record::TouchedLine line : lines_of(warp, request)) own.insert(line.line());
      }
    }
    sum_over_blocks += own.size();
    all.merge(own);
    if (all.size() > kMostLines) return {};
  }
  const size_t sampled = trace.launch.sampled_blocks.size();
  const bool are_common = sampled >= kFewestBlocks && sum_over_blocks >= std::min(kEnoughWriters, sampled) * all.size();
  return are_common ? all : std::set<uint64_t>();
}

bool fit_in_queue(const std::set<uint64_t>& lines, const gpu::Timing& timing) {
  constexpr double kQueuedFactor = 4.5;
  return static_cast<double>(lines.size()) <= kQueuedFactor * timing.store_merge_lines;
}

/// About one sector for each request is left to go to L2.
void merge_in_queue(SiteTraffic& traffic) {
  traffic.l2_sectors = std::min(traffic.l2_sectors, traffic.requests);
  traffic.l2_requests = std::min(traffic.l2_requests, traffic.l2_sectors);
}

/// The time of each store where stores merge in their SM's queue. With the fewest lines, one slice is the limit even
/// so. Fewer merge as there is more work between them.
double merged_store_ns(double lines, double instructions_apart, const gpu::Timing& timing) {
  constexpr double kOneLineFactor = 7.5, kLinesExponent = 0.72, kApartFactor = 2.1, kFarApart = 100;
  return timing.l2_common_store_ns *
         std::max(kOneLineFactor / std::pow(lines, kLinesExponent),
                  std::lerp(1.0, kApartFactor, std::min(1.0, instructions_apart / kFarApart)));
}

/// So few lines lie in few slices of L2, and unevenly. If they fit in an SM's queue of stores, most stores merge there,
/// and what takes time is that each warp waits for its store before it ends or makes the next.
double common_stores_ns(const std::set<uint64_t>& lines, const std::vector<SiteTraffic>& sites,
                        const record::Trace& trace, const gpu::Timing& timing) {
  constexpr double kSectorShare = 0.7, kEvenSlices = 40, kUnmergedFactor = 11.5, kEndingFactor = 1.6;
  double sectors = 0, requests = 0;
  for (const SiteTraffic& site : sites) {
    sectors += is_global_store(site) ? site.sectors : 0;
    requests += is_global_store(site) ? site.requests : 0;
  }
  std::set<uint64_t> slices;
  for (const uint64_t line : lines)
    slices.insert(line * gpu::kLineBytes / static_cast<uint64_t>(timing.l2_interleave_bytes));
  const double unmerged_ns = sectors * kSectorShare * timing.atomic_same_address_ns *
                             (1 / static_cast<double>(slices.size()) + 1 / kEvenSlices);
  const auto count = static_cast<double>(lines.size());
  if (!fit_in_queue(lines, timing))
    return unmerged_ns * count / std::max(count, kUnmergedFactor * timing.store_merge_lines);
  const auto warps = static_cast<double>(trace.launch.shape.blocks * trace.launch.shape.warps_per_block);
  uint64_t instructions = 0;
  for (size_t index = 0; index < trace.launch.segments.size(); ++index)
    instructions += trace.launch.segments[index].warps * trace.kernel->segments[index].instruction_count;
  const double each_ns = merged_store_ns(count, static_cast<double>(instructions) / requests, timing);
  return std::min(unmerged_ns, std::max(requests * each_ns, kEndingFactor * warps * timing.l2_common_store_ns));
}

}  // namespace

void add_hot_spots(const record::Trace& trace, const gpu::Timing& timing, std::vector<SiteTraffic>& sites) {
  const std::map<uint32_t, uint64_t> only = only_lines(trace, sites);
  find_shared_hot_spots(only, sites);
  const std::set<uint64_t> lines = common_lines(trace, sites);
  double stored = 0;
  for (const SiteTraffic& traffic : sites) stored += is_global_store(traffic) ? traffic.sectors : 0;
  const double all_ns = lines.empty() ? 0 : common_stores_ns(lines, sites, trace, timing);
  int first_store = -1;
  for (size_t site = 0; site < sites.size(); ++site) {
    SiteTraffic& traffic = sites[site];
    if (traffic.sectors == 0 || traffic.space == record::Space::kLocal) continue;
    traffic.serial_ns = serial_ns(trace.kernel->sites[site], trace.launch.sites[site], timing);
    if (lines.empty() || !is_global_store(traffic)) continue;
    traffic.has_common_lines = true;
    if (fit_in_queue(lines, timing)) merge_in_queue(traffic);
    const double common_ns = all_ns * traffic.sectors / stored;
    if (common_ns < traffic.serial_ns) continue;
    traffic.serial_ns = common_ns;
    traffic.shares_hot_spot_with = first_store;
    if (first_store < 0) first_store = static_cast<int>(site);
  }
  add_first_tries(trace, only, timing, sites);
}

}  // namespace warpwhy::model
