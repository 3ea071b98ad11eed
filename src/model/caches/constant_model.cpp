#include "model/caches/constant_model.h"

#include <algorithm>
#include <span>
#include <unordered_set>

#include "model/caches/l1_model.h"

namespace warpwhy::model {
namespace {

constexpr double kConstantLineBytes = 64;

class ConstantCache {
 public:
  explicit ConstantCache(const gpu::Timing& timing)
      : sets_(static_cast<size_t>(std::max(1.0, timing.constant_cache_bytes / kConstantLineBytes / kWays))) {}

  /// A read also waits for its first line if another warp has just asked for that.
  void read(const std::vector<uint64_t>& lines, size_t round, ConstantOutcome& outcome) {
    ++outcome.reads;
    const Line first = touch(lines.front(), round);
    if (first.filled_in_round == round) ++(first.is_first ? outcome.first : outcome.missing);
    const uint64_t fills_before = fills_;
    for (const uint64_t line : std::span(lines).subspan(1)) touch(line, round);
    outcome.further_misses += static_cast<double>(fills_ - fills_before);
  }

 private:
  static constexpr size_t kWays = 4;
  struct Line {
    uint64_t number;
    size_t filled_in_round;
    bool is_first;
  };

  Line touch(uint64_t line, size_t round) {
    std::vector<Line>& set = sets_[line % sets_.size()];
    auto found = std::ranges::find(set, line, &Line::number);
    if (found == set.end()) {
      if (set.size() == kWays) set.pop_back();
      found = set.insert(set.end(), {line, round, seen_.insert(line).second});
      ++fills_;
    }
    std::rotate(set.begin(), found, found + 1);
    return set.front();
  }

  std::vector<std::vector<Line>> sets_;  ///< In each, the line that was used last comes first.
  std::unordered_set<uint64_t> seen_;
  uint64_t fills_ = 0;
};

struct ConstantRead {
  uint32_t site;
  std::vector<uint64_t> lines;
};

std::vector<ConstantRead> constant_reads_of(const record::WarpTrace& warp) {
  std::vector<ConstantRead> reads;
  for (const record::TracedRequest& request : warp.requests) {
    if (request.space != record::Space::kConstant) continue;
    ConstantRead& read = reads.emplace_back(ConstantRead{request.site});
    for (const record::TouchedLine line : lines_of(warp, request)) {
      if ((line.sectors() & 0b0011) != 0) read.lines.push_back(2 * line.line());
      if ((line.sectors() & 0b1100) != 0) read.lines.push_back(2 * line.line() + 1);
    }
  }
  return reads;
}

/// The loads of the other sites have become operands, or reads at a uniform index.
std::vector<bool> sites_with_ops(const record::KernelShape& kernel) {
  std::vector<bool> has_op(kernel.sites.size());
  for (const record::SegmentShape& segment : kernel.segments) {
    if (segment.translations.empty()) continue;
    for (const record::MachineBlock& block : segment.translations.front().blocks) {
      for (const record::PlacedOp& placed : block.ops) {
        if (placed.op.site >= 0) has_op[placed.op.site] = true;
      }
    }
  }
  return has_op;
}

}  // namespace

std::vector<ConstantOutcome> replay_constant_reads(const record::Trace& trace, const gpu::Timing& timing) {
  std::vector<std::vector<ConstantRead>> warps;
  size_t longest = 0;
  for (const record::BlockTrace& block : trace.launch.sampled_blocks) {
    if (block.group != trace.launch.sampled_blocks.front().group) continue;
    for (const record::WarpTrace& warp : block.warps)
      longest = std::max(longest, warps.emplace_back(constant_reads_of(warp)).size());
  }
  std::vector<ConstantOutcome> outcomes(trace.kernel->sites.size());
  if (longest == 0) return outcomes;
  const std::vector<bool> has_op = sites_with_ops(*trace.kernel);
  std::unordered_set<uint64_t> operand_lines;
  ConstantCache cache(timing);
  for (size_t round = 0; round < longest; ++round) {
    for (const std::vector<ConstantRead>& warp : warps) {
      if (round >= warp.size()) continue;
      ConstantOutcome& outcome = outcomes[warp[round].site];
      cache.read(warp[round].lines, round, outcome);
      if (!has_op[warp[round].site] && operand_lines.insert(warp[round].lines.front()).second) ++outcome.operand_lines;
      if (round > 0 && warp[round].lines.front() != warp[round - 1].lines.front()) ++outcome.moving;
    }
  }
  return outcomes;
}

}  // namespace warpwhy::model
