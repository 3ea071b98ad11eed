// global-accumulator: a loop stores its running result to global memory in every trip.

#include <algorithm>
#include <cmath>
#include <map>

#include "rules/kernel/data_view.h"
#include "rules/kernel/loops.h"

namespace warpwhy::rules {
namespace {

using record::AccessKind;

constexpr double kLeastStores = 4;

/// Those of one loop, as their stores hold back one another's loads.
struct Accumulators {
  std::set<int> sites, stores;  ///< The sites include the loads that read them back.
  double requests = 0;          ///< Of the stores.
};

/// A register would not do if other threads could see the value at a barrier, or the loop could read it elsewhere.
bool is_private(const DataView& view, const Loop* loop, const std::vector<Loop>& loops, int array) {
  if (loop != nullptr && loop->has_barrier) return false;
  return std::ranges::none_of(view.sites, [&](const Site& site) {
    return site.loads_global() && site.use.array == array && !site.use.addressing.is_fixed && loop != nullptr &&
           loop_with(loops, site.index) == loop;
  });
}

/// By the loop's node or, where the loop was unrolled in full, by line.
std::map<std::pair<bool, uint32_t>, Accumulators> find_accumulators(const DataView& view) {
  const std::vector<Loop> loops = loops_of(view.workload);
  std::map<std::pair<bool, uint32_t>, Accumulators> found;
  for (const Site& site : view.sites) {
    const record::Addressing& addressing = site.use.addressing;
    if (site.use.array < 0 || !addressing.is_fixed || addressing.is_ordered ||
        view.writes_of(site.use.array) < kLeastStores)
      continue;
    const Loop* loop = loop_with(loops, site.index);
    if (!is_private(view, loop, loops, site.use.array)) continue;
    Accumulators& accumulators = found[{loop != nullptr, loop != nullptr ? loop->node : site.traffic.line}];
    accumulators.sites.insert(site.index);
    if (site.traffic.kind == AccessKind::kLoad) continue;
    accumulators.stores.insert(site.index);
    accumulators.requests += site.traffic.requests;
  }
  return found;
}

/// With no store between them, the compiler starts the loads of an unrolled body together.
void keep_in_register(record::Workload& workload, const std::set<int>& sites, const record::DataUse& data,
                      double share_left) {
  const auto is_accumulator = [&](const record::MachineOp& op) { return sites.contains(op.site); };
  const auto can_go_first = [&](const record::MachineOp& op) {
    return op.site >= 0 && op.site < std::ssize(data.sites) && data.sites[op.site].array >= 0 && !is_accumulator(op) &&
           workload.sites[op.site].kind == AccessKind::kLoad && !data.sites[op.site].addressing.is_indirect;
  };
  const auto is_other_store = [&](const record::MachineOp& op) {
    return op.site >= 0 && !is_accumulator(op) && workload.sites[op.site].space == record::Space::kGlobal &&
           workload.sites[op.site].kind != AccessKind::kLoad;
  };
  for (const record::CodeNode& node : workload.nodes) {
    const std::span ops = ops_of(workload, node);
    if (std::ranges::any_of(ops, is_accumulator) && std::ranges::none_of(ops, is_other_store))
      hoist_ops(workload, node, can_go_first);
  }
  drop_ops(workload, is_accumulator);
  for (const int site : sites) scale_traffic(workload.sites[site], share_left);
}

Draft accumulator_finding(const Case& where, int array, double writes, bool is_atomic) {
  const Phrase name = array_words(where, array);
  return {.message = Phrase("each trip of the loop {} the same element of {}",
                            is_atomic ? "makes an atomic on" : "stores to", name),
          .evidence = {Phrase("Each element is written {writes} times. {}", as_count(std::llround(writes)),
                              is_atomic ? "Every atomic goes to L2."
                                        : "The compiler must keep every store, because another pointer might read that "
                                          "element, and every store goes to L2.")},
          .fix = Phrase("Keep the running result in a local variable, and {} once, after the loop.",
                        is_atomic ? "make the atomic" : "store it")};
}

}  // namespace

std::vector<Candidate> find_global_accumulator(const Case& where) {
  const std::optional<DataView> view = DataView::of(where);
  if (!view) return {};
  std::vector<Candidate> candidates;
  for (const auto& [key, found] : find_accumulators(*view)) {
    const double each = found.requests / warps_in(view->workload), extent = found.requests / executed(view->workload);
    if (each < kLeastStores || extent < kLeastExtent / 8) continue;
    const int first = *found.stores.begin(), array = where.execution.data.sites[first].array;
    const double writes = view->writes_of(array);
    std::set<uint32_t> lines;
    for (const int site : found.stores) lines.insert(view->workload.sites[site].line);
    Candidate& candidate = candidates.emplace_back(
        Candidate{.source = view->busiest_line({first}), .extent = extent, .yields_to = {"atomic-contention"}});
    candidate.what_if = [&where, sites = found.sites, left = 1 / std::min(writes, each)](record::Workload& fixed) {
      keep_in_register(fixed, sites, where.execution.data, left);
    };
    candidate.describe = [&where, array, writes, lines = lines.size(), kind = view->workload.sites[first].kind] {
      Draft finding = accumulator_finding(where, array, writes, kind == AccessKind::kAtomic);
      if (lines > 1) finding.add_evidence({"The gain is for all {lines} lines of the loop that do this.", lines});
      return finding;
    };
  }
  return candidates;
}

}  // namespace warpwhy::rules
