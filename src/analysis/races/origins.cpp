#include "analysis/races/origins.h"

#include <bit>

#include "support/error.h"

namespace warpwhy::analysis {

uint16_t Origins::look_up(const sim::Warp& warp, uint32_t site, uint32_t bytes) {
  const sim::AccessSite& info = kernel_.program->sites[site];
  const uint32_t instruction = instruction_with_a_line(kernel_, warp, info.instruction);
  const Origin origin{.line = kernel_.sources.line_of(instruction),
                      .instruction = instruction,
                      .kind = info.kind,
                      .size_bits = static_cast<uint8_t>(std::countr_zero(bytes)),
                      .is_strong = info.ordering != sim::Ordering::kWeak,
                      .is_volatile = info.is_volatile};
  const auto [found, is_new] =
      numbers_.try_emplace({origin.line, origin.kind, bytes, origin.is_strong, origin.is_volatile}, origins_.size());
  if (is_new) origins_.push_back(origin);
  if (origins_.size() > kUnknown) fail("--check races cannot tell more than {} accesses of a kernel apart", kUnknown);
  // In a library's function the line is the caller's, which may be another the next time.
  if (instruction == info.instruction) of_site_[site] = found->second;
  return found->second;
}

}  // namespace warpwhy::analysis
