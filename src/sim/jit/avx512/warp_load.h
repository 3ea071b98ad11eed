// The usual load of a word from shared memory, with AVX-512.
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

/// Any load that is not a repeat by all lanes takes a side exit, which it adds to `exits`.
void translate_warp_load(const ListedOp& listed, WarpRegisters& registers, std::deque<SideExit>& exits,
                         Xbyak::CodeGenerator& code);

}  // namespace warpwhy::sim::jit
#endif
