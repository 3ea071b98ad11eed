#include "observe/faults/fault_log.h"

#include "observe/faults/card_reaction.h"
#include "observe/names.h"

namespace warpwhy::observe {

void FaultLog::on_bad_access(const sim::Warp& warp, uint32_t site, const sim::BadAccess& access) {
  const sim::AccessSite& info = kernel_.program->sites[site];
  const bool is_private = access.space == sim::Space::kShared || access.space == sim::Space::kLocal;
  const std::optional<sim::Allocation> nearest = is_private ? std::nullopt : memory_.nearest(access.address);
  record::FaultKind kind = access.is_misaligned ? record::FaultKind::kMisaligned : record::FaultKind::kOutOfBounds;
  if (nearest && nearest->freed && nearest->region.holds(access.address, 1)) kind = record::FaultKind::kUseAfterFree;
  if (card_faults_on(access, nearest)) note_fatal(kind);

  const uint32_t instruction = instruction_with_a_line(kernel_, warp, info.instruction);
  const std::pair thread{warp.block->index, warp.index * sim::kLanes + access.lane};
  const auto [found, is_new] =
      entries_.try_emplace({kernel_.sources.line_of(instruction), kind, access.space, info.kind});
  Entry& entry = found->second;
  const uint64_t count = ++entry.fault.count;
  if (!is_new && entry.first_thread <= thread) return;

  entry.first_thread = thread;
  entry.fault = {.fault = kind,
                 .source = kernel_.sources.source_of(instruction),
                 .space = static_cast<record::Space>(access.space),
                 .kind = static_cast<record::AccessKind>(info.kind),
                 .bytes = static_cast<int>(info.bytes()),
                 .address = access.address,
                 .block = warp.block->position,
                 .thread = block_.position(thread.second),
                 .count = count};
  if (is_private) {
    entry.fault.address = static_cast<int32_t>(access.address - access.valid_from);
    entry.fault.allocation = record::AllocationInfo{.bytes = access.valid_to - access.valid_from};
    const std::vector<sim::SharedVariable>& shared = kernel_.program->shared_variables;
    if (access.space == sim::Space::kShared && shared.size() == 1) {
      entry.fault.allocation->name = variable_name(shared[0].name);
    }
  } else if (nearest) {
    entry.fault.allocation = {nearest->region.address, nearest->region.bytes, nearest->name, nearest->allocated_at,
                              nearest->freed_at};
  }
}

// An illegal address wins, so that the order of the threads does not matter.
void FaultLog::note_fatal(record::FaultKind kind) {
  if (!fatal_kind_ || fatal_kind_ == record::FaultKind::kMisaligned) fatal_kind_ = kind;
}

void FaultLog::add(const FaultLog& other) {
  if (other.fatal_kind_) note_fatal(*other.fatal_kind_);
  for (const auto& [key, theirs] : other.entries_) {
    const auto [ours, is_new] = entries_.emplace(key, theirs);
    if (is_new) continue;
    const uint64_t count = ours->second.fault.count + theirs.fault.count;
    if (theirs.first_thread < ours->second.first_thread) ours->second = theirs;
    ours->second.fault.count = count;
  }
}

std::vector<record::Fault> FaultLog::faults() const {
  std::vector<record::Fault> all;
  all.reserve(entries_.size());
  for (const auto& [key, entry] : entries_) all.push_back(entry.fault);
  return all;
}

}  // namespace warpwhy::observe
