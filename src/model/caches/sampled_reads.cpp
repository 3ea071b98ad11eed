#include "model/caches/sampled_reads.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "model/caches/reuse.h"
#include "model/share.h"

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
  uint64_t placed = 0;
  for (const record::Granule& granule : launch.granules) {
    if (granule.read_bytes == 0) continue;
    if (spans.empty() || granule.index > spans.back().last) spans.push_back({.first = granule.index});
    Span& span = spans.back();
    span.last = std::max(span.last, last_of_site[granule.reader]);
    span.read += launch.granule_scale;
    span.readers.insert(granule.reader);
    // A site that never reads first goes with the first memory that it reads.
    const uint64_t fresh = granule.readers & ~placed;
    placed |= fresh;
    for (uint32_t site = 0; fresh != 0 && site < last_of_site.size(); ++site) {
      if (last_of_site[site] == 0 && (fresh >> record::Granule::bit_of(site) & 1) != 0) span.readers.insert(site);
    }
  }
  return spans;
}

/// The share of the loads' requests to L2 that were for memory that others had asked for too.
double repeated_share(const std::vector<Span>& spans, const std::vector<record::SiteTraffic>& sites) {
  double asked = 0, read = 0;
  for (const record::SiteTraffic& site : sites) {
    if (site.kind == record::AccessKind::kLoad && site.space != record::Space::kLocal)
      asked += site.l2_sectors * gpu::kSectorBytes;
  }
  for (const Span& span : spans) read += span.read * record::kGranuleBytes;
  return share(std::max(0.0, asked - read), asked);
}

}  // namespace

void share_reads_with_grid(const record::LaunchTrace& launch, const gpu::Timing& timing,
                           std::vector<record::SiteTraffic>& sites) {
  const record::LaunchShape& shape = launch.shape;
  if (shape.blocks >= shape.grid_blocks || shape.blocks == 1) return;
  const std::vector<Span> spans = spans_of(launch);
  const auto grid = static_cast<double>(shape.grid_blocks), sampled = static_cast<double>(shape.blocks);
  const double repeated = repeated_share(spans, sites);
  if (repeated <= sampled / grid) return;
  const double stretch = sampled / (sampled - 1);  // The grid goes on after the sample's last block.
  double bytes = 0;
  for (const Span& span : spans) bytes += stretch * span.size() * record::kGranuleBytes;
  const double fetches =
      std::lerp(1.0, std::ceil(grid / shape.blocks_per_sm / shape.sm_count), l2_miss_chance(bytes, timing));
  for (const Span& span : spans) {
    const double growth = std::max(fetches * stretch * span.size() / span.read, 1 / repeated);
    const double kept = std::min(1.0, growth * sampled / grid);
    for (const uint32_t site : span.readers) {
      if (sites[site].kind != record::AccessKind::kLoad || sites[site].space == record::Space::kLocal) continue;
      sites[site].dram_read_bytes *= kept;
      sites[site].dram_accesses *= kept;
    }
  }
}

}  // namespace warpwhy::model
