// The handlers of loads and stores. A load's slots are its elements and then the address; so are a store's.
#pragma once

#include "sim/isa.h"
#include "sim/program.h"

namespace warpwhy::sim {

/// The fastest that are right for the site. The op's flags must be its number of elements.
Handlers transfer_handlers(const AccessSite& site);

}  // namespace warpwhy::sim
