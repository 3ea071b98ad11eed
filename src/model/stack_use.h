// A thread often works on only a part of its stack, and the caches need room for no more than that.
#pragma once

#include "record/trace.h"

namespace warpwhy::model {

/// Returns the bytes of local memory that a thread uses, for its arrays and for spilled registers.
double used_stack_bytes(const record::Trace& trace);

}  // namespace warpwhy::model
