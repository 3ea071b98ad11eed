#include "rules/faults.h"

#include <algorithm>

#include "record/fields.h"
#include "rules/kernel/access_pattern.h"
#include "rules/library_faults.h"

namespace warpwhy::rules {
namespace {

using record::Fault;
using record::Space;

Phrase first_thread_sentence(const Case& where, const Fault& fault) {
  const bool is_offset = fault.space == Space::kShared || fault.space == Space::kLocal;
  return Phrase("Thread {thread} of block {block} makes this {access_bytes}-byte {access} at {}{}.",
                position_text(fault.thread, where.launch.block), position_text(fault.block, where.launch.grid),
                fault.bytes, kind_noun(fault.kind),
                is_offset ? Phrase("offset {offset}", static_cast<int32_t>(fault.address))
                          : Phrase("address {address}", fmt::format("{:#x}", fault.address)),
                fault.count > 1 ? Phrase(", the first of {faults} like it", as_count(fault.count)) : "");
}

}  // namespace

void report_faults(const Run& run, Findings& findings, record::FaultKind kind,
                   Draft (*explain)(const Case& where, const Fault& fault)) {
  for (const Case& where : run.cases) {
    for (const auto& faults : by_line(where.execution.faults, [kind](const Fault& f) { return f.fault == kind; })) {
      const Fault& first = *faults.front();
      const std::vector<record::IndexOverflow>& overflows = where.execution.index_overflows;
      const auto is_its_cause = [&](const record::IndexOverflow& overflow) {
        return is_same_line(overflow.at.source, first.source);
      };
      if (std::ranges::any_of(overflows, is_its_cause)) continue;
      Draft finding = explain(where, first);
      finding.source = first.source;
      finding.evidence.insert(finding.evidence.begin(), first_thread_sentence(where, first));
      if (first.allocation) {
        // In the order of events: the allocation's lines come before the rule's own.
        const auto own_labels = std::ssize(finding.related);
        label_allocation(run.profile, *first.allocation, finding);
        std::rotate(finding.related.begin(), finding.related.begin() + own_labels, finding.related.end());
      }
      for (size_t i = 1; i < faults.size(); ++i) {
        finding.add_evidence({"Also on this line, a {also}. {also}", explain(where, *faults[i]).message,
                              first_thread_sentence(where, *faults[i])});
      }
      findings.add_error(where, std::move(finding));
    }
  }
  report_library_faults(run, findings, kind);
}

std::string position_text(const Dim3& position, const Dim3& shape) {
  if (shape.z > 1) return fmt::format("({}, {}, {})", position.x, position.y, position.z);
  if (shape.y > 1) return fmt::format("({}, {})", position.x, position.y);
  return std::to_string(position.x);
}

Phrase thread_text(const record::ThreadAt& at, const record::Launch& launch) {
  return Phrase("{thread} of block {block}", position_text(at.thread, launch.block),
                position_text(at.block, launch.grid));
}

Phrase access_noun(const Fault& fault) {
  const auto spaces = enum_names(record::Type<Space>{});
  return Phrase("{space} {access}", spaces.at(static_cast<size_t>(fault.space)), kind_noun(fault.kind));
}

Phrase allocation_noun(const record::AllocationInfo& allocation, Space space) {
  const Fact size = as_size(allocation.bytes);
  if (space == Space::kShared) return Phrase("the block's {allocation_size} of shared memory", size);
  if (space == Space::kLocal) return Phrase("the thread's {allocation_size} of local memory", size);
  if (allocation.name.empty()) return Phrase("an allocation of {allocation_size}", size);
  if (allocation.allocated_at >= 0 || allocation.name.starts_with("cuda")) {
    return Phrase("the {allocation_size} from {allocator}", size, allocation.name);
  }
  return Phrase("the {allocation_size} of `{variable}`", size, allocation.name);
}

Phrase memory_noun(const record::AllocationInfo& allocation, Space space) {
  if (space != Space::kShared) return allocation_noun(allocation, space);
  return allocation.name.empty() ? "shared memory" : Phrase("the shared `{variable}`", allocation.name);
}

void label_allocation(const record::Profile& profile, const record::AllocationInfo& allocation, Draft& finding) {
  const auto label = [&](int site, const Phrase& text) {
    if (site < 0 || profile.host_sites[site].lines.empty()) return;
    // A wrapper's line is the same for every buffer; its caller's tells them apart.
    const std::vector<record::SourceLine>& lines = profile.host_sites[site].lines;
    finding.related.push_back({lines.front(), text});
    if (lines.size() > 1) finding.related.push_back({lines[1], "called from here"});
  };
  label(allocation.allocated_at, Phrase("{allocation_size} allocated here", as_size(allocation.bytes)));
  label(allocation.freed_at, "freed here");
}

}  // namespace warpwhy::rules
