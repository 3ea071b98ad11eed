// low-reuse: the same values are loaded again and again, and each load feeds only an operation or two.

#include <algorithm>
#include <cmath>
#include <map>

#include "rules/kernel/data_view.h"
#include "rules/kernel/repeated_passes.h"

namespace warpwhy::rules {
namespace {

using record::AccessKind;
using record::Space;

constexpr double kLeastReads = 8, kLeastLanes = 20;
/// Values loaded for each multiply-add: by a patch of 8 by 8 results, and the fewest that are worth reporting.
constexpr double kBestLoadsPerProduct = 0.25, kLeastLoadsPerProduct = 0.6;
/// From this many reads of each value on, a tile in shared memory is advised. It holds this many steps of the loop.
constexpr double kReadsOfAProduct = 100, kTileDepth = 8;
constexpr double kLeastFactor = 1.5, kMostFactor = 8;

struct Reuse {
  std::set<int> loads;
  std::map<int, double> array_bytes;  ///< What those in global memory load from each array.
  double requests = 0, bytes = 0;
  double shared_bytes = 0, shared_reads = 0;
  double reads = 0;         ///< Of each distinct value in global memory, through a tile or not.
  bool is_product = false;  ///< Hundreds of reads of each value feed multiply-adds.

  bool has_tile() const { return 2 * shared_bytes > bytes; }
};

/// Infinite for a kernel without floating-point arithmetic.
double loads_per_product(const record::Counters& totals, const Reuse& reuse) {
  const auto flops = static_cast<double>(totals.fp16_operations + totals.fp32_operations + 2 * totals.fp64_operations);
  return reuse.bytes / sizeof(float) / (flops / 2);
}

Reuse find_repeated_loads(const DataView& view) {
  const std::vector<record::ArrayUse>& arrays = view.execution.data.arrays;
  Reuse reuse;
  reuse.shared_reads = view.bytes_moved(Space::kShared, AccessKind::kLoad) /
                       std::max(view.bytes_moved(Space::kShared, AccessKind::kStore), 1.0);
  std::vector<double> reads;
  reads.reserve(arrays.size());
  for (int array = 0; array < std::ssize(arrays); ++array)
    reads.push_back(arrays[array].written_bytes > 0 ? 0 : view.reads_of(array));
  for (const Site& site : view.sites) {
    const bool is_shared = site.is(Space::kShared, AccessKind::kLoad);
    const double times = is_shared ? reuse.shared_reads : (site.loads_global() ? reads[site.use.array] : 0);
    // Neighbouring results share their loads only if they go through the loop together.
    const double lanes = site.use.bytes / site.use.bytes_per_lane / site.traffic.requests;
    if (times < kLeastReads || !site.is_regular() || site.use.addressing.has_loaded_bound || lanes < kLeastLanes)
      continue;
    reuse.loads.insert(site.index);
    reuse.requests += site.traffic.requests;
    reuse.bytes += site.use.bytes;
    (is_shared ? reuse.shared_bytes : reuse.array_bytes[site.use.array]) += site.use.bytes;
  }
  double distinct = 0;
  for (const auto& [array, bytes] : reuse.array_bytes) distinct += arrays[array].read_bytes;
  reuse.reads = std::max(reuse.has_tile() ? reuse.shared_reads : 0, distinct > 0 ? reuse.bytes / distinct : 0);
  reuse.is_product = reuse.reads >= kReadsOfAProduct && loads_per_product(view.execution.totals, reuse) < kLeastReads;
  return reuse;
}

/// How many results each load can serve. A square patch with this side must leave every SM a few warps.
double sharing_factor(const Case& where, const DataView& view, const Reuse& reuse) {
  const double spare_warps =
      warps_in(view.workload) / (where.profile.gpu.sm_count * where.profile.gpu.schedulers_per_sm);
  const double by_reads = std::max(kLeastFactor, std::sqrt(reuse.reads) / 2);
  return std::min({by_reads, kMostFactor, std::sqrt(spare_warps),
                   loads_per_product(where.execution.totals, reuse) / kBestLoadsPerProduct});
}

void share_loads(record::Workload& workload, const Reuse& reuse, const Copies& copies, double factor) {
  constexpr uint32_t kWarpsWithManyRegisters = 32;
  // A larger patch for each thread is a larger tile for the block, which is filled less often.
  std::set<int> shared = reuse.loads;
  for (int site = 0; site < std::ssize(workload.sites) && !reuse.array_bytes.empty(); ++site) {
    if (workload.sites[site].space == Space::kShared && workload.sites[site].kind == AccessKind::kStore)
      shared.insert(site);
  }
  // Weights in constant memory serve all of a thread's results too.
  for (int site = 0; site < std::ssize(workload.sites); ++site) {
    if (workload.sites[site].space == Space::kConstant &&
        workload.sites[site].passes == workload.sites[site].ideal_passes)
      shared.insert(site);
  }
  const std::vector<record::SiteTraffic> before = workload.sites;
  // A patch that is new has `factor` squared results, which share their addresses and their loop.
  const bool is_new_patch = !reuse.has_tile() && reuse.is_product;
  coarsen(workload, factor, [&](const record::MachineOp& op, uint32_t node) {
    if (shared.contains(op.site)) return 1.0;
    const double wanted = copies(op, node);
    return is_new_patch && op.unit <= record::Unit::kIntegerMultiply ? wanted - 1 + 1 / factor : wanted;
  });
  for (const int site : shared) scale_traffic(workload.sites[site] = before[site], 1 / factor);
  if (is_new_patch) {
    // Along a row of the patch one operand stays the same, so the registers' banks keep up.
    for (record::MachineOp& op : workload.ops) {
      if (op.unit == record::Unit::kFp32) end_bank_waits(op);
    }
    // Warps then wait for global memory once for each tile.
    for (const int site : reuse.loads) {
      workload.sites[site].waits_for_l2 /= kTileDepth;
      workload.sites[site].waits_for_dram /= kTileDepth;
    }
  }
  workload.blocks_per_sm = std::clamp(kWarpsWithManyRegisters / workload.warps_per_block, 1U, workload.blocks_per_sm);
}

Phrase reuse_fix(const Reuse& reuse, double factor) {
  const int64_t side = std::max<int64_t>(2, int64_t{1} << std::lround(std::log2(factor)));
  const Phrase patch =
      !reuse.is_product
          ? Phrase(
                "let each thread compute {results} neighbouring results, and load the values that they share once. "
                "Take them down a column, or load 16 bytes at a time, so that the lanes stay side by side",
                2 * side)
          : Phrase(
                "let each thread compute a patch of {rows} by {columns} results, so that each value that it loads "
                "serves a whole row or column of the patch",
                side, side);
  if (reuse.has_tile()) return Phrase("Tile in registers as well: {}.", patch);
  if (!reuse.is_product) return Phrase("Tile in registers: {}.", patch);
  return Phrase(
      "Tile in shared memory: let each block load a tile of the input once, and compute from that. Then tile in "
      "registers, which most of the gain needs: {}.",
      patch);
}

Draft reuse_finding(const Case& where, const DataView& view, const Reuse& reuse, double factor) {
  constexpr size_t kMostArraysNamed = 3;
  const auto times = [](double reads) { return as_count(std::llround(reads)); };
  std::vector<std::pair<int, double>> arrays(reuse.array_bytes.begin(), reuse.array_bytes.end());
  const auto distinct = [&](const auto& entry) { return where.execution.data.arrays[entry.first].read_bytes; };
  std::ranges::stable_sort(arrays, std::greater{}, distinct);
  arrays.resize(std::min(arrays.size(), kMostArraysNamed));

  Draft finding{.fix = reuse_fix(reuse, factor)};
  finding.message = reuse.has_tile()
                        ? Phrase("each value in shared memory is loaded {reads} times", times(reuse.shared_reads))
                        : Phrase("each value of {} is loaded {reads} times", array_words(where, arrays[0].first),
                                 times(view.reads_of(arrays[0].first)));
  for (const auto& entry : arrays) {
    finding.add_evidence({"The kernel loads {loaded} from the {distinct} that it uses of {} in global memory.",
                          as_rough_size(entry.second), as_rough_size(distinct(entry)),
                          array_words(where, entry.first)});
  }
  if (const double loads = loads_per_product(where.execution.totals, reuse); loads < kLeastReads)
    finding.add_evidence({"It loads {loads_per_product} values for each multiply-add.", as_ratio(loads)});
  finding.add_evidence(
      {"Even where they hit, its accesses keep L1 and shared memory busy for {l1_share} of the time (predicted).",
       as_share(view.share_of(record::Limit::kL1))});
  return finding;
}

std::vector<Candidate> find_missing_tile(const Case& where, const DataView& view) {
  constexpr double kBusyShare = 0.4;
  if (std::max(view.share_of(record::Limit::kL1), view.share_of(record::Limit::kL2)) < kBusyShare) return {};
  // A kernel that sums much into little has no results for a thread to take several of.
  double written_bytes = 0;
  for (const record::ArrayUse& array : where.execution.data.arrays) written_bytes += array.written_bytes;
  if (written_bytes < warps_in(view.workload) * gpu::kWarpSize / 2) return {};
  const Reuse reuse = find_repeated_loads(view);
  double all_requests = 0;
  for (const Site& site : view.sites)
    all_requests += site.traffic.space != Space::kConstant ? site.traffic.requests : 0;
  if (reuse.requests < std::max(kLeastReads * warps_in(view.workload), all_requests / 2) ||
      loads_per_product(where.execution.totals, reuse) < kLeastLoadsPerProduct ||
      executed(view.workload, [](const auto& op) { return op.unit == record::Unit::kTensor; }) > 0) {
    return {};
  }
  const double factor = sharing_factor(where, view, reuse);
  if (factor < kLeastFactor) return {};
  return {{.source = view.busiest_line(reuse.loads),
           .extent = reuse.requests / all_requests,
           .what_if = [reuse, copies = view.copies_for(factor),
                       factor](record::Workload& fixed) { share_loads(fixed, reuse, copies, factor); },
           .describe = [&where, view, reuse, factor] { return reuse_finding(where, view, reuse, factor); },
           .yields_to = {"uncoalesced-access", "bank-conflict", "global-accumulator", "host-memory-access",
                         "tensor-cores-unused"}}};
}

}  // namespace

std::vector<Candidate> find_low_reuse(const Case& where) {
  const std::optional<DataView> view = DataView::of(where);
  if (!view) return {};
  std::vector<Candidate> candidates = find_missing_tile(where, *view);
  return candidates.empty() ? find_repeated_passes(where, *view) : candidates;
}

}  // namespace warpwhy::rules
