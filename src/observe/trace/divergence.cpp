#include "observe/trace/divergence.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace warpwhy::observe {
namespace {

class DivergenceFinder {
 public:
  DivergenceFinder(const PreparedKernel& kernel, const sim::ExecutionCounts& counts, record::LaunchTrace& launch)
      : kernel_(kernel), program_(*kernel.program), counts_(counts), launch_(launch) {}

  void find() {
    std::set<std::pair<int, uint32_t>> loops_and_lines;
    for (uint32_t branch = 0; branch < program_.segments.size(); ++branch) {
      if (counts_.segments[branch].divergent == 0 || kernel_.machine_code.is_predicated[branch]) continue;
      const auto table = kernel_.machine_code.tables.find(branch);
      launch_.segments[table != kernel_.machine_code.tables.end() ? table->second : branch].splits += splits_at(branch);
      const uint32_t line = kernel_.sources.line_of(program_.segments[branch].last_instruction());
      const int loop = kernel_.loops.innermost[branch];
      if (!can_leave_its_loop(program_, kernel_.loops, branch)) {
        charge_sides(branch, successors_of(program_, branch), line);
      } else if (loops_and_lines.emplace(loop, line).second) {
        charge_loop(kernel_.loops.loops[loop], line);
      }
    }
    find_split_calls();
  }

 private:
  /// A switch can send the lanes more than two ways at once. Its cases may also be reached from elsewhere.
  uint64_t splits_at(uint32_t branch) const {
    const sim::SegmentCount& own = counts_.segments[branch];
    if (program_.segments[branch].exit != sim::Exit::kSwitch) return own.divergent;
    const std::vector<uint32_t> ways = successors_of(program_, branch);
    uint64_t taken = 0;
    for (const uint32_t way : std::set(ways.begin(), ways.end()))
      taken += way == kernel_.meeting_points[branch] ? 0 : std::min(counts_.segments[way].warps, own.warps);
    return std::clamp(taken - std::min(taken, own.warps), own.divergent, (sim::kLanes - 1) * own.divergent);
  }

  /// Functions are entered more often than they are called only where a warp's pointers differ.
  void find_split_calls() {
    double surplus = 0, by_pointer = 0;
    for (const sim::Function& function : program_.functions) {
      if (!function.syntax->is_kernel) surplus += static_cast<double>(counts_.segments[function.first_segment].warps);
    }
    std::vector<uint32_t> indirect;
    for (uint32_t at = 0; at < program_.segments.size(); ++at) {
      if (program_.segments[at].exit != sim::Exit::kCall) continue;
      surplus -= static_cast<double>(counts_.segments[at].warps);
      if (program_.calls[program_.segments[at].detail].callee >= 0) continue;
      indirect.push_back(at);
      by_pointer += static_cast<double>(counts_.segments[at].warps);
    }
    if (surplus <= 0 || by_pointer == 0) return;
    const double each = std::min<double>(surplus / by_pointer, sim::kLanes - 1);
    for (const uint32_t at : indirect)
      launch_.segments[at].splits = static_cast<uint64_t>(each * static_cast<double>(counts_.segments[at].warps));
  }

  double lanes_in(uint32_t segment) const {
    const sim::SegmentCount& count = counts_.segments[segment];
    return count.warps == 0 ? 0 : static_cast<double>(count.lanes) / static_cast<double>(count.warps);
  }

  /// Lanes can be gathered only within a block, where at least one warp must still run them.
  double within_blocks(uint32_t segment, double share) const {
    double now = 0;
    double then = 0;
    for (const record::BlockTrace& block : launch_.sampled_blocks) {
      const auto warps =
          static_cast<double>(std::count_if(block.warps.begin(), block.warps.end(), [&](const record::WarpTrace& warp) {
            return warp.segment_counts[segment] > 0;
          }));
      now += warps;
      then += std::max(warps * share, std::min(warps, 1.0));
    }
    return now > 0 ? then / now : 1;
  }

  void charge(uint32_t segment, uint32_t line, double share) {
    if (share >= 1) return;
    record::SegmentTrace& known = launch_.segments[segment];
    const auto at =
        std::find(known.divergent_lines.begin(), known.divergent_lines.end(), line) - known.divergent_lines.begin();
    if (static_cast<size_t>(at) == known.divergent_lines.size()) {
      known.divergent_lines.push_back(line);
      known.share_if_converged.push_back(1);
    }
    known.share_if_converged[at] *= share;
  }

  void charge_loop(const Loop& loop, uint32_t line) {
    double entering = 1;
    for (const uint32_t entry : loop.entries) entering = std::max(entering, lanes_in(entry));
    const double share = within_blocks(loop.head, lanes_in(loop.head) / entering);
    for (uint32_t segment = loop.head; segment <= loop.last; ++segment) charge(segment, line, share);
  }

  void charge_sides(uint32_t branch, const std::vector<uint32_t>& ways, uint32_t line) {
    const uint32_t meeting_point = kernel_.meeting_points[branch];
    std::map<uint32_t, double> shares;
    for (const uint32_t way : ways) {
      if (way == meeting_point || way <= branch) continue;
      const double share = within_blocks(way, lanes_in(way) / lanes_in(branch));
      std::vector<uint32_t> side = segments_between(program_, way, meeting_point);
      side.push_back(way);
      for (const uint32_t segment : side) shares[segment] = std::max(shares[segment], share);
    }
    for (const auto& [segment, share] : shares) {
      if (segment > branch) charge(segment, line, share);
    }
  }

  const PreparedKernel& kernel_;
  const sim::Program& program_;
  const sim::ExecutionCounts& counts_;
  record::LaunchTrace& launch_;
};

}  // namespace

void add_divergence(const PreparedKernel& kernel, const sim::ExecutionCounts& counts, record::LaunchTrace& launch) {
  DivergenceFinder(kernel, counts, launch).find();
}

}  // namespace warpwhy::observe
