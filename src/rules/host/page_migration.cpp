// page-migration: managed memory moves by page faults, which is far slower than moving it in one piece.

#include <algorithm>

#include "rules/host/host_rule.h"

namespace warpwhy::rules {
namespace {

using record::TransferKind;

/// The faults of the work that one place asks for, and those with which the host then takes the pages back.
struct Faults {
  int host_site = -1;
  uint64_t rounds = 0, returns = 0, bytes = 0;
  double time_ns = 0, prefetched_ns = 0;
};

std::map<int, Faults> find_faults(const record::Profile& profile) {
  const gpu::Timing& timing = profile.gpu.timing;
  const HostPlaces places(profile);
  std::map<int, Faults> by_place;
  Faults* last = nullptr;
  for (const record::Transfer& transfer : profile.transfers) {
    const bool is_to_device = transfer.kind == TransferKind::kFaultsToDevice;
    if (is_to_device) {
      last = &by_place[places.of(transfer.host_site)];
      last->host_site = transfer.host_site;
    }
    if (!record::is_by_faults(transfer.kind) || last == nullptr) continue;
    ++(is_to_device ? last->rounds : last->returns);
    // A prefetch to the host gains nothing, since the host then faults again to map the pages.
    if (!is_to_device) continue;
    const auto time_ns = static_cast<double>(transfer.duration_ns);
    last->bytes += transfer.bytes;
    last->time_ns += time_ns;
    last->prefetched_ns += std::min(
        time_ns, timing.prefetch_latency_ns + static_cast<double>(transfer.bytes) / timing.prefetch_to_device_gb_per_s);
  }
  return by_place;
}

}  // namespace

void check_page_migration(const Run& run, Findings& findings) {
  constexpr uint64_t kFewestReturns = 3;
  const record::Profile& profile = run.profile;
  const record::RunTime time = record::run_time(profile);
  for (const auto& [place, faults] : find_faults(profile)) {
    const bool goes_to_and_fro = std::min(faults.rounds, faults.returns) >= kFewestReturns;
    Draft finding = host_finding(profile, faults.host_site);
    finding.message = goes_to_and_fro ? Phrase("managed memory goes to the GPU and back {rounds} times, by page faults",
                                               as_count(std::min(faults.rounds, faults.returns)))
                                      : "managed memory comes to the GPU by page faults";
    finding.add_evidence(
        {"Bringing {size} to the GPU in that way takes {time} ({time_source}), and prefetching it would take about "
         "{prefetch_time}.",
         as_size(faults.bytes), as_time(faults.time_ns), record::timeline_source(profile),
         as_time(faults.prefetched_ns)});
    finding.fix = Phrase(
        "Call cudaMemPrefetchAsync before this line.{}",
        goes_to_and_fro ? " Better still, do the host's step in a kernel too, so that the data stays on the GPU." : "");
    const double saved_ns = faults.time_ns - faults.prefetched_ns;
    if (estimate_host_gain(profile, time, saved_ns, finding, goes_to_and_fro ? Loss::kGrowsWithTheRun : Loss::kAsSeen))
      findings.add(finding, saved_ns);
  }
}

}  // namespace warpwhy::rules
