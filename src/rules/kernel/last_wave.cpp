// last-wave: the blocks that are left over after the full waves keep only a few SMs busy.
#include "rules/kernel/divided_work.h"
#include "rules/kernel/launch_shape.h"

namespace warpwhy::rules {
namespace {

/// With more waves, or a fuller last one, there is little to gain.
constexpr uint64_t kMostWaves = 8;
constexpr double kMostlyEmpty = 0.5;

Draft last_wave_finding(const Case& where, uint64_t blocks, uint64_t room) {
  const auto sms = static_cast<uint64_t>(where.profile.gpu.sm_count);
  const uint64_t full = blocks / room;
  Draft finding = finding_with_launch(where);
  finding.message =
      Phrase("the last wave has {last_blocks}, with room for {room}", as_count(blocks % room, "block"), room);
  finding.evidence = {
      Phrase("The {sms} SMs hold {blocks_per_sm} each, so a grid of {blocks} runs as {full_waves} and a rest. "
             "The launch lasts until that rest has ended.",
             sms, as_count(room / sms, "block"), as_count(blocks, "block"), as_count(full, "full wave"))};
  finding.fix = Phrase(
      "Share the same work evenly among {fewer_blocks} or {advised_blocks}: choose another tile, split the loop "
      "(split-K), "
      "or launch one wave of blocks that each take an equal part (stream-K).",
      full * room, as_count((full + 1) * room, "block"));
  return finding;
}

}  // namespace

std::vector<Candidate> find_last_wave(const Case& where) {
  const std::optional<record::Workload>& workload = where.execution.workload;
  if (!workload || where.kernel.is_library()) return {};
  const uint64_t blocks = workload->blocks, room = uint64_t{workload->blocks_per_sm} * where.profile.gpu.sm_count;
  if (blocks <= room || blocks > kMostWaves * room || blocks % room == 0 || ratio(blocks % room, room) > kMostlyEmpty)
    return {};
  constexpr double kFewestTrips = 4;
  if (divisible_parts(*workload) < kFewestTrips) return {};
  const uint64_t filled = (blocks / room + 1) * room;
  return {{.source = where.kernel.source,
           .extent = 1 - ratio(blocks, filled),
           .what_if = [filled](record::Workload& changed) { divide_work(changed, filled); },
           .describe = [&where, blocks, room] { return last_wave_finding(where, blocks, room); }}};
}

}  // namespace warpwhy::rules
