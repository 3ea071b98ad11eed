#pragma once

#include "profile/execution.h"
#include "ptx/syntax.h"

namespace warpwhy::analysis {

/// How a kernel finds its block's share of the work, read from its PTX.
profile::BlockIndexing read_block_indexing(const ptx::Module& unit, const ptx::Function& kernel);

}  // namespace warpwhy::analysis
