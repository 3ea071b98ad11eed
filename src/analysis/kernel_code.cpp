#include "analysis/kernel_code.h"

#include "analysis/flow.h"
#include "sim/lower/lower.h"

namespace warpwhy::analysis {

const PreparedKernel& Kernel::Code::prepare(bool use_avx2) {
  if (!prepared) {
    std::unique_ptr<sim::Program> program = sim::lower(*module, *symbol, {.use_avx2 = use_avx2});
    SourceMap sources(*program);
    std::vector<uint32_t> meeting_points = find_meeting_points(*program);
    prepared = std::make_unique<PreparedKernel>(
        PreparedKernel{std::move(program), std::move(sources), std::move(meeting_points)});
  }
  return *prepared;
}

}  // namespace warpwhy::analysis
