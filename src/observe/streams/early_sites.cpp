#include "observe/streams/early_sites.h"

#include <algorithm>

namespace warpwhy::observe {
namespace {

bool waits_for_dependency(const sim::Instruction& instruction) {
  return instruction.syntax->opcode == "griddepcontrol" && instruction.syntax->has("wait");
}

}  // namespace

/// One warp may wait for the others, so only what leads to the first wait counts. Edges lead forward, but for loops'.
std::vector<bool> sites_before_dependency_wait(const sim::Program& program) {
  const bool has_wait = std::ranges::any_of(program.instructions, waits_for_dependency);
  std::vector<bool> is_early(program.instructions.size(), !has_wait), leads_there(program.segments.size());
  const auto waits_in_call = [](const sim::Instruction& one) { return one.function > 0 && waits_for_dependency(one); };
  uint32_t end = std::ranges::any_of(program.instructions, waits_in_call) ? 0 : program.functions[0].segment_count;
  for (uint32_t index = end, loop_head = end; index-- > 0;) {
    const sim::Segment& segment = program.segments[index];
    const auto first = program.instructions.begin() + segment.first_instruction;
    const auto wait = std::find_if(first, first + segment.instruction_count, waits_for_dependency);
    const bool has_next = segment.exit != sim::Exit::kExit && segment.exit != sim::Exit::kSwitch;
    const uint32_t next = has_next ? segment.next : index,
                   taken = segment.exit == sim::Exit::kBranch ? segment.taken : next;
    if (has_next) loop_head = std::min({loop_head, next <= index ? next : end, taken <= index ? taken : end});
    if (wait != first + segment.instruction_count) {
      std::fill(is_early.begin(), is_early.end(), false);
      std::fill(leads_there.begin(), leads_there.end(), false);
      end = std::min(loop_head, index + 1);  // A loop's later trips come after its wait.
    } else if (!leads_there[next] && !leads_there[taken]) {
      continue;
    }
    leads_there[index] = true;
    std::fill_n(is_early.begin() + segment.first_instruction, wait - first, index < end);
  }
  std::vector<bool> sites;
  for (const sim::AccessSite& site : program.sites) sites.push_back(is_early[site.instruction]);
  return sites;
}

}  // namespace warpwhy::observe
