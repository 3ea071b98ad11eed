#pragma once

#include <cstdint>
#include <string_view>

#include "sim/instructions/decoder.h"

namespace warpwhy::sim {

/// For `Program::calls[call]`, to a function that the driver supplies. Throws Unsupported for any other name.
void emit_builtin_call(Decoder& decoder, std::string_view name, uint32_t call);

}  // namespace warpwhy::sim
