#include "analysis/kernel_code.h"

#include "analysis/timing_observer.h"
#include "sim/exec/warp.h"
#include "sim/lower/lower.h"

namespace warpwhy::analysis {

const PreparedKernel& Kernel::Code::prepare(const gpu::Gpu& gpu, bool use_avx2) {
  if (!prepared) {
    std::unique_ptr<sim::Program> program = sim::lower(*module, *symbol, {.use_avx2 = use_avx2});
    SourceMap sources(*program);
    std::vector<uint32_t> meeting_points = find_meeting_points(*program);
    LoopNest loops = find_loops(*program);
    MachineCode machine_code = find_machine_code(*program, meeting_points, *cubin, gpu);
    std::vector<Turns> turns = find_turns(*program, machine_code, gpu.timing);
    prepared = std::make_unique<PreparedKernel>(PreparedKernel{std::move(program), std::move(sources),
                                                               std::move(meeting_points), std::move(loops),
                                                               std::move(machine_code), std::move(turns)});
  }
  return *prepared;
}

uint32_t instruction_with_a_line(const PreparedKernel& kernel, const sim::Warp& warp, uint32_t instruction) {
  for (const sim::Frame* frame = warp.frame; frame->parent != nullptr; frame = frame->parent) {
    if (kernel.sources.line_of(instruction) != 0) break;
    instruction = kernel.program->segments[frame->call_segment].last_instruction();
  }
  return instruction;
}

}  // namespace warpwhy::analysis
