// needless-shared-memory: a tile is a plain copy of global memory, and is read so seldom that the caches would do.

#include "rules/kernel/access_pattern.h"
#include "rules/kernel/candidate.h"
#include "rules/kernel/what_if.h"

namespace warpwhy::rules {
namespace {

using record::Access;
using record::AccessKind;
using record::Space;
using record::Workload;

/// Reads of each staged value; with more, the tile is an ordinary design even where the caches would keep up.
constexpr double kMostReuse = 7.5;
/// Accesses with less of the traffic than this, such as a halo's, may have any pattern.
constexpr double kMinorShare = 0.15;

double bytes_moved(const Access& access) { return static_cast<double>(access.lanes) * access.bytes_per_lane; }

double bytes_moved(const std::vector<Access>& accesses, Space space, AccessKind kind,
                   const record::SourceLine* on = nullptr) {
  double bytes = 0;
  for (const Access& access : accesses) {
    const bool is_there = on == nullptr || is_same_line(access.source, *on);
    if (access.space == space && access.kind == kind && is_there) bytes += bytes_moved(access);
  }
  return bytes;
}

/// Whether global memory would serve the same lanes well. A transpose's tile fails this, as does a serial sum's.
bool runs_along_rows(const Access& access) {
  constexpr uint64_t kShortestRun = 8;
  const AccessPattern pattern = infer_pattern(access);
  return access.lanes >= kShortestRun * access.requests &&
         (pattern.kind == AccessPattern::Kind::kConsecutive || pattern.kind == AccessPattern::Kind::kSparseLanes ||
          (pattern.kind == AccessPattern::Kind::kRuns && pattern.run_lanes >= kShortestRun));
}

/// The store that fills most of the tile, or null if shared memory does more than hold a copy.
const Access* staging_store(const std::vector<Access>& accesses, double written, double read) {
  const Access* largest = nullptr;
  for (const Access& access : accesses) {
    if (access.space != Space::kShared) continue;
    const bool is_store = access.kind == AccessKind::kStore;
    const bool is_minor = bytes_moved(access) < kMinorShare * (is_store ? written : read);
    if (access.kind == AccessKind::kAtomic || (!is_minor && !runs_along_rows(access))) return nullptr;
    if (!is_store) continue;
    // A reduction or a scan stores what it has worked out from the tile.
    if (bytes_moved(accesses, Space::kShared, AccessKind::kLoad, &access.source) > 0) return nullptr;
    if (!is_minor && bytes_moved(accesses, Space::kGlobal, AccessKind::kLoad, &access.source) == 0) return nullptr;
    if (largest == nullptr || bytes_moved(access) > bytes_moved(*largest)) largest = &access;
  }
  return largest;
}

/// With no barrier between them, the compiler starts the loads of a straight run of code together.
void load_early(Workload& workload) {
  const auto is_load = [&](const record::MachineOp& op) {
    return op.site >= 0 && workload.sites[op.site].space == Space::kGlobal &&
           workload.sites[op.site].kind == AccessKind::kLoad;
  };
  for (const record::CodeNode& node : workload.nodes) hoist_ops(workload, node, is_load);
}

void read_through_the_caches(Workload& workload, const gpu::Timing& timing, double reuse) {
  // A warp's row of a tile seldom starts on a cache line.
  constexpr double kPassesForEach = 1.5, kSectorsInAPass = 4;
  drop_ops(workload, [&](const record::MachineOp& op) {
    if (op.site < 0) return op.unit == record::Unit::kBarrier;
    return workload.sites[op.site].space == Space::kShared && workload.sites[op.site].kind == AccessKind::kStore;
  });
  // The load that filled the tile becomes the first read of each value.
  const auto reads_tile = [&](const record::MachineOp& op) {
    return op.site >= 0 && workload.sites[op.site].space == Space::kShared;
  };
  const double share_left = std::max(0.0, 1 - 1 / reuse);
  repeat_ops(workload, [&](const record::MachineOp& op, uint32_t /*node*/) { return reads_tile(op) ? share_left : 1; });
  load_early(workload);
  for (record::SiteTraffic& site : workload.sites) {
    if (site.space != Space::kShared) continue;
    if (site.kind == AccessKind::kStore || share_left == 0) {
      site = {};
      continue;
    }
    scale_traffic(site, share_left);
    site.space = Space::kGlobal;
    site.passes = kPassesForEach * site.ideal_passes;
    site.sectors = kSectorsInAPass * site.ideal_passes;
    if (timing.l1_caches_global_loads) continue;
    site.l2_sectors = site.sectors;
    site.l2_requests = site.passes;
    site.waits_for_l2 = 1;
  }
}

Draft staging_finding(const Case& where, const Access& store, double reuse) {
  const Phrase name = store.variable.empty() ? "shared memory" : Phrase("`{array}`", store.variable);
  const Fact times = as_ratio(reuse);
  return {.message = Phrase("each value copied into {} is read only {}", name,
                            times.text == "1" ? "once" : Phrase("{reads} times", times)),
          .evidence = {Phrase("The {cache} cache would serve those reads, and the copy adds stores{}.",
                              where.profile.gpu.timing.l1_caches_global_loads ? "L1" : "L2",
                              where.execution.totals.barriers > 0 ? " and a barrier" : "")},
          .fix = Phrase(
              "Read global memory directly and remove {}. If the kernel overwrites its input, write to a second array.",
              store.variable.empty() ? "the copy" : name)};
}

}  // namespace

std::vector<Candidate> find_needless_shared_memory(const Case& where) {
  const std::vector<Access>& accesses = where.execution.accesses;
  const double written = bytes_moved(accesses, Space::kShared, AccessKind::kStore);
  const double read = bytes_moved(accesses, Space::kShared, AccessKind::kLoad);
  if (written == 0 || read == 0 || read > kMostReuse * written || where.kernel.source.file.empty()) return {};
  // A tile that yields few results is being summed, and one that holds little of the input is a table.
  if (bytes_moved(accesses, Space::kGlobal, AccessKind::kStore) < kMinorShare * written ||
      written < kMinorShare * bytes_moved(accesses, Space::kGlobal, AccessKind::kLoad)) {
    return {};
  }
  // Where much is computed from each value, registers make the few reads go far, and the tile feeds those.
  constexpr double kMostOperationsForAWord = 20;
  const record::Counters& totals = where.execution.totals;
  const auto operations = static_cast<double>(totals.fp16_operations + totals.fp32_operations + totals.fp64_operations);
  if (operations > kMostOperationsForAWord * written / sizeof(float)) return {};
  const Access* store = staging_store(accesses, written, read);
  if (store == nullptr) return {};

  Candidate candidate{.source = store->source, .extent = 1, .is_always_noted = true, .yields_to = {"low-occupancy"}};
  candidate.what_if = [&where, reuse = read / written](Workload& workload) {
    read_through_the_caches(workload, where.profile.gpu.timing, reuse);
  };
  candidate.describe = [&where, store, reuse = read / written] { return staging_finding(where, *store, reuse); };
  return {candidate};
}

}  // namespace warpwhy::rules
