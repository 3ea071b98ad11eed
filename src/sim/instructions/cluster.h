#pragma once

#include "sim/instructions/decoder.h"

namespace warpwhy::sim {

/// barrier.cluster, which shares its opcode with the barriers of a block.
void decode_cluster_barrier(Decoder& decoder);

/// From a shared or generic address as the kernel sees it to the executor's: see exec/cluster.h.
Typed emit_relative_address(Decoder& decoder, Typed address);

}  // namespace warpwhy::sim
