#pragma once

#include <cstddef>
#include <span>

#include "profile/result.h"

namespace warpwhy::analysis {

/// Fills in what follows from the bytes. `parts` is the most that each sketch is cut into.
/// Saved runs are compared across versions, so what this computes must never change.
profile::Result sketch_result(std::span<const std::byte> bytes, size_t parts);

}  // namespace warpwhy::analysis
