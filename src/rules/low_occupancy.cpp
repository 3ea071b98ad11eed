// low-occupancy: an SM can hold only a few of the kernel's warps, so it has little to run while they wait.
#include <algorithm>

#include "rules/rule.h"
#include "support/error.h"
#include "support/text.h"
#include "support/wording.h"

namespace warpwhy::rules {
namespace {

using gpu::BlockNeeds;
using gpu::Resource;

constexpr double kLowOccupancy = 0.5;
/// A change is worth suggesting if it gives this many times the warps.
constexpr double kWorthwhileGain = 1.5;
/// Advice aims at least this high where it can, so that following it ends the warning.
constexpr double kComfortableOccupancy = 1.0 / 3;

std::string occupancy_cause(const gpu::Limits& limits, const BlockNeeds& needs, Resource resource) {
  switch (resource) {
    case Resource::kRegisters:
      return fmt::format("Each thread takes {} registers, so a block of {} takes {} of the SM's {}.",
                         needs.registers_per_thread, needs.threads,
                         with_commas(uint64_t{1} * needs.registers_per_thread * needs.threads),
                         with_commas(limits.registers_per_sm));
    case Resource::kSharedMemory:
      return fmt::format("Each block takes {} of shared memory, of the SM's {}{}.", size_text(needs.shared_bytes),
                         size_text(limits.shared_per_sm),
                         needs.carveout_percent < 0
                             ? ""
                             : fmt::format(", and the kernel asks for a carve-out of {}%", needs.carveout_percent));
    case Resource::kBlocks:
      return fmt::format("An SM holds at most {} blocks, and each has only {}.", limits.blocks_per_sm,
                         count_of(needs.threads, "thread"));
    case Resource::kWarps: break;
  }
  return fmt::format("An SM holds {} threads, too few for another block of {}.", with_commas(limits.threads_per_sm),
                     with_commas(needs.threads));
}

/// Works out what each resource would have to become.
class OccupancyAdvisor {
 public:
  OccupancyAdvisor(const gpu::Gpu& gpu, const BlockNeeds& needs, double least_occupancy)
      : gpu_(gpu), needs_(needs), now_(gpu::occupancy(gpu, needs)), least_occupancy_(least_occupancy) {}

  /// Empty if no single change is enough.
  std::string fix() const {
    std::vector<std::string> ways;
    for (const std::string& way : {carveout_fix(), register_fix(), shared_memory_fix(), block_size_fix()}) {
      if (!way.empty()) ways.push_back(way);
    }
    if (ways.empty()) return {};
    std::string text = join(ways, ". Or ") + ".";
    text.front() = static_cast<char>(text.front() - 'a' + 'A');
    return text;
  }

 private:
  bool is_worthwhile(const BlockNeeds& needs) const {
    const gpu::Occupancy then = gpu::occupancy(gpu_, needs);
    return then.warps_per_sm >= kWorthwhileGain * now_.warps_per_sm && then.fraction >= least_occupancy_;
  }

  std::string reaches(const BlockNeeds& needs) const { return percent_text(gpu::occupancy(gpu_, needs).fraction); }

  /// The present needs with `resource` lowered to the largest worthwhile multiple of `step`.
  std::optional<BlockNeeds> lowered(int BlockNeeds::*resource, int step, int least) const {
    BlockNeeds needs = needs_;
    for (needs.*resource = (needs_.*resource - 1) / step * step; needs.*resource >= least; needs.*resource -= step) {
      if (is_worthwhile(needs)) return needs;
    }
    return std::nullopt;
  }

  std::string carveout_fix() const {
    BlockNeeds needs = needs_;
    needs.carveout_percent = -1;
    if (!is_worthwhile(needs)) return {};
    return fmt::format("leave the carve-out and the cache preference at their defaults, for {}", reaches(needs));
  }

  std::string register_fix() const {
    const std::optional<BlockNeeds> needs = lowered(&BlockNeeds::registers_per_thread, 1, 16);
    if (!needs) return {};
    return fmt::format(
        "bring the kernel down to {} registers, for {}: __launch_bounds__({}, {}) tells the compiler to, though it "
        "may then spill to local memory",
        needs->registers_per_thread, reaches(*needs), needs->threads, gpu::occupancy(gpu_, *needs).blocks_per_sm);
  }

  std::string shared_memory_fix() const {
    const std::optional<BlockNeeds> needs = lowered(&BlockNeeds::shared_bytes, 1024, 1024);
    if (!needs) return {};
    return fmt::format("use at most {} of shared memory a block, for {}", size_text(needs->shared_bytes),
                       reaches(*needs));
  }

  std::string block_size_fix() const {
    BlockNeeds best = needs_;
    for (const int threads : {256, 128, 512, 1024}) {
      BlockNeeds needs = needs_;
      needs.threads = threads;
      if (gpu::occupancy(gpu_, needs).warps_per_sm > gpu::occupancy(gpu_, best).warps_per_sm) best = needs;
    }
    if (!is_worthwhile(best)) return {};
    return fmt::format("launch blocks of {} threads{}, for {}", best.threads,
                       needs_.shared_bytes > 0 ? " with the same shared memory" : "", reaches(best));
  }

  const gpu::Gpu& gpu_;
  BlockNeeds needs_;
  gpu::Occupancy now_;
  double least_occupancy_;
};

std::string occupancy_fix(const gpu::Gpu& gpu, const BlockNeeds& needs) {
  for (const double least : {kComfortableOccupancy, 0.0}) {
    if (std::string fix = OccupancyAdvisor(gpu, needs, least).fix(); !fix.empty()) return fix;
  }
  return "No single change makes room for many more warps: lower the resources above together.";
}

}  // namespace

void check_low_occupancy(const Run& run, Findings& findings) {
  const gpu::Gpu& gpu = run.profile.gpu;
  for (const Case& where : run.cases) {
    const BlockNeeds needs = profile::block_needs(run.profile, where.launch);
    const gpu::Occupancy now = gpu::occupancy(gpu, needs);
    const uint64_t room = uint64_t{1} * now.blocks_per_sm * gpu.sm_count;
    const bool blocks_wait = where.launch.grid.count() > room;
    // A launch such as <<<1, 1>>> is at exactly the threshold, and deserves no remark.
    if (room == 0 || now.fraction > kLowOccupancy || (now.fraction == kLowOccupancy && !blocks_wait)) continue;

    Finding finding{.source = where.kernel.source};
    finding.message =
        fmt::format("occupancy is {}: an SM holds {} of this kernel and has room for {}", percent_text(now.fraction),
                    count_of(now.warps_per_sm, "warp"), gpu.limits.threads_per_sm / gpu::kWarpSize);
    for (const Resource resource : now.limited_by)
      finding.evidence.push_back(occupancy_cause(gpu.limits, needs, resource));
    finding.evidence.push_back(
        blocks_wait
            ? fmt::format("So an SM runs {} at a time, and has few warps to turn to while one waits for memory.",
                          count_of(now.blocks_per_sm, "block"))
            : fmt::format("It costs nothing yet: the whole grid fits on the GPU at once, up to {}.",
                          count_of(room, "block")));
    finding.fix = occupancy_fix(gpu, needs);
    Waste waste;
    if (blocks_wait) waste.limiting_occupancy = now.fraction;
    findings.add_waste(where, std::move(finding), waste);
  }
}

}  // namespace warpwhy::rules
