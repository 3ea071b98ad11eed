#include "observe/trace/prepared_kernel.h"

#include <algorithm>

#include "observe/data/addressing.h"
#include "observe/trace/loop_kinds.h"
#include "observe/trace/matched_values.h"
#include "observe/trace/slow_paths.h"
#include "support/error.h"

namespace warpwhy::observe {
namespace {

bool accesses_floats(const ptx::Instruction& instruction) {
  const std::optional<ptx::Type> type = instruction.source_type();
  return type && ptx::is_float(*type);
}

std::vector<uint32_t> find_frame_bytes(const sim::Program& program, const binary::Cubin& cubin) {
  std::vector<uint32_t> frames;
  for (const sim::Function& function : program.functions) {
    // Without -rdc, each kernel has its own copy of the functions that it calls.
    auto found =
        cubin.frame_bytes.find(fmt::format("${}${}", program.functions.front().syntax->name, function.syntax->name));
    if (found == cubin.frame_bytes.end()) found = cubin.frame_bytes.find(std::string(function.syntax->name));
    frames.push_back(found != cubin.frame_bytes.end() ? found->second : 0);
  }
  return frames;
}

record::KernelShape take_shape(PreparedKernel& kernel) {
  const sim::Program& program = *kernel.program;
  record::KernelShape shape{.mangled_name = std::string(program.functions.front().syntax->name),
                            .lines = kernel.sources.lines(),
                            .from_machine_code = kernel.machine_code.from_cubin};
  for (uint32_t at = 0; at < program.instructions.size(); ++at) shape.line_of.push_back(kernel.sources.line_of(at));
  for (const sim::Function& function : program.functions)
    shape.function_ends.push_back(function.first_segment + function.segment_count);
  for (size_t at = 0; at < program.segments.size(); ++at) {
    shape.segments.push_back({program.segments[at].first_instruction, program.segments[at].instruction_count,
                              kernel.loops.innermost[at], std::move(kernel.machine_code.of_segment[at])});
  }
  for (const Loop& loop : kernel.loops.loops) {
    const bool polls = ends_by_polling(kernel, kernel.loops, loop);
    shape.loops.push_back({loop.head, loop.last, loop.entries, polls && only_reads(program, loop), polls,
                           std::move(kernel.machine_code.guards[static_cast<int>(shape.loops.size())])});
    kernel.has_work_queue = kernel.has_work_queue || takes_work_from_queue(program, kernel.loops, loop);
  }
  for (const sim::AccessSite& site : program.sites) {
    shape.sites.push_back({site.instruction, static_cast<record::AccessKind>(site.kind), site.bypasses_l1,
                           accesses_floats(*program.instructions[site.instruction].syntax), site.bytes()});
  }
  kernel.has_slow_paths = std::ranges::any_of(program.instructions, has_slow_path);
  kernel.has_matches = std::ranges::any_of(program.instructions, is_match_any);
  return shape;
}

}  // namespace

PreparedKernel::PreparedKernel(std::unique_ptr<sim::Program> lowered, const binary::Cubin& cubin, const gpu::Gpu& gpu)
    : KernelCode(std::move(lowered)),
      loops(find_loops(*program)),
      machine_code(find_machine_code(*program, meeting_points, cubin, gpu)),
      frame_bytes(find_frame_bytes(*program, cubin)),
      shape(std::make_shared<record::KernelShape>(take_shape(*this))),
      addressing(find_addressing(*program, loops)),
      operations(find_operations(*this)) {}

}  // namespace warpwhy::observe
