// The L1 model replays the sampled requests through an SM's sectored cache, with the warps taking turns.
//
// Stores go through to L2, and whole words stay in L1 too. A hit on a sector that another warp has only just asked for
// costs no traffic, but waits as long as the miss. A line leaves about when a cache's worth of other lines has been
// used since.
//
// Blocks of a later wave find what their predecessors left. Those are taken to have made the same requests, with the
// same addresses where distant blocks of the sample share them, and otherwise with others.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gpu/gpu.h"
#include "model/tasks.h"
#include "record/trace.h"

namespace warpwhy::model {

/// Sums over one site's sampled requests.
struct L1Outcome {
  double requests = 0, passes = 0, sectors = 0;
  double data_passes = 0;        ///< Those that go through the banks of data. The others only look up lines.
  double trailing_requests = 0;  ///< These use a line that their warp has just asked for.
  double missed_sectors = 0, missed_lines = 0;
  double waiting_requests = 0;  ///< These wait for at least one sector from L2.
  double missing_requests = 0;  ///< Those of them that are the first to ask for one.
  double new_requests = 0;      ///< Those of them that are Reach::kNewToSm.
  double distant_lines = 0;     ///< Awaited lines, of requests whose lines each lie in another slice of L2.
  double scattered_requests = 0, partial_sectors = 0;
  std::vector<std::vector<record::Reach>> reaches;  ///< Of each warp's requests.
};

inline std::span<const record::TouchedLine> lines_of(const record::WarpTrace& warp,
                                                     const record::TracedRequest& request) {
  return std::span(warp.lines).subspan(request.first_line, request.line_count);
}

/// Returns the bytes that are left to L1 once the blocks' shared memory has been set aside.
double l1_capacity(const gpu::Gpu& gpu, const record::LaunchShape& shape);

/// Returns an outcome for each site.
std::vector<L1Outcome> replay_in_l1(const record::Trace& trace, const gpu::Timing& timing, double l1_bytes,
                                    const RunTasks& run_tasks);

}  // namespace warpwhy::model
