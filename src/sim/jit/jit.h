// Compiles runs of common ops to AVX2 or AVX-512 code, which keeps their values in the host's registers.
//
// A run's code takes the place of its first op's handler, and goes on to the handler after its last op. Most
// memory accesses, guards and all rarer ops keep their handlers. A warp that is single-stepped uses Operands::handler.
#pragma once

#include "sim/isa.h"
#include "sim/program.h"

namespace warpwhy::sim {

/// The host must have those vectors. A system that forbids new executable memory leaves the program as it is.
void compile_to_host_code(Program& program, Vectors vectors);

}  // namespace warpwhy::sim
