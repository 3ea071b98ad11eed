#include "model/contention.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "model/caches/l1_model.h"

namespace warpwhy::model {
namespace {

using record::AccessKind;
using record::SiteTraffic;

double serial_ns(const record::SiteShape& site, const record::SiteTrace& counted, const gpu::Timing& timing) {
  double atomic_ns = site.is_float ? timing.float_atomic_same_address_ns : timing.atomic_same_address_ns;
  // Where each request covers neighbouring sectors, one sum need not wait for the last.
  if (counted.ideal > counted.requests && counted.cost == counted.ideal)
    atomic_ns = std::min(atomic_ns, timing.store_same_address_ns);
  const double picoseconds =
      std::floor(1000 * (site.kind == AccessKind::kAtomic ? atomic_ns : timing.store_same_address_ns));
  return static_cast<double>(counted.serialised_accesses) * picoseconds / 1000;
}

/// Atomics that always go to one line take turns with each other, whichever instruction makes them.
void find_shared_hot_spots(const record::Trace& trace, std::vector<SiteTraffic>& sites) {
  std::map<uint32_t, std::set<uint64_t>> lines_of_site;
  for (const record::BlockTrace& block : trace.launch.sampled_blocks) {
    for (const record::WarpTrace& warp : block.warps) {
      for (const record::TracedRequest& request : warp.requests) {
        if (sites[request.site].kind != AccessKind::kAtomic || lines_of_site[request.site].size() > 1) continue;
        for (const record::TouchedLine line : lines_of(warp, request)) lines_of_site[request.site].insert(line.line());
      }
    }
  }
  std::map<uint64_t, uint32_t> first_site;
  for (const auto& [site, lines] : lines_of_site) {
    if (lines.size() != 1) continue;
    const auto [first, is_new] = first_site.try_emplace(*lines.begin(), site);
    if (!is_new) sites[site].shares_hot_spot_with = static_cast<int>(first->second);
  }
}

bool is_global_store(const SiteTraffic& site) {
  return site.kind == AccessKind::kStore && site.space == record::Space::kGlobal;
}

/// Whether block after block stores to the same few lines.
bool stores_to_common_lines(const record::Trace& trace, const std::vector<SiteTraffic>& sites) {
  constexpr size_t kMostLines = 1024, kFewestWriters = 8;
  std::set<uint64_t> all;
  size_t sum_over_blocks = 0;
  for (const record::BlockTrace& block : trace.launch.sampled_blocks) {
    std::set<uint64_t> own;
    for (const record::WarpTrace& warp : block.warps) {
      for (const record::TracedRequest& request : warp.requests) {
        if (!is_global_store(sites[request.site])) continue;
        for (const record::TouchedLine line : lines_of(warp, request)) own.insert(line.line());
      }
    }
    sum_over_blocks += own.size();
    all.merge(own);
    if (all.size() > kMostLines) return false;
  }
  return !all.empty() && sum_over_blocks >= kFewestWriters * all.size();
}

}  // namespace

void add_hot_spots(const record::Trace& trace, const gpu::Timing& timing, std::vector<SiteTraffic>& sites) {
  find_shared_hot_spots(trace, sites);
  const bool has_common_lines = stores_to_common_lines(trace, sites);
  int first_store = -1;
  for (size_t site = 0; site < sites.size(); ++site) {
    SiteTraffic& traffic = sites[site];
    if (traffic.sectors == 0 || traffic.space == record::Space::kLocal) continue;
    traffic.serial_ns = serial_ns(trace.kernel->sites[site], trace.launch.sites[site], timing);
    const double common_ns = traffic.requests * timing.l2_common_store_ns;
    if (!has_common_lines || !is_global_store(traffic) || common_ns < traffic.serial_ns) continue;
    traffic.serial_ns = common_ns;
    traffic.shares_hot_spot_with = first_store;
    if (first_store < 0) first_store = static_cast<int>(site);
  }
}

}  // namespace warpwhy::model
