// What asynchronous copies do to an mbarrier.
#pragma once

#include "sim/instructions/decoder.h"

namespace warpwhy::sim {

/// cp.async.mbarrier.arrive.
void decode_arrival_of_copies(Decoder& decoder);
/// Tells the mbarrier at operand `index` that `bytes` have been copied.
void emit_completed_bytes(Decoder& decoder, int index, Value bytes);

}  // namespace warpwhy::sim
