#include "analysis/timing_observer.h"

#include <algorithm>

namespace warpwhy::analysis {
namespace {

constexpr uint64_t kManyWaves = 3;

}  // namespace

TimingObserver::TimingObserver(const PreparedKernel& kernel, const gpu::Timing& timing, const Sample::Shape& shape,
                               Sample& sample)
    : kernel_(kernel),
      sample_(sample),
      footprint_(shape.blocks, shape.blocks >= kManyWaves * shape.blocks_per_sm * shape.sm_count),
      hot_spots_(timing) {}

void TimingObserver::on_block_end(const sim::Block& block) {
  for (const sim::Warp& warp : block.warps) note_warp(warp.instructions, block.index);
}

void TimingObserver::on_segment(const sim::Warp& warp, uint32_t segment) {
  if (BlockTrace* trace = sample_.find(warp.block->index)) ++trace->warps[warp.index].segment_counts[segment];
}

void TimingObserver::on_access(const sim::Warp& warp, uint32_t site, sim::Space space, const Request& request) {
  if (!warp.block->is_traced || warp.instructions > sample_.horizon() || space == sim::Space::kShared ||
      space == sim::Space::kConstant) {
    return;
  }
  if (BlockTrace* trace = sample_.find(warp.block->index)) Sample::record(*trace, warp.index, site, space, request);
}

void TimingObserver::on_visits(uint32_t site, const sim::Pattern& pattern, std::span<const sim::Visit> visits) {
  const sim::AccessKind kind = kernel_.program->sites[site].kind;
  footprint_.add(site, kind, pattern, visits);
  if (kind != sim::AccessKind::kLoad) hot_spots_.add(site, kind, kernel_.turns[site], pattern, visits);
}

void TimingObserver::add(TimingObserver& other) {
  footprint_.add(other.footprint_);
  hot_spots_.add(other.hot_spots_);
  note_warp(other.longest_warp_instructions_, other.longest_warp_block_);
}

void TimingObserver::note_warp(uint64_t instructions, uint64_t block) {
  if (instructions < longest_warp_instructions_) return;
  longest_warp_block_ = instructions > longest_warp_instructions_ ? block : std::min(block, longest_warp_block_);
  longest_warp_instructions_ = instructions;
}

std::vector<Turns> find_turns(const sim::Program& program, const MachineCode& code, const gpu::Timing& timing) {
  std::vector<Turns> turns;
  for (const sim::AccessSite& site : program.sites) {
    const std::vector<std::string_view>& modifiers = program.instructions[site.instruction].syntax->modifiers;
    const std::optional<ptx::Type> type = modifiers.empty() ? std::nullopt : ptx::parse_type(modifiers.back());
    const double atomic_ns =
        type && ptx::is_float(*type) ? timing.float_atomic_same_address_ns : timing.atomic_same_address_ns;
    const double ns = site.kind == sim::AccessKind::kAtomic ? atomic_ns : timing.store_same_address_ns;
    turns.push_back({static_cast<uint32_t>(1000 * ns), code.has_vote[site.instruction]});
  }
  return turns;
}

}  // namespace warpwhy::analysis
