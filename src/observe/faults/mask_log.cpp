#include "observe/faults/mask_log.h"

#include "sim/lanewise.h"

namespace warpwhy::observe {

void MaskLog::on_collective(const sim::Step& step) {
  using record::MaskFault;
  const auto* members = step.in<sim::Mask>(sim::kMembers);
  for (sim::Mask rest = step.mask; rest != 0;) {
    const int first = std::countr_zero(rest);
    const sim::Mask named = members[first];
    const sim::Mask alike = step.mask & sim::with_host_vectors([&](auto /*isa*/) {
                              return sim::lanes_where([&](int lane) { return members[lane] == named; });
                            });
    rest &= ~alike;
    // Lanes that have exited may be named.
    if (const sim::Mask unnamed = alike & ~named; unnamed != 0) {
      record(step, std::countr_zero(unnamed), MaskFault::kCallerNotNamed, unnamed);
    } else if (const sim::Mask absent = named & step.warp->live & ~step.mask; absent != 0) {
      record(step, first, MaskFault::kMemberAbsent, absent);
    } else if (const sim::Mask others = named & step.mask & ~alike; others != 0) {
      record(step, first, MaskFault::kMasksDiffer, others);
    }
  }
}

void MaskLog::record(const sim::Step& step, int lane, record::MaskFault fault, sim::Mask others) {
  const sim::Warp& warp = *step.warp;
  const uint32_t line = kernel_.sources.line_of(instruction_with_a_line(kernel_, warp, step.op->instruction));
  masks_.offer({line, fault}, rank_of(warp, lane), [&] {
    return record::BadMask{fault, thread_at(kernel_, warp, lane, step.op->instruction),
                           step.in<sim::Mask>(sim::kMembers)[lane], others};
  });
}

}  // namespace warpwhy::observe
