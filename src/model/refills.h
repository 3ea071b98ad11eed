#pragma once

#include "record/workload.h"

namespace warpwhy::model {

/// A pipelined loop leaves out the bulk copies of its last trips. The model knows only counts, and would spread those
/// gaps over all trips, so that each tile is fetched later than the one before. This has every trip make its copies,
/// each for a share of the same traffic.
void refill_in_every_trip(record::Workload& workload);

}  // namespace warpwhy::model
