// What the rules about a launch's grid and blocks share.
#pragma once

#include <cstdint>

#include "rules/kernel/candidate.h"

namespace warpwhy::rules {

/// How many blocks an SM would hold if they had `threads` threads, and shared memory in proportion.
uint32_t blocks_per_sm_with(const Case& where, int threads);

/// A block size that suits a launch of this many threads: large, unless that would leave SMs without a block.
int comfortable_block(const Case& where);

/// Whether the launch was measured, and took long enough for its shape to matter.
bool was_measured_to_be_long(const Case& where);

/// A finding that also shows the host's launch, where the shape is written.
Draft finding_with_launch(const Case& where);

/// What must change along with the size of a block, as a sentence after a space; or nothing.
const char* block_size_caveat(const Case& where);

}  // namespace warpwhy::rules
