#pragma once

#include <memory>
#include <vector>

#include "observe/data/operations.h"
#include "observe/flow.h"
#include "observe/kernel_code.h"
#include "observe/machine/machine_code.h"

namespace warpwhy::observe {

/// What is worked out once for a kernel, at its first launch.
struct PreparedKernel : KernelCode {
  PreparedKernel(std::unique_ptr<sim::Program> lowered, const binary::Cubin& cubin, const gpu::Gpu& gpu);

  LoopNest loops;
  MachineCode machine_code;
  std::vector<uint32_t> frame_bytes;  ///< The stack that each function takes in machine code.
  bool has_work_queue = false;
  bool has_slow_paths = false, has_matches = false;
  std::shared_ptr<const record::KernelShape> shape;  ///< The translations of `machine_code` have moved here.
  std::vector<record::Addressing> addressing;        ///< By site.
  std::vector<SegmentOperation> operations;
};

}  // namespace warpwhy::observe
