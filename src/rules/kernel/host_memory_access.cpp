// host-memory-access: a kernel uses the host's memory in place, and moves far more over the bus than a copy would.

#include <algorithm>
#include <cmath>

#include "rules/kernel/data_view.h"

namespace warpwhy::rules {

std::vector<Candidate> find_host_memory_access(const Case& where) {
  const std::optional<DataView> view = DataView::of(where);
  if (!view || view->prediction.bus_bytes == 0) return {};
  std::set<int> sites, arrays;
  for (const record::HostSiteTraffic& site : view->workload.host.sites) {
    const int array = where.execution.data.sites[site.site].array;
    // An ordered access is how a kernel and the host signal to one another while it runs.
    if (site.mapped_share == 0 || array < 0 || where.execution.data.sites[site.site].addressing.is_ordered) continue;
    sites.insert(static_cast<int>(site.site));
    arrays.insert(array);
  }
  if (sites.empty()) return {};

  // What the host has just written is still in its core's cache, and a copy gets it from there more slowly. These were
  // measured on the host of an H100.
  constexpr double kHostCacheBytes = 2 << 20, kHostCacheGbPerS = 35;
  const gpu::Timing& timing = where.profile.gpu.timing;
  double copied_bytes = 0, copies_ns = 0;
  for (const int index : arrays) {
    // Data that is picked here and there has to be copied whole.
    const record::ArrayUse& array = where.execution.data.arrays[index];
    const bool is_picked = std::ranges::any_of(
        view->sites, [index](const Site& site) { return site.use.array == index && site.use.addressing.is_indirect; });
    for (const auto& [used, rate] : {std::pair(array.read_bytes, timing.pinned_to_device_gb_per_s),
                                     std::pair(array.written_bytes, timing.pinned_to_host_gb_per_s)}) {
      if (used == 0) continue;
      const double bytes = is_picked ? static_cast<double>(array.bytes) : used;
      copied_bytes += bytes;
      copies_ns += timing.copy_latency_ns + bytes / rate;
    }
    copies_ns += std::min(array.read_bytes, kHostCacheBytes) / kHostCacheGbPerS;
  }
  const int busiest =
      *std::ranges::max_element(sites, {}, [&](int site) { return view->workload.sites[site].l2_sectors; });
  Candidate candidate{.source = view->busiest_line({busiest}), .extent = 1, .added_ns = copies_ns};
  candidate.what_if = [sites](record::Workload& fixed) {
    for (record::HostSiteTraffic& site : fixed.host.sites) {
      if (sites.contains(static_cast<int>(site.site))) site.mapped_share = 0;
    }
  };
  candidate.describe = [&where, busiest, bus_bytes = view->prediction.bus_bytes, copied_bytes, copies_ns] {
    return Draft{
        .message = Phrase("{} is in the host's memory, so each access that misses L1 crosses the bus",
                          array_words(where, where.execution.data.sites[busiest].array)),
        .evidence = {Phrase(
            "The launch moves {bus_size} over PCIe, where copies would move {copied_size} in {copy_time} "
            "(predicted). The gain allows for those copies.",
            as_rough_size(bus_bytes), as_rough_size(copied_bytes), as_time(copies_ns))},
        .fix = "Keep the data in memory from cudaMalloc, and move it with cudaMemcpyAsync before or after the launch."};
  };
  return {candidate};
}

}  // namespace warpwhy::rules
