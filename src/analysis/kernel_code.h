#pragma once

#include <memory>
#include <vector>

#include "analysis/caches/hot_spots.h"
#include "analysis/device.h"
#include "analysis/flow.h"
#include "analysis/machine/machine_code.h"
#include "analysis/source_map.h"
#include "sim/module.h"
#include "sim/program.h"

namespace warpwhy::analysis {

/// What is worked out once for a kernel, at its first launch.
struct PreparedKernel {
  std::unique_ptr<sim::Program> program;
  SourceMap sources;
  /// For each segment, the one at which the lanes that part at its end have all met again; kNoSegment if none.
  std::vector<uint32_t> meeting_points;
  LoopNest loops;
  MachineCode machine_code;
  std::vector<Turns> turns;  ///< By site.
};

/// The running warp's instruction or, inside a library's function, the nearest call from the user's own code.
uint32_t instruction_with_a_line(const PreparedKernel& kernel, const sim::Warp& warp, uint32_t instruction);

struct Kernel::Code {
  std::shared_ptr<const sim::Module> module;
  const sim::Symbol* symbol = nullptr;
  std::shared_ptr<const binary::Cubin> cubin;
  std::unique_ptr<PreparedKernel> prepared;

  const PreparedKernel& prepare(const gpu::Gpu& gpu, bool use_avx2);
};

}  // namespace warpwhy::analysis
