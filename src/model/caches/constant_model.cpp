#include "model/caches/constant_model.h"

#include <algorithm>
#include <unordered_set>

#include "model/caches/l1_model.h"

namespace warpwhy::model {
namespace {

constexpr double kConstantLineBytes = 64;

class ConstantCache {
 public:
  explicit ConstantCache(const gpu::Timing& timing)
      : capacity_(static_cast<size_t>(std::max(1.0, timing.constant_cache_bytes / kConstantLineBytes))) {}

  /// A read also waits for a line that another warp has just asked for.
  void read(uint64_t line, size_t round, ConstantOutcome& outcome) {
    auto found = std::ranges::find(lines_, line, &Line::number);
    if (found == lines_.end()) {
      if (lines_.size() == capacity_) lines_.pop_back();
      found = lines_.insert(lines_.end(), {line, round, seen_.insert(line).second});
    }
    std::rotate(lines_.begin(), found, found + 1);
    ++outcome.reads;
    if (lines_.front().filled_in_round == round) ++(lines_.front().is_first ? outcome.first : outcome.missing);
  }

 private:
  struct Line {
    uint64_t number;
    size_t filled_in_round;
    bool is_first;
  };

  size_t capacity_;
  std::vector<Line> lines_;  ///< The one that was used last comes first.
  std::unordered_set<uint64_t> seen_;
};

struct ConstantRead {
  uint32_t site;
  uint64_t line;
};

/// The lowest address stands for a request that has several.
std::vector<ConstantRead> constant_reads_of(const record::WarpTrace& warp) {
  std::vector<ConstantRead> reads;
  for (const record::TracedRequest& request : warp.requests) {
    if (request.space != record::Space::kConstant) continue;
    const record::TouchedLine line = lines_of(warp, request).front();
    reads.push_back({request.site, 2 * line.line() + ((line.sectors() & 3) == 0 ? 1 : 0)});
  }
  return reads;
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
  ConstantCache cache(timing);
  for (size_t round = 0; round < longest; ++round) {
    for (const std::vector<ConstantRead>& warp : warps) {
      if (round >= warp.size()) continue;
      ConstantOutcome& outcome = outcomes[warp[round].site];
      cache.read(warp[round].line, round, outcome);
      if (round > 0 && warp[round].line != warp[round - 1].line) ++outcome.moving;
    }
  }
  return outcomes;
}

}  // namespace warpwhy::model
