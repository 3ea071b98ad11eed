#include "model/dram_waits.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/share.h"

namespace warpwhy::model {
namespace {

using record::SiteTraffic;
using record::Space;

/// The L2 model knows only the first site that reads a granule. Returns the one that stands for each site there.
std::vector<uint32_t> find_first_readers(const record::LaunchTrace& launch, const std::vector<L2Outcome>& in_l2) {
  constexpr uint64_t kNearGranules = 1024;
  std::vector<uint32_t> readers(in_l2.size());
  std::iota(readers.begin(), readers.end(), 0);
  if (launch.sampled_blocks.empty()) return readers;
  for (const record::WarpTrace& warp : launch.sampled_blocks.front().warps) {
    for (const record::TracedRequest& request : warp.requests) {
      if (request.space == Space::kLocal || request.space == Space::kConstant) continue;
      if (in_l2[readers[request.site]].touches > 0) continue;
      const uint64_t index = warp.lines[request.first_line].line() * gpu::kLineBytes / record::kGranuleBytes;
      const auto next = std::ranges::lower_bound(launch.granules, index, {}, &record::Granule::index);
      if (next != launch.granules.end() && next->index - index < kNearGranules && next->read_bytes != 0)
        readers[request.site] = next->reader;
    }
  }
  return readers;
}

/// For each first reader, the share that DRAM gives of what it and the sites that it stands for ask of L2.
std::vector<double> shares_from_dram(const std::vector<uint32_t>& readers, const std::vector<SiteTraffic>& sites) {
  std::vector<double> fetched(sites.size()), asked(sites.size());
  for (size_t site = 0; site < sites.size(); ++site) {
    if (sites[site].kind != record::AccessKind::kLoad) continue;
    fetched[readers[site]] += sites[site].dram_read_bytes;
    asked[readers[site]] += sites[site].l2_sectors * gpu::kSectorBytes;
  }
  std::ranges::transform(fetched, asked, fetched.begin(), share);
  return fetched;
}

double miss_chance_of_launch(const record::LaunchTrace& launch, const std::vector<L2Outcome>& in_l2) {
  double touches = 0, missed = 0;
  for (const L2Outcome& outcome : in_l2) {
    touches += outcome.touches;
    missed += outcome.missed_touches;
  }
  return touches > 0 ? missed / touches : static_cast<double>(launch.l2.is_empty);
}

double gathers_waiting(const SiteTraffic& traffic, const std::vector<double>& miss_chances) {
  double sum = 0;
  for (const double chance : miss_chances) sum += any_line_misses(traffic, chance);
  return sum / static_cast<double>(miss_chances.size());
}

}  // namespace

double any_line_misses(const SiteTraffic& traffic, double miss_chance) {
  return traffic.waits_for_l2 * (1 - std::pow(1 - std::min(miss_chance, 1.0), traffic.awaited_lines));
}

void add_dram_waits(const record::LaunchTrace& launch, const std::vector<L1Outcome>& in_l1,
                    const std::vector<L2Outcome>& in_l2, const gpu::Timing& timing, std::vector<SiteTraffic>& sites) {
  constexpr double kInStepShare = 0.85;
  const std::vector<uint32_t> readers = find_first_readers(launch, in_l2);
  const std::vector<double> of_readers = shares_from_dram(readers, sites);
  const double usual_miss_chance = miss_chance_of_launch(launch, in_l2);
  for (size_t site = 0; site < sites.size(); ++site) {
    SiteTraffic& traffic = sites[site];
    if (traffic.sectors == 0 || traffic.space == Space::kLocal) continue;
    // A gather fares like the first reader of its table, and any other later reader like the launch as a whole.
    const L2Outcome& known = in_l2[traffic.is_scattered ? readers[site] : site];
    const L1Outcome& sampled = in_l1[site];
    double miss_chance = known.touches > 0 ? known.missed_touches / known.touches : usual_miss_chance;
    if (known.touches == 0 && sampled.requests == 0) miss_chance *= timing.unsampled_miss_share;
    // An array that the sample of L2 has missed is small, and so in L2 after the first wave.
    if (in_l2[readers[site]].touches == 0 && sampled.requests > 0) miss_chance *= launch.shape.first_wave_share();
    const double dram_share = share(traffic.dram_read_bytes, traffic.l2_sectors * gpu::kSectorBytes);
    const double waiting = known.miss_chances.empty()
                               ? any_line_misses(traffic, std::max(kInStepShare * miss_chance, dram_share))
                               : gathers_waiting(traffic, known.miss_chances);
    // What an SM fetches again, or beside what it has fetched, comes from DRAM only if L2 has had time to lose it.
    const double new_share = sampled.waiting_requests > 0 ? sampled.new_requests / sampled.waiting_requests : 1;
    traffic.waits_for_dram = std::max(waiting * std::max(new_share, std::min(1.0, 2 * dram_share - 1)),
                                      any_line_misses(traffic, std::min(dram_share, of_readers[readers[site]])));
  }
}

}  // namespace warpwhy::model
