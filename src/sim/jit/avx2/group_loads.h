// The usual loads of a word from shared memory, with AVX2. All of a run's are checked and counted before its first
// group.
#pragma once

#include "sim/jit/avx2/group_registers.h"
#include "sim/jit/run.h"

#ifdef WARPWHY_AVX2
namespace warpwhy::sim::jit {

/// Goes to `exit`, with nothing done, unless each load is a repeat by all lanes. No op of the run may set the address
/// of a later one.
void prepare_group_loads(Run run, const Xbyak::Label& exit, Xbyak::CodeGenerator& code);

void translate_group_load(const Op& op, GroupRegisters& registers, Xbyak::CodeGenerator& code);

}  // namespace warpwhy::sim::jit
#endif
