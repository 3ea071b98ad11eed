#include "model/traffic.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "model/caches/reuse.h"
#include "model/caches/sampled_reads.h"
#include "model/caches/store_collisions.h"
#include "model/contention.h"
#include "model/dram_pages.h"
#include "model/dram_waits.h"
#include "model/share.h"

namespace warpwhy::model {
namespace {

using record::AccessKind;
using record::SiteTraffic;
using record::Space;

/// Returns the size of the stacks of all threads that one SM holds at a time.
double local_bytes_per_sm(const record::LaunchShape& shape, double stack_bytes) {
  return static_cast<double>(shape.resident_blocks()) * shape.threads_per_block * stack_bytes;
}

double local_bytes(const record::LaunchShape& shape, double stack_bytes) {
  return local_bytes_per_sm(shape, stack_bytes) * static_cast<double>(std::min<uint64_t>(shape.blocks, shape.sm_count));
}

SiteTraffic counted_traffic(const record::Trace& trace, size_t site) {
  const record::SiteTrace& counted = trace.launch.sites[site];
  SiteTraffic traffic{.line = trace.kernel->line_of[trace.kernel->sites[site].instruction],
                      .space = counted.space,
                      .kind = trace.kernel->sites[site].kind,
                      .requests = static_cast<double>(counted.requests),
                      .bulk_copies = static_cast<double>(counted.bulk_copies),
                      .pipeline = counted.pipeline,
                      .remote = counted.remote,
                      .neighbour_share = counted.neighbour_share,
                      .texel = counted.texel};
  const bool has_sectors = traffic.space != Space::kShared && traffic.space != Space::kConstant;
  (has_sectors ? traffic.sectors : traffic.passes) = static_cast<double>(counted.cost);
  (has_sectors ? traffic.ideal_sectors : traffic.ideal_passes) = static_cast<double>(counted.ideal);
  if (traffic.space == Space::kConstant && trace.kernel->sites[site].bytes > sizeof(uint64_t)) {
    // The constant cache gives 8 bytes at a time.
    traffic.passes *= 2;
    traffic.ideal_passes *= 2;
  }
  return traffic;
}

/// Keeps a short run from each of a few warps. It is their last whole one, which the cold start affects least.
void keep_reaches(SiteTraffic& traffic, const std::vector<std::vector<record::Reach>>& of_warps) {
  constexpr size_t kLongestRun = 32, kMostKept = 256;
  size_t fewest = SIZE_MAX;
  for (const std::vector<record::Reach>& reaches : of_warps)
    fewest = reaches.empty() ? fewest : std::min(fewest, reaches.size());
  if (fewest == SIZE_MAX || traffic.kind != AccessKind::kLoad) return;
  const size_t length = std::min(fewest, kLongestRun), first = (fewest / length - 1) * length;
  std::vector<record::Reach> kept;
  for (const std::vector<record::Reach>& reaches : of_warps) {
    if (!reaches.empty() && kept.size() + length <= kMostKept)
      kept.insert(kept.end(), &reaches[first], &reaches[first] + length);
  }
  if (std::adjacent_find(kept.begin(), kept.end(), std::not_equal_to<>()) == kept.end()) return;
  traffic.reaches = std::move(kept);
  traffic.run_length = static_cast<uint32_t>(length);
}

/// A site that the sample never reached misses in `unsampled_share` of its requests.
void apply_l1(SiteTraffic& traffic, const record::SiteShape& site, const L1Outcome& sampled, double unsampled_share) {
  const bool is_known = sampled.requests > 0;
  traffic.ideal_passes = std::max(traffic.requests * fewest_passes(site, traffic.space), traffic.ideal_sectors / 4);
  traffic.passes = std::max(traffic.ideal_passes, traffic.requests * share(sampled.passes, sampled.requests));
  if (is_known) traffic.data_share = sampled.data_passes / sampled.passes;
  traffic.trails = 2 * sampled.trailing_requests > sampled.requests;
  const double missed_share = is_known ? share(sampled.missed_sectors, sampled.sectors) : unsampled_share;
  traffic.l2_sectors = traffic.sectors * missed_share;
  traffic.l2_requests =
      is_known ? traffic.l2_sectors * share(sampled.missed_lines, sampled.missed_sectors)
               : missed_share * std::max(traffic.requests, traffic.sectors - traffic.ideal_sectors * 3 / 4);
  traffic.waits_for_l2 = is_known ? share(sampled.waiting_requests, sampled.requests) : unsampled_share;
  traffic.partial_share = share(sampled.partial_sectors, sampled.sectors);
  keep_reaches(traffic, sampled.reaches);
  traffic.is_scattered = 2 * sampled.scattered_requests > sampled.requests;
  // Lines at a regular distance mostly fare alike.
  constexpr double kIndependentShare = 0.25;
  const double lines =
      share(traffic.is_scattered ? sampled.missed_lines : sampled.distant_lines, sampled.waiting_requests);
  traffic.awaited_lines = std::lerp(1.0, std::max(1.0, lines), traffic.is_scattered ? 1 : kIndependentShare);
}

/// For a site that only the sample of L2 has seen.
void miss_at_least(double sectors, SiteTraffic& traffic) {
  const double missed_share = std::min(1.0, sectors / traffic.sectors);
  traffic.waits_for_l2 = std::max(traffic.waits_for_l2, missed_share);
  traffic.l2_sectors = std::max(traffic.l2_sectors, missed_share * traffic.sectors);
  traffic.l2_requests = std::max(traffic.l2_requests, traffic.l2_sectors / 4);
}

uint32_t sharing_warps(const L1Outcome& sampled, const record::LaunchShape& shape) {
  if (!shape.is_one_wave() || shape.blocks < shape.grid_blocks) return 1;
  const auto resident = static_cast<double>(shape.resident_blocks() * shape.warps_per_block);
  return static_cast<uint32_t>(
      std::clamp(std::round(share(sampled.waiting_requests, sampled.missing_requests)), 1.0, resident));
}

/// However long an SM works, it meets a line for the first time only once.
void apply_constant_cache(SiteTraffic& traffic, const ConstantOutcome& sampled, const record::LaunchShape& shape) {
  const double on_one_sm = traffic.requests / static_cast<double>(std::min<uint64_t>(shape.blocks, shape.sm_count));
  traffic.waits_for_dram = share(sampled.first, std::max(sampled.reads, on_one_sm));
  traffic.waits_for_l2 = std::lerp(share(sampled.missing, sampled.reads - sampled.first), 1.0, traffic.waits_for_dram);
  traffic.waits_for_l2 += share(sampled.further_misses, sampled.reads);
  traffic.l2_requests = traffic.requests * share(sampled.moving, sampled.reads);
  traffic.operand_lines = sampled.operand_lines;
}

void apply_merging(SiteTraffic& traffic, const StoreMerging& merging) {
  traffic.l2_sectors *= merging.sent;
  traffic.l2_requests = std::max(traffic.l2_requests * merging.sent_lines, traffic.l2_sectors / 4);
  traffic.partial_share *= 1 - merging.merged;
}

/// A word of a stack misses as far as what all threads have touched since its last use exceeds L2. Writing back begins
/// sooner.
void apply_l2_to_local(SiteTraffic& traffic, const ReuseDistances& reuse, const record::LaunchShape& shape,
                       const gpu::Timing& timing) {
  const auto chance_at = [&](double distance) {
    const double bytes = std::max(local_bytes(shape, distance), 1.0);
    const double written_back =
        traffic.kind == AccessKind::kLoad ? 0 : 1 - timing.l2_usable_bytes * timing.l2_local_share / bytes;
    return std::max(l2_miss_chance(bytes, timing), written_back);
  };
  // What has missed L1 is what was used longest ago.
  const double miss_chance = std::min(chance_at(reuse.shares.rbegin()->first),
                                      share(reuse.mean_of(chance_at) * traffic.sectors, traffic.l2_sectors));
  const double sectors = traffic.l2_sectors * miss_chance;
  (traffic.kind == AccessKind::kLoad ? traffic.dram_read_bytes : traffic.dram_write_bytes) =
      sectors * gpu::kSectorBytes;
  traffic.dram_accesses = traffic.is_scattered ? sectors : sectors * gpu::kSectorBytes / timing.dram_access_bytes;
  if (traffic.kind == AccessKind::kStore) {
    traffic.dram_read_bytes = traffic.dram_write_bytes * traffic.partial_share;
    traffic.dram_accesses *= 1 + traffic.partial_share;
  }
  traffic.waits_for_dram = any_line_misses(traffic, miss_chance);
}

/// The L2 model cannot tell that a load finds what the launch has stored, but DRAM gives no more than L1 misses.
void drop_reads_of_own_stores(std::vector<SiteTraffic>& sites, const gpu::Timing& timing) {
  double missed = 0, read = 0;
  for (const SiteTraffic& site : sites) {
    if (!site.is_global_load()) continue;
    missed += site.l2_sectors * std::max<double>(timing.dram_access_bytes, gpu::kSectorBytes);
    read += site.dram_read_bytes;
  }
  if (missed >= read) return;
  for (SiteTraffic& site : sites) {
    if (!site.is_global_load()) continue;
    site.dram_read_bytes *= missed / read;
    site.dram_accesses *= missed / read;
  }
}

/// The L2 model does not know which loads L1 serves. What it gives to a site that never asked for it, others did.
void pass_on_later_misses(const std::vector<L2Outcome>& in_l2, std::vector<SiteTraffic>& sites) {
  const auto asked = [](const SiteTraffic& site) { return site.l2_sectors * gpu::kSectorBytes; };
  std::vector<std::reference_wrapper<SiteTraffic>> loads;
  for (size_t site = 0; site < sites.size(); ++site) {
    // A first reader that asks for nothing reads what the launch has stored.
    if (sites[site].is_global_load() && (asked(sites[site]) > 0 || in_l2[site].read_first == 0))
      loads.emplace_back(sites[site]);
  }
  double surplus = 0, room = 0;
  for (const SiteTraffic& site : loads)
    (site.dram_read_bytes > asked(site) ? surplus : room) += std::abs(site.dram_read_bytes - asked(site));
  const double moved = std::min(surplus, room);
  if (moved == 0) return;
  double accesses = 0;
  for (SiteTraffic& site : loads) {
    if (site.dram_read_bytes <= asked(site)) continue;
    const double given = (1 - asked(site) / site.dram_read_bytes) * moved / surplus;
    accesses += given * site.dram_accesses;
    site.dram_accesses *= 1 - given;
    site.dram_read_bytes *= 1 - given;
  }
  for (SiteTraffic& site : loads) {
    const double taken = std::max(0.0, asked(site) - site.dram_read_bytes) / room;
    site.dram_accesses += taken * accesses;
    site.dram_read_bytes += taken * moved;
  }
}

void add_collisions(const record::Trace& trace, const std::vector<L2Outcome>& in_l2, const gpu::Timing& timing,
                    std::vector<SiteTraffic>& sites) {
  double updated = 0, fetched = 0;
  for (const L2Outcome& outcome : in_l2) {
    updated += outcome.rewritten;
    fetched += outcome.fetched_for_update;
  }
  if (fetched == 0) return;
  const std::vector<double> times = collision_times_ns(trace, timing);
  for (size_t site = 0; site < sites.size(); ++site) sites[site].collision_ns = fetched / updated * times[site];
}

}  // namespace

std::vector<SiteTraffic> site_traffic(const record::Trace& trace, const gpu::Gpu& gpu, const SampleReplay& sample,
                                      L2Change& l2) {
  const record::LaunchTrace& launch = trace.launch;
  const gpu::Timing& timing = gpu.timing;
  const auto& [in_l1, merging, constants, stack_bytes, reuse] = sample;
  std::vector<SiteTraffic> sites;
  std::vector<bool> is_scattered;
  bool uses_local = false;
  for (uint32_t site = 0; site < launch.sites.size(); ++site) {
    SiteTraffic& traffic = sites.emplace_back(counted_traffic(trace, site));
    const bool may_hit = traffic.kind == AccessKind::kLoad && !trace.kernel->sites[site].bypasses_l1;
    if (traffic.sectors > 0)
      apply_l1(traffic, trace.kernel->sites[site], in_l1[site], may_hit ? timing.unsampled_miss_share : 1);
    traffic.sharing_warps = sharing_warps(in_l1[site], launch.shape);
    if (traffic.space == Space::kConstant) apply_constant_cache(traffic, constants[site], launch.shape);
    apply_merging(traffic, merging[site]);
    is_scattered.push_back(traffic.is_scattered && traffic.kind != AccessKind::kAtomic);
    uses_local = uses_local || traffic.space == Space::kLocal;
  }

  const std::vector<L2Outcome> in_l2 =
      replay_in_l2(trace, is_scattered, uses_local ? local_bytes(launch.shape, stack_bytes) : 0, timing, l2);
  for (uint32_t site = 0; site < sites.size(); ++site) {
    SiteTraffic& traffic = sites[site];
    const L2Outcome& outcome = in_l2[site];
    if (traffic.sectors == 0) continue;
    if (traffic.space == Space::kLocal) {
      apply_l2_to_local(traffic, reuse[site], launch.shape, timing);
      continue;
    }
    if (traffic.kind == AccessKind::kAtomic)
      traffic.l2_sectors = static_cast<double>(launch.sites[site].atomic_sectors);
    if (in_l1[site].requests == 0 && traffic.kind == AccessKind::kLoad)
      miss_at_least(outcome.touches * record::kGranuleBytes / gpu::kSectorBytes, traffic);
    traffic.dram_read_bytes = outcome.read_bytes;
    traffic.dram_write_bytes = outcome.written_bytes;
    traffic.dram_accesses = outcome.accesses;
    traffic.rewritten_share = share(outcome.rewritten, outcome.written);
  }
  drop_reads_of_own_stores(sites, timing);
  add_collisions(trace, in_l2, timing, sites);
  share_reads_with_grid(launch, timing, sites);
  pass_on_later_misses(in_l2, sites);
  charge_for_pieces(in_l1, in_l2, timing, sites);
  add_dram_waits(launch, in_l1, in_l2, timing, sites);
  add_hot_spots(trace, timing, sites);
  return sites;
}

SiteTraffic spill_traffic(AccessKind kind, double requests, double words, double stack_bytes,
                          const record::LaunchShape& shape, const gpu::Gpu& gpu) {
  const double misses = kind == AccessKind::kStore
                            ? 1
                            : std::max(0.0, 1 - share(l1_capacity(gpu, shape), local_bytes_per_sm(shape, stack_bytes)));
  SiteTraffic traffic{.space = Space::kLocal,
                      .kind = kind,
                      .requests = requests,
                      .passes = words,
                      .ideal_passes = words,
                      .sectors = 4 * words,
                      .ideal_sectors = 4 * words,
                      .l2_sectors = 4 * words * misses,
                      .l2_requests = words * misses,
                      .waits_for_l2 = misses};
  apply_l2_to_local(traffic, {{{stack_bytes, 1}}}, shape, gpu.timing);
  return traffic;
}

}  // namespace warpwhy::model
