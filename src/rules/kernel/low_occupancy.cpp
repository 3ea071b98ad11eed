// low-occupancy: an SM can hold only a few of the kernel's warps, so it has little to run while they wait.
#include <array>
#include <utility>

#include "rules/kernel/launch_shape.h"
#include "rules/kernel/what_if.h"

namespace warpwhy::rules {
namespace {

using gpu::BlockNeeds;
using gpu::Resource;

constexpr double kLowOccupancy = 0.5;
/// A change is worth suggesting if it gives this many times the warps.
constexpr double kWorthwhileGain = 1.5;
/// Advice aims at the first of these that it can reach. Registers cost the most to give up, so advice on them skips the
/// first.
constexpr std::array kAims = {0.75, 1.0 / 3, 0.0};
/// Without a model to ask, an ordinary kernel is taken to need more warps than this to cover the latency of memory.
constexpr double kPlainlyTooLow = 0.27;

Phrase occupancy_cause(const gpu::Limits& limits, const BlockNeeds& needs, Resource resource) {
  switch (resource) {
    case Resource::kRegisters:
      return Phrase(
          "Each thread takes {registers} registers, so a block of {block_threads} takes {block_registers} of the SM's "
          "{sm_registers}.",
          needs.registers_per_thread, needs.threads, as_count(uint64_t{1} * needs.registers_per_thread * needs.threads),
          as_count(limits.registers_per_sm));
    case Resource::kSharedMemory:
      return Phrase("Each block takes {shared_size} of shared memory, of the SM's {sm_shared_size}{}.",
                    as_size(needs.shared_bytes), as_size(limits.shared_per_sm),
                    needs.carveout_percent < 0 ? ""
                                               : Phrase(", and the kernel asks for a carve-out of {carveout_percent}%",
                                                        needs.carveout_percent));
    case Resource::kBlocks:
      return Phrase("An SM holds at most {most_blocks} blocks, and each has only {threads}.", limits.blocks_per_sm,
                    as_count(needs.threads, "thread"));
    case Resource::kWarps: break;
  }
  return Phrase("An SM holds {sm_threads} threads, too few for another block of {block_threads}.",
                as_count(limits.threads_per_sm), as_count(needs.threads));
}

struct OccupancyAdvice {
  Phrase text;
  BlockNeeds needs;
};

/// A cap that makes registers spill costs more than the warps gain.
bool fits_in(const Case& where, const BlockNeeds& needs) {
  return where.fits_in_registers && where.fits_in_registers(where.kernel, needs.registers_per_thread);
}

/// Works out what each resource would have to become.
class OccupancyAdvisor {
 public:
  OccupancyAdvisor(const Case& where, const BlockNeeds& needs, double least_occupancy)
      : where_(where),
        gpu_(where.profile.gpu),
        needs_(needs),
        now_(gpu::occupancy(gpu_, needs)),
        least_occupancy_(least_occupancy) {}

  /// Each single change that is enough.
  std::vector<OccupancyAdvice> ways() const {
    std::vector<OccupancyAdvice> ways;
    for (const auto& way : {carveout_fix(), shared_memory_fix(), register_fix(), block_size_fix()}) {
      if (way) ways.push_back(*way);
    }
    return ways;
  }

 private:
  bool is_worthwhile(const BlockNeeds& needs) const {
    const gpu::Occupancy then = gpu::occupancy(gpu_, needs);
    return then.warps_per_sm >= kWorthwhileGain * now_.warps_per_sm && then.fraction >= least_occupancy_;
  }

  Fact reaches(const BlockNeeds& needs) const { return as_share(gpu::occupancy(gpu_, needs).fraction); }

  /// The present needs with `resource` lowered to the largest worthwhile multiple of `step`.
  std::optional<BlockNeeds> lowered(int BlockNeeds::*resource, int step, int least) const {
    BlockNeeds needs = needs_;
    for (needs.*resource = (needs_.*resource - 1) / step * step; needs.*resource >= least; needs.*resource -= step) {
      if (is_worthwhile(needs)) return needs;
    }
    return std::nullopt;
  }

  std::optional<OccupancyAdvice> carveout_fix() const {
    BlockNeeds needs = needs_;
    needs.carveout_percent = -1;
    if (!is_worthwhile(needs)) return {};
    return OccupancyAdvice{
        Phrase("leave the carve-out and the cache preference at their defaults, for {carveout_occupancy}",
               reaches(needs)),
        needs};
  }

  std::optional<OccupancyAdvice> register_fix() const {
    const std::optional<BlockNeeds> needs = lowered(&BlockNeeds::registers_per_thread, 1, 16);
    if (!needs || least_occupancy_ == kAims.front() || !fits_in(where_, *needs)) return {};
    return OccupancyAdvice{Phrase("bring the kernel down to {advised_registers} registers, for {register_occupancy}: "
                                  "__launch_bounds__({block_threads}, {advised_blocks}) tells the compiler to, and "
                                  "under that cap it spilled nothing",
                                  needs->registers_per_thread, reaches(*needs), needs->threads,
                                  gpu::occupancy(gpu_, *needs).blocks_per_sm),
                           *needs};
  }

  std::optional<OccupancyAdvice> shared_memory_fix() const {
    const std::optional<BlockNeeds> needs = lowered(&BlockNeeds::shared_bytes, 1024, 1024);
    if (!needs) return {};
    return OccupancyAdvice{Phrase("use at most {advised_shared_size} of shared memory a block, for {shared_occupancy}",
                                  as_size(needs->shared_bytes), reaches(*needs)),
                           *needs};
  }

  std::optional<OccupancyAdvice> block_size_fix() const {
    BlockNeeds best = needs_;
    for (const int threads : {256, 128, 512, 1024}) {
      BlockNeeds needs = needs_;
      needs.threads = threads;
      if (gpu::occupancy(gpu_, needs).warps_per_sm > gpu::occupancy(gpu_, best).warps_per_sm) best = needs;
    }
    if (!is_worthwhile(best)) return {};
    return OccupancyAdvice{
        Phrase("launch blocks of {advised_threads} threads{}, for {block_size_occupancy}", best.threads,
               needs_.shared_bytes > 0 ? " with the same shared memory" : "", reaches(best)),
        best};
  }

  const Case& where_;
  const gpu::Gpu& gpu_;
  BlockNeeds needs_;
  gpu::Occupancy now_;
  double least_occupancy_;
};

std::vector<OccupancyAdvice> occupancy_advice(const Case& where, const BlockNeeds& needs) {
  const gpu::Gpu& gpu = where.profile.gpu;
  for (const double aim : kAims) {
    if (std::vector<OccupancyAdvice> ways = OccupancyAdvisor(where, needs, aim).ways(); !ways.empty()) return ways;
  }
  // Several resources limit it at once, as in a kernel that was tuned to fill the SM.
  BlockNeeds halved = needs;
  halved.registers_per_thread /= 2;
  halved.shared_bytes /= 2;
  if (needs.shared_bytes == 0 || !fits_in(where, halved)) return {};
  return {{Phrase("halve both the registers and the shared memory, for {halved_occupancy}: neither alone makes room",
                  as_share(gpu::occupancy(gpu, halved).fraction)),
           halved}};
}

void raise_occupancy(const gpu::Gpu& gpu, const BlockNeeds& advised, record::Workload& workload) {
  regroup(workload, warps_in(workload), (advised.threads + gpu::kWarpSize - 1) / gpu::kWarpSize,
          gpu::occupancy(gpu, advised).blocks_per_sm);
}

Draft occupancy_finding(const gpu::Gpu& gpu, const BlockNeeds& needs, const std::vector<OccupancyAdvice>& ways) {
  const gpu::Occupancy now = gpu::occupancy(gpu, needs);
  Draft finding;
  finding.message =
      Phrase("occupancy is {occupancy}: an SM holds {warps} of this kernel and has room for {most_warps}",
             as_share(now.fraction), as_count(now.warps_per_sm, "warp"), gpu.limits.threads_per_sm / gpu::kWarpSize);
  for (const Resource resource : now.limited_by) {
    finding.add_evidence(occupancy_cause(gpu.limits, needs, resource));
  }
  finding.add_evidence({"So an SM runs {blocks} at a time, and has few other warps to run while one waits.",
                        as_count(now.blocks_per_sm, "block")});
  bool is_first = true;
  for (const OccupancyAdvice& way : ways) {
    finding.fix += std::exchange(is_first, false) ? Phrase("{}.", way.text.capitalised()) : Phrase(" Or {}.", way.text);
  }
  return finding;
}

}  // namespace

std::vector<Candidate> find_low_occupancy(const Case& where) {
  const gpu::Gpu& gpu = where.profile.gpu;
  const BlockNeeds needs = record::block_needs(where.profile, where.launch);
  const gpu::Occupancy now = gpu::occupancy(gpu, needs);
  const uint64_t room = uint64_t{1} * now.blocks_per_sm * gpu.sm_count;
  // While the whole grid fits on the GPU at once, room for more would change nothing.
  const bool blocks_wait = room > 0 && where.launch.grid.count() > room;
  if (!blocks_wait || now.fraction > kLowOccupancy || where.kernel.is_library()) return {};
  // No number of warps helps a kernel that keeps a unit busy, and the advice may need the compiler.
  constexpr double kSaturated = 0.95;
  if (const auto& prediction = where.execution.prediction;
      prediction && prediction->bounds.front().limit != record::Limit::kLatency &&
      prediction->bounds.front().time_ns > kSaturated * prediction->time_ns) {
    return {};
  }
  const std::vector<OccupancyAdvice> ways = occupancy_advice(where, needs);
  if (ways.empty()) return {};

  Candidate candidate{.source = where.kernel.source,
                      .extent = 1 - now.fraction,
                      .what_if = [&gpu, advised = ways.front().needs](
                                     record::Workload& workload) { raise_occupancy(gpu, advised, workload); },
                      .describe = [&gpu, needs, ways] { return occupancy_finding(gpu, needs, ways); },
                      .severity_without_model = now.fraction <= kPlainlyTooLow ? Severity::kWarning : Severity::kNote};
  // The larger blocks that those rules advise fix this as well.
  if (now.limited_by == std::vector{Resource::kBlocks}) candidate.yields_to = {"tiny-blocks", "partial-warps"};
  return {candidate};
}

}  // namespace warpwhy::rules
