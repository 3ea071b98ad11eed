// data-race: two threads access the same bytes, one of them writes, and nothing orders them.
#include <algorithm>
#include <array>

#include "rules/faults.h"

namespace warpwhy::rules {
namespace {

using record::Race;
using record::RaceCause;
using record::RaceKind;
using record::RaceReach;
using record::RacingAccess;

bool only_reads(const RacingAccess& access) { return access.kind == record::AccessKind::kLoad; }

const char* racing_noun(const RacingAccess& access) {
  return access.kind == record::AccessKind::kAtomic ? "atomic" : only_reads(access) ? "read" : "write";
}

Phrase racing_access(const Case& where, const RacingAccess& access) {
  const Phrase who = access.is_thread_known
                         ? Phrase("thread {}", thread_text({{}, access.block, access.thread}, where.launch))
                         : "a thread of another block";
  const bool is_atomic = access.kind == record::AccessKind::kAtomic;
  return Phrase("{} {}", who, is_atomic ? "atomically updates" : only_reads(access) ? "reads" : "writes");
}

Phrase race_message(const Race& race, const RacingAccess& main, const RacingAccess& other) {
  const char* space = race.space == record::Space::kShared ? "shared" : "global";
  if (race.kind == RaceKind::kSameValue) return Phrase("threads store the same value to one {space} address", space);
  if (race.kind == RaceKind::kLockstep) return "volatile shared accesses rely on a warp's lanes running in lockstep";
  switch (race.cause) {
    case RaceCause::kBlockScope: return "an atomic that holds only within a block is shared by several blocks";
    case RaceCause::kPendingCopy:
      return Phrase("this shared {access} comes before the wait for an asynchronous copy", racing_noun(main));
    case RaceCause::kPendingProduct: return "this line overwrites shared memory that a wgmma may still be reading";
    case RaceCause::kReadOnlyLoad: return "this read-only load reads memory that the same launch has written";
    case RaceCause::kPendingBulkCopy:
      return Phrase("this shared {access} comes before the wait for a bulk copy", racing_noun(main));
    case RaceCause::kMissingProxyFence:
      return "this bulk copy reads shared memory that no proxy fence has made visible to it";
    case RaceCause::kUnfencedOperand:
      return "this wgmma reads shared memory that no proxy fence has made visible to it";
    case RaceCause::kExitedBlock:
      return Phrase("this {access} can reach the shared memory of a block that has exited", racing_noun(main));
    case RaceCause::kExitDuringCopy: return "a block can exit while this bulk copy still uses its shared memory";
    default: break;
  }
  constexpr std::array kOthers{"another lane of the warp", "another warp of the block", "another block"};
  return Phrase("this {space} {access} races with {} {other_access} by {}", space, racing_noun(main),
                other.kind == record::AccessKind::kAtomic ? "an" : "a", racing_noun(other),
                kOthers.at(static_cast<size_t>(race.reach)));
}

Phrase race_fix(const Race& race) {
  if (race.kind == RaceKind::kSameValue) {
    return "This is harmless as long as the values are equal. To be strict, let one thread store, or use a relaxed "
           "atomic.";
  }
  if (race.kind == RaceKind::kLockstep) {
    return "Put __syncwarp() between each read and each write, or pass the values with __shfl_down_sync. Since Volta "
           "the lanes of a warp may drift apart.";
  }
  switch (race.cause) {
    case RaceCause::kMissingFence:
      return Phrase(
          "Put {} between the write and the line that sets the flag, or set the flag with a release. Without that, the "
          "reader can see the flag before the data.",
          race.reach == RaceReach::kGrid ? "__threadfence()" : "__threadfence_block()");
    case RaceCause::kMissingAcquire:
      return "Load the flag with memory_order_acquire, or put __threadfence() between that load and this read. A "
             "relaxed load orders nothing, so the reader can see the flag before the data.";
    case RaceCause::kBlockScope:
      return "Use an atomic of device scope: atomicAdd instead of atomicAdd_block, or cuda::thread_scope_device.";
    case RaceCause::kPendingCopy:
      return "Wait for the copy first, with __pipeline_wait_prior, consumer_wait or cp.async.wait_group. If another "
             "thread made the copy, put __syncthreads() after that wait.";
    case RaceCause::kPendingProduct:
      return "Refill the buffer only after a wgmma.wait_group that covers this wgmma. If another warpgroup reads the "
             "buffer, put its barrier or its arrival after that wait.";
    case RaceCause::kReadOnlyLoad:
      return "Use an ordinary load: drop __ldg, or drop __restrict__ from a pointer to memory that the kernel also "
             "writes.";
    case RaceCause::kPendingBulkCopy:
      return only_reads(race.earlier) ? "Have the thread that made the copy call cp.async.bulk.commit_group and "
                                        "cp.async.bulk.wait_group.read first. If another thread writes the tile, put "
                                        "__syncthreads() after that wait."
                                      : "Wait for the phase of the copy's mbarrier first. If the thread does wait, "
                                        "check the parity, and that the expected bytes cover every copy of that phase.";
    case RaceCause::kMissingProxyFence:
    case RaceCause::kUnfencedOperand:
      return "Have each thread that writes the tile call fence.proxy.async (cuda::ptx::fence_proxy_async) after its "
             "writes, and before the barrier that precedes this line.";
    case RaceCause::kExitedBlock:
      return "Call cluster.sync() in every block of the cluster after the last such access.";
    case RaceCause::kExitDuringCopy:
      return "Wait for the copy before the block ends: on its mbarrier, or with cp.async.bulk.commit_group and "
             "cp.async.bulk.wait_group.read.";
    case RaceCause::kUnordered: break;
  }
  if (race.space == record::Space::kShared && race.reach == RaceReach::kGrid) {
    return "Put cluster.sync() between the two accesses: __syncthreads() synchronises only the threads of one block.";
  }
  if (!only_reads(race.earlier) && !only_reads(race.later) && race.earlier.is_plain && race.later.is_plain) {
    return "Give each thread an address of its own, or combine the values with an atomic such as atomicAdd or "
           "atomicMin. If one write should come first, separate them by a barrier, or across blocks by a new launch.";
  }
  const bool is_one_line = is_same_line(race.earlier.source, race.later.source);
  const char* update =
      is_one_line ? " If the line updates a value that threads share, use an atomic such as atomicAdd." : "";
  if (race.reach == RaceReach::kGrid) {
    return Phrase(
        "Blocks run in no fixed order, and __syncthreads() synchronises only the threads of one block. Read from one "
        "buffer and write to another, or split the kernel into two launches.{}",
        update);
  }
  return Phrase("Put {} between the two accesses.{}",
                race.reach == RaceReach::kWarp
                    ? "__syncthreads() (or __syncwarp(), if only lanes of one warp share the data)"
                    : "__syncthreads()",
                update);
}

const char* race_consequence(const Race& race) {
  if (race.kind != RaceKind::kConflict) return "Nothing orders the two.";
  if (race.cause == RaceCause::kPendingCopy) return "Until its thread has waited for it, a copy may land at any time.";
  if (race.cause == RaceCause::kPendingBulkCopy) return "A barrier of threads does not wait for a bulk copy.";
  if (race.cause == RaceCause::kMissingProxyFence)
    return "A bulk copy takes another way to memory than ordinary stores, and can get the old value.";
  if (race.cause == RaceCause::kUnfencedOperand)
    return "A wgmma takes another way to memory than ordinary stores, and can get the old value.";
  if (race.cause == RaceCause::kPendingProduct)
    return "Until its warpgroup has waited for it, a wgmma may read its operands at any time.";
  if (race.cause == RaceCause::kReadOnlyLoad) {
    return "The read-only cache does not see the launch's own writes, so the load can give the old value.";
  }
  return "Nothing orders the two, so the result can depend on which comes first.";
}

bool is_asynchronous(RaceCause cause) {
  return cause == RaceCause::kPendingCopy || cause == RaceCause::kPendingBulkCopy ||
         cause == RaceCause::kMissingProxyFence || cause == RaceCause::kPendingProduct ||
         cause == RaceCause::kUnfencedOperand;
}

Phrase exit_evidence(const Case& where, const Race& race) {
  const Dim3& holder = race.earlier.block;
  return Phrase(
             "{} byte {offset} of {} in block ({x}, {y}, {z}), and nothing makes that block wait for it. Its shared "
             "memory ends with it.",
             racing_access(where, race.later), as_count(race.offset), memory_noun(race.allocation, race.space),
             int64_t{holder.x}, int64_t{holder.y}, int64_t{holder.z})
      .capitalised();
}

Draft explain_race(const Case& where, const Race& race) {
  // Point at the access that is not atomic. If neither is, point at the read, which gets the wrong value.
  const auto blame = [](const RacingAccess& side) {
    return std::tuple(!side.source.file.empty(), side.is_plain, only_reads(side));
  };
  const bool blames_earlier = !is_asynchronous(race.cause) && blame(race.earlier) > blame(race.later);
  const RacingAccess& main = blames_earlier ? race.earlier : race.later;
  const RacingAccess& other = blames_earlier ? race.later : race.earlier;

  Draft finding{.severity = race.kind == RaceKind::kConflict ? Severity::kError : Severity::kNote,
                .source = main.source,
                .message = race_message(race, main, other)};
  if (main.source.file.empty()) finding.source = record::host_line(where.profile, where.launch.host_site);
  finding.evidence = {Phrase("{} byte {offset} of {}, and {other} it. {}", racing_access(where, main),
                             as_count(race.offset), memory_noun(race.allocation, race.space),
                             racing_access(where, other), race_consequence(race))
                          .capitalised()};
  if (race.cause == RaceCause::kExitedBlock || race.cause == RaceCause::kExitDuringCopy)
    finding.evidence = {exit_evidence(where, race)};
  if (!other.source.file.empty() && !is_same_line(other.source, main.source)) {
    const bool may_be_one_thread = is_asynchronous(race.cause) || race.cause == RaceCause::kReadOnlyLoad;
    finding.related.push_back(
        {other.source, Phrase("the {}{other_access}", may_be_one_thread ? "" : "other thread's ", racing_noun(other))});
  }
  if (!race.flag.file.empty()) finding.related.push_back({race.flag, "the flag is set here, with no fence before it"});
  label_allocation(where.profile, race.allocation, finding);
  finding.fix = race_fix(race);
  return finding;
}

}  // namespace

void check_data_race(const Run& run, Findings& findings) {
  // By kind of finding and pair of lines; by kernel where there are no lines.
  std::map<std::tuple<bool, record::SourceLine, record::SourceLine, int>, Draft> found;
  for (const Case& where : run.cases) {
    for (const Race& race : where.execution.races) {
      const auto [first, second] = std::minmax({whole_line(race.earlier.source), whole_line(race.later.source)});
      const auto [entry, is_new] = found.try_emplace(
          {race.kind != RaceKind::kConflict, first, second, second.file.empty() ? where.launch.kernel : -1});
      if (is_new) entry->second = explain_race(where, race);
      add_launches(entry->second.launches, where);
    }
  }
  for (auto& [key, finding] : found) {
    const auto& [is_note, first, second, kernel] = key;
    // Two lines that have a real race need no note that they sometimes store equal values.
    if (!is_note || !found.contains({false, first, second, kernel})) findings.add(finding);
  }
}

}  // namespace warpwhy::rules
