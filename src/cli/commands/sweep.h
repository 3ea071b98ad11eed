#pragma once

#include "cli/output.h"
#include "cli/sweep/axes.h"
#include "cli/sweep/run_points.h"

namespace warpwhy::cli {

struct SweepOptions {
  AxisOptions axes;
  SweepPlan plan;
  OutputOptions output;
};

/// `warpwhy sweep`. Returns the exit status.
int sweep_command(SweepOptions options);

}  // namespace warpwhy::cli
