// narrow-access: each lane moves a few bytes at a time, where one instruction could move sixteen.

#include <algorithm>
#include <cmath>
#include <map>

#include "record/floor.h"
#include "rules/kernel/data_view.h"
#include "rules/kernel/loops.h"

namespace warpwhy::rules {
namespace {

using record::MachineOp;
using record::Workload;

constexpr int kWidest = 16, kWord = 4;

struct NarrowSites {
  std::set<int> sites;
  int bytes = kWidest;  ///< The width of the narrowest that matters.
  int busiest = -1;

  int factor() const { return kWidest / bytes; }
};

NarrowSites find_narrow_sites(const DataView& view) {
  constexpr double kShareThatMatters = 0.2;
  NarrowSites narrow;
  std::map<int, double> by_width;
  double requests = 0;
  for (const Site& site : view.sites) {
    if (site.use.array < 0 || site.traffic.kind == record::AccessKind::kAtomic || !site.is_consecutive() ||
        site.use.bytes_per_lane > kWord || site.use.addressing.is_fixed) {
      continue;
    }
    narrow.sites.insert(site.index);
    requests += site.traffic.requests;
    by_width[site.use.bytes_per_lane] += site.traffic.requests;
    if (narrow.busiest < 0 || site.traffic.requests > view.workload.sites[narrow.busiest].requests)
      narrow.busiest = site.index;
  }
  for (const auto& [bytes, of_width] : by_width) {
    if (of_width >= kShareThatMatters * requests) narrow.bytes = std::min(narrow.bytes, bytes);
  }
  return narrow;
}

/// A stencil's neighbours do not lie at multiples of sixteen bytes, and a value that is used again is better kept.
bool is_streamed(const DataView& view, const NarrowSites& narrow) {
  constexpr double kOnce = 1.5;
  std::set<int> arrays;
  for (const int site : narrow.sites) arrays.insert(view.execution.data.sites[site].array);
  return std::ranges::all_of(arrays,
                             [&](int array) { return view.reads_of(array) < kOnce && view.writes_of(array) < kOnce; });
}

/// Where each thread has a result of its own after the loop, its neighbours' elements are not its to take in a trip.
bool walks_columns(const DataView& view, const Loop& loop) {
  double stored_after = 0;
  for (const Site& site : view.sites) {
    if (site.is(record::Space::kGlobal, record::AccessKind::kStore) && !loop.sites.contains(site.index))
      stored_after += site.use.bytes / site.use.bytes_per_lane;
  }
  return 2 * stored_after >= warps_in(view.workload) * gpu::kWarpSize;
}

/// A thread takes several neighbouring elements at once, in fewer trips of `loop` or else in fewer threads.
WhatIf take_several_elements(const DataView& view, const NarrowSites& narrow, const Loop* loop) {
  const double factor = narrow.factor();
  const Copies copies = [&uses = view.execution.data.sites, sites = narrow.sites, factor,
                         others = view.copies_for(factor)](const MachineOp& op, uint32_t node) {
    return sites.contains(op.site) ? std::max(1.0, factor * uses[op.site].bytes_per_lane / kWidest) : others(op, node);
  };
  if (loop == nullptr) return [=](Workload& fixed) { coarsen(fixed, factor, copies); };
  return [=, node = loop->node](Workload& fixed) { unroll(fixed, node, factor, copies); };
}

/// Of those that fill a tile, the sites whose line has enough of them in each trip to make a wide access.
std::set<int> joinable_sites(const DataView& view, const NarrowSites& narrow, const Loop& loop) {
  std::map<uint32_t, std::set<int>> by_line;
  for (const int site : narrow.sites) {
    if (loop.sites.contains(site)) by_line[view.workload.sites[site].line].insert(site);
  }
  std::set<int> sites;
  for (auto& [line, of_line] : by_line) {
    if (std::ssize(of_line) >= narrow.factor()) sites.merge(of_line);
  }
  return sites;
}

/// The accesses that a thread makes on one line become fewer and wider. `neighbours` then touch each sector once.
void join_accesses(Workload& workload, const NarrowSites& narrow, const std::set<int>& neighbours) {
  for (const int site : neighbours) {
    scale_traffic(workload.sites[site], 1.0 / narrow.factor());
    workload.sites[site].partial_share = 0;
  }
  std::set<uint32_t> lines;
  for (const int site : narrow.sites) lines.insert(workload.sites[site].line);
  for (uint32_t position = 0; position < workload.nodes.size(); ++position) {
    const record::CodeNode& node = workload.nodes[position];
    std::map<std::tuple<uint32_t, record::Space, record::AccessKind>, int> seen;
    for (uint32_t at = node.first_op; at < node.first_op + node.op_count; ++at) {
      MachineOp& op = workload.ops[at];
      if (op.site < 0 || !lines.contains(op.line)) continue;
      const record::SiteTraffic& site = workload.sites[op.site];
      // Its data still moves, but it takes no turn to issue.
      if (seen[{op.line, site.space, site.kind}]++ % narrow.factor() != 0) op.stall = 0;
    }
  }
  repeat_ops(workload, [&](const MachineOp& op, uint32_t /*node*/) {
    return lines.contains(op.line) && op.unit <= record::Unit::kIntegerMultiply ? 1.0 / narrow.factor() : 1;
  });
}

Draft narrow_finding(const DataView& view, const NarrowSites& narrow, const record::SourceLine& source,
                     double requests) {
  constexpr size_t kMostOtherLines = 3;
  Draft finding{
      .message =
          Phrase("each lane moves only {width} at a time, where it could move 16", as_count(narrow.bytes, "byte")),
      .evidence = {Phrase("It takes {requests} to move the data, each with its own address and its own wait.",
                          as_count(std::llround(requests), "request"))},
      .fix =
          Phrase("Let each thread take {elements} neighbouring elements at once, as a {vector_type}. The address must "
                 "be a multiple of 16 bytes, and elements that are left over at the end need a loop of their own.",
                 narrow.factor(), narrow.bytes == kWord ? "float4 or an int4" : "uint4")};
  std::set<record::SourceLine> others;
  for (const int site : narrow.sites) others.insert(view.workload.lines[view.workload.sites[site].line]);
  for (const record::SourceLine& line : others) {
    if (line != source && !line.file.empty() && finding.related.size() < kMostOtherLines)
      finding.related.push_back({line, "and here"});
  }
  return finding;
}

}  // namespace

std::vector<Candidate> find_narrow_access(const Case& where) {
  constexpr double kMostOfThem = 0.7;
  const std::optional<DataView> view = DataView::of(where);
  if (!view) return {};
  const record::Counters& totals = where.execution.totals;
  NarrowSites narrow = find_narrow_sites(*view);
  // Whole words are how nearly every kernel is written, and are fine in one that is near its floor.
  const bool has_words = narrow.bytes == kWord;
  if (narrow.sites.empty() ||
      (has_words && record::distance_from_floor(where.profile, {where.positions.front()}) <= record::kFarFromFloor))
    return {};

  const std::vector<Loop> loops = loops_of(view->workload);
  const Loop* loop = loop_with(loops, narrow.busiest);
  Candidate candidate{.yields_to = {"constant-thrashing", "tiny-blocks", "partial-warps", "small-grid",
                                    "integer-division", "divergence", "slow-math", "double-precision", "low-reuse",
                                    "host-memory-access", "load-imbalance"}};
  if (loop != nullptr && loop->has_barrier) {
    narrow.sites = joinable_sites(*view, narrow, *loop);
    if (narrow.sites.empty()) return {};
    candidate.source = view->busiest_line(narrow.sites);
    const std::set<int> neighbours = view->sites_side_by_side();
    narrow.sites.insert(neighbours.begin(), neighbours.end());
    candidate.what_if = [narrow, neighbours](Workload& fixed) { join_accesses(fixed, narrow, neighbours); };
  } else {
    const bool can_take_several =
        loop != nullptr ? loop->is_innermost && loop->trips >= narrow.factor() : totals.barriers == 0;
    if (!can_take_several || !is_streamed(*view, narrow)) return {};
    std::set<int> narrowest = narrow.sites;
    std::erase_if(narrowest, [&](int site) { return where.execution.data.sites[site].bytes_per_lane != narrow.bytes; });
    candidate.source = view->busiest_line(narrowest);
    candidate.what_if =
        take_several_elements(*view, narrow, loop != nullptr && walks_columns(*view, *loop) ? nullptr : loop);
    if (has_words) candidate.yields_to.insert(candidate.yields_to.end(), {"few-loads-in-flight", "global-accumulator"});
  }
  double requests = 0;
  for (const int site : narrow.sites) requests += view->workload.sites[site].requests;
  candidate.extent = requests / static_cast<double>(totals.global_load_requests + totals.global_store_requests +
                                                    totals.global_atomic_requests);
  if (candidate.extent < kMostOfThem) return {};
  candidate.describe = [view = *view, narrow, source = candidate.source, requests] {
    return narrow_finding(view, narrow, source, requests);
  };
  return {candidate};
}

}  // namespace warpwhy::rules
