// The calls of the driver that make, change and launch executable graphs.
#pragma once

#include "preload/cupti/driver_hooks.h"

namespace warpwhy::cupti {

/// By the function's plain name.
Hooks graph_hooks_for(std::string_view name);

}  // namespace warpwhy::cupti
