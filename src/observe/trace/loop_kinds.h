// Loops whose trips on the simulator are an accident of the order in which it runs warps.
#pragma once

#include "observe/flow.h"
#include "observe/kernel_code.h"

namespace warpwhy::observe {

/// Whether the loop goes on until a volatile or ordered load gives what another thread has written.
bool ends_by_polling(const KernelCode& kernel, const LoopNest& nest, const Loop& loop);
/// A loop that ends by polling and only reads is a spin loop. How often a warp goes round it here says nothing of how
/// often it would on a GPU.
bool only_reads(const sim::Program& program, const Loop& loop);

/// Whether the loop goes on for as long as an atomic counter gives it more work. On a GPU all blocks share that work,
/// while here the first to run takes it all.
bool takes_work_from_queue(const sim::Program& program, const LoopNest& nest, const Loop& loop);

}  // namespace warpwhy::observe
