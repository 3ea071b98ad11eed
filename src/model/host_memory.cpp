#include "model/host_memory.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/model.h"

namespace warpwhy::model {
namespace {

using record::AccessKind;
using record::Limit;
using record::Prediction;
using record::SiteTraffic;
using record::TransferKind;
using record::Workload;

/// The driver's times vary with the host, and with how warps happen to fault.
constexpr double kSpreadOfHostTimes = 1.5;

/// What the sites do on the bus.
struct BusLoad {
  double bytes = 0, read_ns = 0, write_ns = 0;
  double waiting_requests = 0;
  std::vector<double> site_ns;  ///< For each of the host's sites.
};

/// Atomics on one word each wait for the last one's trip.
double atomics_ns(const SiteTraffic& traffic, const gpu::Timing& timing) {
  const double turns = std::min(traffic.serial_ns / timing.atomic_same_address_ns, gpu::kWarpSize * traffic.requests);
  const bool is_one_word = traffic.sectors <= traffic.requests && 2 * turns >= traffic.requests;
  return is_one_word ? turns * timing.mapped_latency_ns : traffic.l2_sectors * timing.mapped_atomic_ns;
}

/// A packet holds bytes that lie side by side, so a store that leaves gaps sends each lane's word by itself.
double write_packets(const SiteTraffic& traffic) {
  if (traffic.sectors < 2 * traffic.ideal_sectors) return traffic.l2_requests;
  const double words = std::min(traffic.ideal_sectors * gpu::kSectorBytes / 4, gpu::kWarpSize * traffic.requests);
  return std::max(traffic.l2_requests, words * traffic.partial_share);
}

double time_on_bus(const SiteTraffic& traffic, const gpu::Timing& timing) {
  if (traffic.kind == AccessKind::kAtomic) return atomics_ns(traffic, timing);
  const double bytes = traffic.l2_sectors * gpu::kSectorBytes;
  if (traffic.kind == AccessKind::kLoad)
    return std::max(bytes / timing.mapped_read_gb_per_s, traffic.l2_requests * timing.mapped_read_request_ns);
  return std::max(bytes / timing.mapped_write_gb_per_s, write_packets(traffic) * timing.mapped_write_request_ns);
}

/// The bus carries both directions at once, but each needs some of the other for its requests and replies.
double time_of(const BusLoad& load, const gpu::Timing& timing) {
  return std::max(load.read_ns, load.write_ns) + timing.mapped_duplex_share * std::min(load.read_ns, load.write_ns);
}

double waiting_requests(const SiteTraffic& traffic) {
  return traffic.kind == AccessKind::kStore ? 0 : traffic.requests * traffic.waits_for_l2;
}

/// Takes the mapped share of each site's traffic away from DRAM.
BusLoad move_to_bus(const record::HostTraffic& host, Workload& workload, const gpu::Timing& timing) {
  BusLoad load;
  for (const record::HostSiteTraffic& site : host.sites) {
    SiteTraffic& traffic = workload.sites[site.site];
    const double time_ns = load.site_ns.emplace_back(site.mapped_share * time_on_bus(traffic, timing));
    (traffic.kind == AccessKind::kStore ? load.write_ns : load.read_ns) += time_ns;
    load.bytes += site.mapped_share * traffic.l2_sectors * gpu::kSectorBytes;
    load.waiting_requests += site.mapped_share * waiting_requests(traffic);
    for (double* in_dram : {&traffic.dram_read_bytes, &traffic.dram_write_bytes, &traffic.dram_accesses,
                            &traffic.waits_for_dram, &traffic.collision_ns}) {
      *in_dram *= 1 - site.mapped_share;
    }
  }
  return load;
}

/// The mean over all requests that miss L1 and do not go to DRAM.
double latency_beyond_l1(const Workload& workload, const BusLoad& load, const gpu::Gpu& gpu) {
  double requests = 0;
  for (const SiteTraffic& traffic : workload.sites) requests += waiting_requests(traffic);
  const double bus_latency = gpu.timing.mapped_latency_ns * gpu.clock_mhz / 1000;
  return std::lerp(gpu.timing.l2_latency, bus_latency, requests > 0 ? load.waiting_requests / requests : 0);
}

void add_memory_stall(std::vector<record::StallShare>& stalls, double share) {
  auto stall = std::ranges::find(stalls, record::Stall::kGlobalMemory, &record::StallShare::stall);
  if (stall == stalls.end()) stall = stalls.insert(stall, {record::Stall::kGlobalMemory});
  stall->share += share;
  std::ranges::stable_sort(stalls, std::greater{}, &record::StallShare::share);
}

/// Makes the launch longer by a wait at one line, so that the shares of all else shrink.
void add_wait(Prediction& prediction, const record::SourceLine& source, double time_ns) {
  if (time_ns <= 0) return;
  prediction.time_ns += time_ns;
  const double share = time_ns / prediction.time_ns;
  for (record::StallShare& stall : prediction.stalls) stall.share *= 1 - share;
  for (record::LineTime& line : prediction.lines) {
    line.share *= 1 - share;
    for (record::StallShare& stall : line.stalls) stall.share *= 1 - share;
  }
  auto line = std::ranges::lower_bound(prediction.lines, source, {}, &record::LineTime::source);
  if (line == prediction.lines.end() || line->source != source) line = prediction.lines.insert(line, {source});
  line->share += share;
  add_memory_stall(line->stalls, share);
  add_memory_stall(prediction.stalls, share);
}

void add_bound(Prediction& prediction, const record::Bound& bound) {
  if (bound.time_ns <= 0) return;
  const auto is_looser = [&](const record::Bound& other) { return other.time_ns < bound.time_ns; };
  prediction.bounds.insert(std::ranges::find_if(prediction.bounds, is_looser), bound);
}

double kernel_faults_ns(const record::Migration& migration, const gpu::Timing& timing) {
  constexpr auto kPage = static_cast<double>(gpu::kManagedPageBytes),
                 kBlock = static_cast<double>(gpu::kManagedBlockBytes);
  // The first batches are small: each brings as much as all before it, up to a block.
  const double start_ns = timing.page_fault_ns * (1 + std::log2(std::clamp(migration.bytes(), kPage, kBlock) / kPage));
  // What a batch brings beyond a block needs no further round of faults.
  const double streamed = std::min(migration.moved_bytes, migration.batches * kBlock);
  const double bytes_ns =
      streamed / timing.fault_to_device_gb_per_s + (migration.moved_bytes - streamed) / timing.batched_fault_gb_per_s +
      migration.fresh_bytes / timing.first_touch_gb_per_s + migration.mapped_bytes / timing.fault_mapping_gb_per_s +
      migration.unshared_bytes / timing.read_mostly_write_gb_per_s;
  return start_ns +
         std::max({migration.batches * timing.page_fault_ns, migration.faults * timing.batched_fault_ns, bytes_ns});
}

}  // namespace

double migration_ns(const record::Migration& migration, TransferKind kind, const gpu::Timing& timing) {
  if (kind == TransferKind::kFaultsToHost) {
    return timing.host_fault_ns +
           std::max(migration.batches * timing.host_fault_ns, migration.moved_bytes / timing.fault_to_host_gb_per_s);
  }
  if (migration.faults > 0) return kernel_faults_ns(migration, timing);
  const bool is_to_host = kind == TransferKind::kPrefetchToHost;
  return timing.prefetch_latency_ns +
         migration.moved_bytes / (is_to_host ? timing.prefetch_to_host_gb_per_s : timing.prefetch_to_device_gb_per_s);
}

Prediction predict_with_host_memory(Workload workload, gpu::Gpu gpu) {
  const record::HostTraffic host = std::exchange(workload.host, {});
  const BusLoad load = move_to_bus(host, workload, gpu.timing);
  gpu.timing.l2_latency = latency_beyond_l1(workload, load, gpu);
  Prediction prediction = predict(workload, gpu);

  const double on_card_ns = prediction.time_ns;
  const double bus_ns = time_of(load, gpu.timing);
  const double beyond_card_ns =
      bus_ns == 0 ? 0
                  : std::max(0.0, gpu.timing.kernel_overhead_ns + gpu.timing.mapped_latency_ns + bus_ns - on_card_ns);
  const double faults_ns =
      host.migration.all_bytes() > 0 ? migration_ns(host.migration, TransferKind::kFaultsToDevice, gpu.timing) : 0;
  for (size_t at = 0; at < host.sites.size(); ++at) {
    const double bus_share = bus_ns > 0 ? load.site_ns[at] / (load.read_ns + load.write_ns) : 0;
    add_wait(prediction, workload.lines[workload.sites[host.sites[at].site].line],
             bus_share * beyond_card_ns + host.sites[at].migrated_share * faults_ns);
  }
  add_bound(prediction, {Limit::kBus, bus_ns});
  add_bound(prediction, {Limit::kMigration, faults_ns});

  prediction.time_ns = std::round(on_card_ns + beyond_card_ns + faults_ns);
  if (prediction.confidence) {
    prediction.confidence->low_ns += std::floor((prediction.time_ns - on_card_ns) / kSpreadOfHostTimes);
    prediction.confidence->high_ns += std::ceil((prediction.time_ns - on_card_ns) * kSpreadOfHostTimes);
  }
  prediction.cycles = std::round(prediction.time_ns * gpu.clock_mhz / 1000);
  const double overhead_ns = gpu.timing.kernel_overhead_ns;
  prediction.ipc *= std::max(on_card_ns - overhead_ns, 1.0) / std::max(prediction.time_ns - overhead_ns, 1.0);
  if (load.bytes > 0) prediction.l2_hit_rate = std::max(0.0, prediction.l2_hit_rate - load.bytes / prediction.l2_bytes);
  prediction.bus_bytes = std::round(load.bytes);
  prediction.migrated_bytes = host.migration.bytes();
  return prediction;
}

}  // namespace warpwhy::model
