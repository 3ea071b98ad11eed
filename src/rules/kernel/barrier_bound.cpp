// barrier-bound: a block combines values in a tree through shared memory, with a barrier after each step.

#include <algorithm>
#include <cmath>
#include <utility>

#include "rules/kernel/data_view.h"
#include "rules/kernel/loops.h"

namespace warpwhy::rules {
namespace {

using record::AccessKind;
using record::MachineOp;
using record::Unit;
using record::Workload;

/// A barrier, and the code that leads to it from the one before.
struct Step {
  struct Op {
    uint32_t index = 0;
    double executions = 0;
  };
  Op barrier;
  std::vector<Op> ops;
};

std::vector<Step> steps_of(const Workload& workload) {
  const std::vector<Loop> loops = loops_of(workload);
  std::vector<Step> steps;
  std::vector<Step::Op> open;
  size_t first_in_loop = 0;
  for (uint32_t position = 0; position <= workload.nodes.size(); ++position) {
    for (const Loop& loop : loops) {
      // What follows a loop's last barrier leads to its first.
      if (loop.end == position && loop.is_innermost && first_in_loop < steps.size())
        steps[first_in_loop].ops.insert(steps[first_in_loop].ops.end(), open.begin(), open.end());
      if (loop.end == position || loop.node == position) open.clear();
    }
    if (position == workload.nodes.size()) break;
    const record::CodeNode& node = workload.nodes[position];
    if (node.is_loop()) first_in_loop = steps.size();
    for (uint32_t index = node.first_op; index < node.first_op + node.op_count && node.executions > 0; ++index) {
      if (workload.ops[index].unit == Unit::kBarrier) {
        steps.push_back({{index, node.executions}, std::exchange(open, {})});
      } else {
        open.push_back({index, node.executions});
      }
    }
  }
  return steps;
}

struct Tree {
  std::vector<Step> steps;
  std::set<int> sites, stores;
  double barriers = 0, storing_lanes = 0;
};

/// In a step of a tree, at most half of the threads load a value or two from shared memory, combine them and store one.
Tree find_tree(const Workload& workload, const record::DataUse& data) {
  constexpr size_t kLongestStep = 48;
  constexpr double kHalf = 0.51;
  const std::vector<double> site_executions = executed_by_site(workload);
  Tree tree;
  for (const Step& step : steps_of(workload)) {
    std::set<int> loads, stores;
    double lanes = 0;
    bool is_simple = step.ops.size() <= kLongestStep;
    for (const auto& [index, executions] : step.ops) {
      const MachineOp& op = workload.ops[index];
      is_simple = is_simple && op.unit != Unit::kShuffle;
      if (op.site < 0) continue;
      const record::SiteTraffic& site = workload.sites[op.site];
      is_simple = is_simple && site.space == record::Space::kShared && site.kind != AccessKind::kAtomic &&
                  !data.sites[op.site].addressing.is_indirect;
      (site.kind == AccessKind::kLoad ? loads : stores).insert(op.site);
      if (!is_simple || site.kind == AccessKind::kLoad) continue;
      const record::SiteUse& use = data.sites[op.site];
      lanes = std::max(lanes, use.bytes / use.bytes_per_lane * executions / site_executions[op.site]);
    }
    if (!is_simple || loads.empty() || lanes == 0 || loads.size() > 2 * stores.size() ||
        lanes > kHalf * gpu::kWarpSize * step.barrier.executions)
      continue;
    tree.steps.push_back(step);
    tree.sites.merge(loads);
    tree.sites.insert(stores.begin(), stores.end());
    tree.stores.merge(stores);
    tree.barriers += step.barrier.executions;
    tree.storing_lanes += lanes;
  }
  return tree;
}

/// Each step becomes a shuffle and an addition, which every warp makes.
void use_shuffles(Workload& workload, const record::DataUse& data) {
  constexpr uint8_t kScoreboard = 1, kLatencyOfAnAddition = 4;
  const Tree tree = find_tree(workload, data);
  std::vector<double> copies(workload.ops.size(), 1);
  for (const Step& step : tree.steps) {
    for (const Step::Op& op : step.ops) copies[op.index] = 0;
    MachineOp& barrier = workload.ops[step.barrier.index];
    barrier = {.unit = Unit::kShuffle,
               .stall = kLatencyOfAnAddition,
               .signals = kScoreboard,
               .waits = kScoreboard,
               .line = barrier.line};
  }
  repeat_ops(workload,
             [&, first = workload.ops.data()](const MachineOp& op, uint32_t /*node*/) { return copies[&op - first]; });
  for (const int site : tree.sites) workload.sites[site] = {};
}

/// Whether each column of a two-dimensional block has a tree of its own. Its values then lie in different warps.
bool goes_down_columns(const DataView& view, const Tree& tree, const Dim3& block) {
  constexpr double kNearlyAll = 0.95;
  double requests = 0;
  for (const int site : tree.stores) requests += view.workload.sites[site].requests;
  const double steps = tree.barriers / warps_in(view.workload);
  return block.y > 1 && steps <= std::log2(block.y) + 1 &&
         tree.storing_lanes >= kNearlyAll * requests * std::min<double>(block.x, gpu::kWarpSize);
}

}  // namespace

std::vector<Candidate> find_barrier_bound(const Case& where) {
  // Halving from all threads to one keeps between a tenth and a third of them busy.
  constexpr double kFewestSteps = 3, kLeastBusy = 0.04, kMostBusy = 0.32;
  const std::optional<DataView> view = DataView::of(where);
  if (!view || where.execution.totals.barriers == 0) return {};
  const Tree tree = find_tree(view->workload, where.execution.data);
  const double steps = tree.barriers / warps_in(view->workload);
  if (steps < kFewestSteps) return {};
  const double busy = tree.storing_lanes / gpu::kWarpSize / tree.barriers;
  if (busy < kLeastBusy || busy > kMostBusy) return {};
  Draft finding{
      .message = "a tree in shared memory stops the whole block at a barrier after each step",
      .evidence = {Phrase(
          "Each block passes {barriers} for it, and in the average step only {busy_share} of its threads have work.",
          as_count(std::llround(steps), "barrier"), as_share(busy))},
      .fix =
          "Combine the values within each warp with __shfl_down_sync, which needs no barrier. Then store one value for "
          "each warp, and combine those after a single __syncthreads(). cub::BlockReduce and cub::BlockScan do this."};
  if (goes_down_columns(*view, tree, where.launch.block)) {
    finding.fix =
        "Each column of the block has its own tree, so shuffles cannot replace it. After a single __syncthreads(), let "
        "one row of threads each add up a column.";
  }
  return {{.source = view->busiest_line(tree.stores),
           .extent = ratio(std::llround(tree.barriers), where.execution.totals.barriers),
           .what_if = [&where](Workload& fixed) { use_shuffles(fixed, where.execution.data); },
           .describe = [finding] { return finding; },
           .yields_to = {"integer-division"}}};
}

}  // namespace warpwhy::rules
