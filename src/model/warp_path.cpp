#include "model/warp_path.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpwhy::model {
namespace {

using record::CodeNode;

/// A shortened loop keeps enough trips to hold an unrolled body more than once.
constexpr double kFewestTrips = 6;

struct Shortener {
  void shorten(uint32_t first, uint32_t end, double entries, double factor, double share) {
    for (uint32_t index = first; index < end; index = nodes[index].end) {
      factors[index] = factor;
      if (!nodes[index].is_loop() || counts[index] == 0) continue;
      const double kept = std::clamp(kFewestTrips * entries / counts[index], std::min(share, 1.0), 1.0);
      factors[index] *= kept;
      shorten(index + 1, nodes[index].end, counts[index], factor * kept, share / kept);
    }
  }

  const std::vector<CodeNode>& nodes;
  const std::vector<double>& counts;
  std::vector<double> factors;
};

class Planner {
 public:
  Planner(const std::vector<CodeNode>& nodes, const std::vector<double>& counts, const std::vector<double>& factors,
          double phase)
      : nodes_(nodes), totals_(counts.size()), credit_(counts.size(), phase) {
    for (size_t index = 0; index < counts.size(); ++index) totals_[index] = counts[index] * factors[index];
  }

  std::vector<uint32_t> plan() {
    path_.reserve(static_cast<size_t>(std::reduce(totals_.begin(), totals_.end())) + totals_.size());
    walk(0, static_cast<uint32_t>(nodes_.size()), 1);
    return std::move(path_);
  }

 private:
  /// Makes one of the `trips` that the warp makes through these nodes in all.
  void walk(uint32_t first, uint32_t end, double trips) {
    for (uint32_t index = first; index < end; index = nodes_[index].end) {
      for (credit_[index] += totals_[index] / trips; credit_[index] >= 1; --credit_[index]) {
        if (nodes_[index].is_loop()) {
          walk(index + 1, nodes_[index].end, totals_[index]);
        } else {
          path_.push_back(index);
        }
      }
    }
  }

  const std::vector<CodeNode>& nodes_;
  std::vector<double> totals_, credit_;
  std::vector<uint32_t> path_;
};

}  // namespace

double instructions_in(const record::Workload& workload, const std::vector<double>& counts) {
  double instructions = 0;
  for (size_t index = 0; index < counts.size(); ++index) instructions += counts[index] * workload.nodes[index].op_count;
  return instructions;
}

std::vector<double> shorten_loops(const record::Workload& workload, const std::vector<double>& counts, double share) {
  Shortener shortener{workload.nodes, counts, std::vector<double>(counts.size(), 1)};
  if (share < 1) shortener.shorten(0, static_cast<uint32_t>(counts.size()), 1, 1, share);
  return std::move(shortener.factors);
}

std::vector<uint32_t> plan_path(const record::Workload& workload, const std::vector<double>& counts,
                                const std::vector<double>& factors, double phase) {
  return Planner(workload.nodes, counts, factors, phase).plan();
}

}  // namespace warpwhy::model
