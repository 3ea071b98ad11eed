// tiny-launches: many launches that each do less than it costs to launch them. One loop usually holds several such
// kernels, and has one fix, so there is one finding for all of them.

#include <algorithm>

#include "rules/host/host_rule.h"

namespace warpwhy::rules {
namespace {

struct TinyLaunches {
  const record::Launch* example = nullptr;
  uint64_t count = 0;
  double kernels_ns = 0, calls_ns = 0, saved_ns = 0;
};

/// The host's time in the launch's call; none where a graph made the launch, which is the fix already.
std::optional<double> launching_ns(const record::Profile& profile, const std::vector<double>& own_ns,
                                   const record::Launch& launch) {
  const std::optional<size_t> call = record::call_at(profile, launch.called_ns, launch.process);
  if (!call || profile.call_origins[profile.calls[*call].origin].name.ends_with("GraphLaunch")) return std::nullopt;
  // A call that takes much longer is waiting for room in the queue.
  return std::min(own_ns[*call], 3 * profile.gpu.timing.launch_gap_ns);
}

/// The places with the most to gain come first.
std::vector<TinyLaunches> find_tiny_launches(const record::Profile& profile) {
  constexpr uint64_t kFewestFromOnePlace = 20;
  const gpu::Timing& timing = profile.gpu.timing;
  const HostPlaces places(profile);
  const std::vector<double> own_ns = record::own_times_ns(profile);
  std::map<int, TinyLaunches> by_place;
  for (const record::Launch& launch : profile.launches) {
    const std::optional<double> kernel_ns = record::launch_time_ns(profile, launch);
    const std::optional<double> call_ns = launching_ns(profile, own_ns, launch);
    if (!kernel_ns || !call_ns || *kernel_ns > timing.kernel_overhead_ns + timing.launch_gap_ns) continue;
    // A step of a graph, or of a loop inside a kernel, still costs a part of a launch's overhead.
    const double afterwards_ns = std::max(*kernel_ns - timing.kernel_overhead_ns, timing.kernel_overhead_ns / 2);
    TinyLaunches& tiny = by_place[places.of(launch.host_site)];
    tiny.example = &launch;
    ++tiny.count;
    tiny.kernels_ns += *kernel_ns;
    tiny.calls_ns += *call_ns;
    tiny.saved_ns += std::max(0.0, std::max(*kernel_ns, *call_ns) - afterwards_ns);
  }
  std::vector<TinyLaunches> found;
  for (const auto& entry : by_place) {
    if (entry.second.count >= kFewestFromOnePlace) found.push_back(entry.second);
  }
  std::ranges::stable_sort(found, [](const auto& a, const auto& b) { return a.saved_ns > b.saved_ns; });
  return found;
}

}  // namespace

void check_tiny_launches(const Run& run, Findings& findings) {
  constexpr size_t kMostPlacesShown = 4;
  const record::Profile& profile = run.profile;
  const std::vector<TinyLaunches> found = find_tiny_launches(profile);
  if (found.empty()) return;

  Draft finding = host_finding(profile, found.front().example->host_site);
  TinyLaunches all;
  for (size_t at = 0; at < found.size(); ++at) {
    const TinyLaunches& tiny = found[at];
    all = {nullptr, all.count + tiny.count, all.kernels_ns + tiny.kernels_ns, all.calls_ns + tiny.calls_ns,
           all.saved_ns + tiny.saved_ns};
    const record::SourceLine line = record::host_line(profile, tiny.example->host_site);
    if (at > 0 && at < kMostPlacesShown && !line.file.empty() && line != finding.source) {
      finding.related.push_back({line, Phrase("{launches_here} of them", as_count(tiny.count))});
    }
  }
  const auto count = static_cast<double>(all.count);
  finding.message = Phrase("{launches} launches each do less work than it takes to launch them", as_count(all.count));
  finding.add_evidence(
      {"On average a launch takes {host_time} of the host's time and {gpu_time} of the GPU's ({time_source}), "
       "where an empty kernel takes {empty_kernel_time}.",
       as_time(all.calls_ns / count), as_time(all.kernels_ns / count), record::timeline_source(profile),
       as_time(profile.gpu.timing.kernel_overhead_ns)});
  finding.fix =
      "Give each launch more to do: one grid over all the items, or the loop inside the kernel. If each step needs the "
      "whole grid's results from the step before, capture the loop in a CUDA graph. The gain is that of a graph, and "
      "the other ways gain more.";
  if (estimate_host_gain(profile, record::run_time(profile), all.saved_ns, finding)) {
    findings.add(finding, all.saved_ns);
  }
}

}  // namespace warpwhy::rules
