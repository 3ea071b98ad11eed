#pragma once

#include "comparison/sweep.h"
#include "report/html/node.h"

namespace warpwhy::report::html {

/// Time against each parameter that matters, and other figures against the one with the most values.
Node sweep_charts(const comparison::Sweep& sweep);

}  // namespace warpwhy::report::html
