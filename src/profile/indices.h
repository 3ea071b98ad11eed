#pragma once

#include "profile/profile.h"

namespace warpwhy::profile {

/// Throws Error unless every position points into its list, or is -1 where "none" is allowed. Readers call it, so that
/// rules and reports need not check. It changes nothing.
void check_indices(Profile& profile);

}  // namespace warpwhy::profile
