#include "model/caches/sampled_reads.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace warpwhy::model {
namespace {

/// Memory that goes on as far as any of its readers does. The sizes are in granules.
struct Span {
  uint64_t first = 0, last = 0;
  double read = 0;
  std::set<uint32_t> readers;

  double size() const { return std::max(read, static_cast<double>(last - first)); }
};

std::vector<Span> spans_of(const record::LaunchTrace& launch) {
  std::vector<uint64_t> last_of_site(launch.sites.size());
  for (const record::Granule& granule : launch.granules) {
    if (granule.read_bytes != 0) last_of_site[granule.reader] = granule.index;
  }
  std::vector<Span> spans;
  for (const record::Granule& granule : launch.granules) {
    if (granule.read_bytes == 0) continue;
    if (spans.empty() || granule.index > spans.back().last) spans.push_back({.first = granule.index});
    Span& span = spans.back();
    span.last = std::max(span.last, last_of_site[granule.reader]);
    span.read += launch.granule_scale;
    span.readers.insert(granule.reader);
  }
  return spans;
}

}  // namespace

void share_reads_with_grid(const record::LaunchTrace& launch, const gpu::Timing& timing,
                           std::vector<L2Outcome>& outcomes) {
  const record::LaunchShape& shape = launch.shape;
  if (shape.blocks >= shape.grid_blocks) return;
  const std::vector<Span> spans = spans_of(launch);
  double bytes = 0;
  for (const Span& span : spans) bytes += span.size() * record::kGranuleBytes;
  const auto grid = static_cast<double>(shape.grid_blocks);
  const double fetches =
      std::lerp(1.0, std::ceil(grid / shape.blocks_per_sm / shape.sm_count), l2_miss_chance(bytes, timing));
  for (const Span& span : spans) {
    const double kept = std::min(1.0, fetches * span.size() / span.read * static_cast<double>(shape.blocks) / grid);
    for (const uint32_t site : span.readers) {
      L2Outcome& outcome = outcomes[site];
      outcome.accesses -= (1 - kept) * outcome.read_bytes / timing.dram_access_bytes;
      outcome.read_bytes *= kept;
    }
  }
}

}  // namespace warpwhy::model
