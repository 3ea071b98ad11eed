// The usual load of a word from shared memory, and the usual load or store of one in global memory, with AVX-512.
#pragma once

#include <deque>

#include "sim/jit/avx512/warp_registers.h"
#include "sim/jit/run.h"

#ifdef WARPWHY_AVX2
namespace warpwhy::sim::jit {

/// A place from which host code leaves the rest of its run to the handlers, beginning with that of `op`.
struct SideExit {
  const ListedOp& op;
  WarpRegisters registers;  ///< As they are there.
  Xbyak::Label label;
};

/// Any access that is not a repeat by all lanes takes a side exit, which these add to `exits`.
void translate_shared_load(const ListedOp& listed, WarpRegisters& registers, std::deque<SideExit>& exits,
                           Xbyak::CodeGenerator& code);
void translate_global_access(const ListedOp& listed, bool prefetches, WarpRegisters& registers,
                             std::deque<SideExit>& exits, Xbyak::CodeGenerator& code);

}  // namespace warpwhy::sim::jit
#endif
