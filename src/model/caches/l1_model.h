// The L1 model replays the sampled requests through an SM's sectored cache, with the warps taking turns at
// each batch of loads.
//
// Stores go through to L2, and whole words stay in L1 too. A hit on a sector that another warp has only just asked for
// costs no traffic, but waits as long as the miss. A line leaves about when a cache's worth of other lines has been
// used since.
//
// Blocks of a later wave find what their predecessors left. Those are taken to have made the same requests, with the
// same addresses where distant blocks of the sample share them, and otherwise with others.
#pragma once

#include <algorithm>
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
  double new_halves = 0;        ///< The halves of lines that the SM had never asked for.
  double second_halves = 0;     ///< Those of them whose other half it asked for in an earlier turn.
  double lone_lines = 0;        ///< Missed lines that share their page of DRAM with no other line of their request.
  double scattered_requests = 0, partial_sectors = 0;
  std::vector<std::vector<record::Reach>> reaches;  ///< Of each warp's requests.
};

inline std::span<const record::TouchedLine> lines_of(const record::WarpTrace& warp,
                                                     const record::TracedRequest& request) {
  return std::span(warp.lines).subspan(request.first_line, request.line_count);
}

/// DRAM gives two sectors at a time. Takes a bit for each sector of a line, and returns one for each such half.
inline uint32_t halves_of(uint32_t sectors) { return (sectors | sectors >> 1) & 0b101; }

/// A pass moves one word for each lane, and L1 makes them all even where lanes share an address or stay out. A store
/// takes one more for its addresses.
inline double fewest_passes(const record::SiteShape& site, record::Space space) {
  if (space != record::Space::kGlobal) return 1;
  return std::clamp(site.bytes / 4, 1U, 4U) + (site.kind == record::AccessKind::kStore ? 1 : 0);
}

/// Returns the bytes that are left to L1 once the blocks' shared memory has been set aside.
double l1_capacity(const gpu::Gpu& gpu, const record::LaunchShape& shape);

/// Returns an outcome for each site. It does not depend on earlier launches.
std::vector<L1Outcome> replay_in_l1(const record::Trace& trace, const gpu::Gpu& gpu, const RunTasks& run_tasks);

}  // namespace warpwhy::model
