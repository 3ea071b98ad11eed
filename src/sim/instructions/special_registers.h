#pragma once

#include <cstdint>

#include "sim/instructions/decoder.h"

namespace warpwhy::sim {

/// Sets `result` to `%tid.x` or the like. Throws Unsupported for a name that is none of them.
void emit_special_register(Decoder& decoder, Typed result, const ptx::Operand& name);

/// Sets `result` to the local address of a place in the running function's frame.
void emit_frame_address(Decoder& decoder, Typed result, int64_t offset);
/// The address of a byte of the running block's shared memory, with the block's rank.
Value emit_own_shared_address(Decoder& decoder, Form form, int64_t offset);

}  // namespace warpwhy::sim
