#include "model/refills.h"

#include <algorithm>
#include <map>
#include <set>

namespace warpwhy::model {
namespace {

using record::CodeNode;
using record::Workload;

/// A loop that fetches less than this share of what it awaits is no such pipeline.
constexpr double kLeastRefilled = 0.4;

double most_in_a_warp(const Workload& workload, uint32_t node) {
  double most = 0;
  for (const std::vector<double>& counts : workload.warp_kinds) most = std::max(most, counts[node]);
  return most;
}

/// For a block.
struct LoopCopies {
  double issued = 0, awaited = 0;
};

LoopCopies copies_in(const Workload& workload, uint32_t loop) {
  std::map<int, double> issued, awaited;
  for (uint32_t index = loop + 1; index < workload.nodes[loop].end; ++index) {
    const CodeNode& node = workload.nodes[index];
    for (const record::MachineOp& op : ops_of(workload, node)) {
      if (op.site < 0 || node.executions == 0) continue;
      const double copies = workload.sites[op.site].bulk_copies;
      if (op.unit == record::Unit::kBulkCopy) issued[op.site] = copies / static_cast<double>(workload.blocks);
      if (op.unit == record::Unit::kMemory)
        awaited[op.site] = copies / node.executions * most_in_a_warp(workload, index);
    }
  }
  LoopCopies total;
  for (const auto& [site, copies] : issued) total.issued += copies;
  for (const auto& [site, copies] : awaited) total.awaited += copies;
  return total;
}

void refill(Workload& workload, uint32_t loop, double factor) {
  std::set<int> sites;
  for (uint32_t index = loop + 1; index < workload.nodes[loop].end; ++index) {
    CodeNode& node = workload.nodes[index];
    for (const record::MachineOp& op : ops_of(workload, node)) {
      if (op.unit != record::Unit::kBulkCopy) continue;
      sites.insert(op.site);
      // A copy under a predicate runs in every trip already, and one behind a branch does not.
      const double more = std::clamp(most_in_a_warp(workload, loop) / most_in_a_warp(workload, index), 1.0, factor);
      node.executions *= more;
      for (std::vector<double>& counts : workload.warp_kinds) counts[index] *= more;
    }
  }
  for (const int site : sites) workload.sites[site].bulk_copies *= factor;
}

}  // namespace

/// In an inner loop, the copies that this adds would pile up from one entry to the next.
void refill_in_every_trip(Workload& workload) {
  for (uint32_t loop = 0; loop < workload.nodes.size(); loop = workload.nodes[loop].end) {
    const auto [issued, awaited] = copies_in(workload, loop);
    if (issued < awaited && issued > kLeastRefilled * awaited) refill(workload, loop, awaited / issued);
  }
}

}  // namespace warpwhy::model
