// Evidence that a kernel works with one block size only.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace warpwhy::comparison {

struct BuiltInBlock {
  std::string kernel;
  profile::BlockStride stride;
  uint32_t size = 0;  ///< Along the stride's axis, that the kernel expects.
};

/// A kernel that --block reshaped, and that steps from block to block by the size which the program had asked for.
std::optional<BuiltInBlock> find_built_in_block(const profile::Profile& reshaped);

/// A kernel that steps by the size of the blocks that it has in `fitting`, although it has others in `profile`.
std::optional<BuiltInBlock> find_built_in_block(const profile::Profile& profile, const profile::Profile& fitting);

/// Sentences on what else in a run may tie a kernel to its launch. None of it is proof.
std::vector<std::string> hints_of_fixed_launch(const profile::Profile& profile);

/// Whether some kernel ran in blocks of other shapes in the one than in the other.
bool blocks_differ(const profile::Profile& first, const profile::Profile& second);

}  // namespace warpwhy::comparison
