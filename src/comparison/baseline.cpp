#include "comparison/baseline.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "comparison/finding_place.h"
#include "comparison/run_time.h"
#include "support/error.h"

namespace warpwhy::comparison {
namespace {

/// The findings of one rule on one line of one kernel. There are several where its launches differ.
struct FindingSite {
  FindingPlace place;
  std::vector<size_t> positions;
  profile::Severity gravest = profile::Severity::kNote;
  const FindingSite* twin = nullptr;  ///< In the other run.
};

std::vector<FindingSite> finding_sites(const profile::Profile& run) {
  std::map<std::pair<FindingPlace, int>, FindingSite> by_line;
  for (size_t position = 0; position < run.findings.size(); ++position) {
    const profile::Finding& finding = run.findings[position];
    const FindingPlace place = place_of(run, finding);
    FindingSite& site = by_line.try_emplace({place, finding.source.line}, FindingSite{place}).first->second;
    site.positions.push_back(position);
    site.gravest = std::min(site.gravest, finding.severity);
  }
  std::vector<FindingSite> sites;
  sites.reserve(by_line.size());
  for (auto& entry : by_line) sites.push_back(std::move(entry.second));
  // Where two compete for one twin, the graver gets it.
  std::stable_sort(sites.begin(), sites.end(), [](const auto& a, const auto& b) { return a.gravest < b.gravest; });
  return sites;
}

/// Pairs each site once: with the same place if it can, or else across a renamed kernel, or an edited line.
void pair_sites(std::vector<FindingSite>& before, std::vector<FindingSite>& now) {
  using Blur = FindingPlace (*)(FindingPlace);
  const Blur exactly = [](FindingPlace place) { return place; };
  const Blur in_any_kernel = [](FindingPlace place) { return FindingPlace{place.rule, "", "", std::move(place.code)}; };
  const Blur on_any_line = [](FindingPlace place) { return FindingPlace{place.rule, std::move(place.kernel)}; };
  for (const Blur blur : {exactly, in_any_kernel, on_any_line}) {
    std::multimap<FindingPlace, FindingSite*> unpaired;
    for (FindingSite& site : before) {
      if (site.twin == nullptr) unpaired.emplace(blur(site.place), &site);
    }
    for (FindingSite& site : now) {
      if (site.twin != nullptr || (blur == in_any_kernel && site.place.code.empty())) continue;
      const auto [first, last] = unpaired.equal_range(blur(site.place));
      if (first == last) continue;
      site.twin = first->second;
      first->second->twin = &site;
      unpaired.erase(first);
    }
  }
}

/// Returns how many of the baseline's errors and warnings are gone.
uint64_t mark_new_findings(const profile::Profile& baseline, profile::Profile& run) {
  std::vector<FindingSite> before = finding_sites(baseline), now = finding_sites(run);
  pair_sites(before, now);
  for (const FindingSite& site : now) {
    for (const size_t position : site.positions) {
      profile::Finding& finding = run.findings[position];
      finding.is_new = site.twin == nullptr || finding.severity < site.twin->gravest;
    }
  }
  return std::count_if(before.begin(), before.end(), [](const FindingSite& site) {
    return site.gravest != profile::Severity::kNote &&
           (site.twin == nullptr || site.twin->gravest == profile::Severity::kNote);
  });
}

/// By the kernel's name, and all of them under the empty name.
std::map<std::string, std::vector<int>> launches_by_name(const profile::Profile& run) {
  std::map<std::string, std::vector<int>> launches;
  for (int position = 0; position < std::ssize(run.launches); ++position) {
    launches[run.kernels[run.launches[position].kernel].name].push_back(position);
    launches[""].push_back(position);
  }
  return launches;
}

bool is_over_limit(const profile::KernelChange& change, const Baseline& baseline) {
  constexpr double kRounding = 1e-9;
  return baseline.max_slowdown && change.launches_before > 0 &&
         change.time_ns > change.time_before_ns * (1 + *baseline.max_slowdown + kRounding);
}

/// Empty if a launch has no time.
std::vector<profile::KernelChange> kernel_changes(const Baseline& baseline, const profile::Profile& run) {
  auto before = launches_by_name(baseline.run), now = launches_by_name(run);
  for (const auto& entry : before) now[entry.first];
  std::vector<profile::KernelChange> changes;
  for (const auto& [name, launches] : now) {
    const std::vector<int>& earlier = before[name];
    const std::optional<Time> old_time = earlier.empty() ? Time{} : time_of(baseline.run, earlier);
    const std::optional<Time> new_time = launches.empty() ? Time{} : time_of(run, launches);
    if (!old_time || !new_time) return {};
    profile::KernelChange change{name, earlier.size(), launches.size(), old_time->ns, new_time->ns};
    change.too_slow = is_over_limit(change, baseline) && !(new_time->measured && is_tie(*old_time, *new_time));
    changes.push_back(std::move(change));
  }
  const auto rank = [](const profile::KernelChange& change) {
    return std::tuple(change.kernel.empty(), !change.too_slow, change.time_before_ns - change.time_ns);
  };
  std::stable_sort(changes.begin(), changes.end(), [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
  return changes;
}

/// Why the run may have done only a part of the baseline's work. Empty if nothing says so.
std::string why_partial(const profile::Profile& before, const profile::Profile& run) {
  if (!ended_as_asked(run.ending)) return "this run did not finish";
  if (run.ending == profile::Ending::kStopped && run.launches.size() < before.launches.size()) {
    return "--stop-after ended this run with fewer launches than the baseline has";
  }
  if (run.exit_code == 0 || run.exit_code == before.exit_code) return {};
  return fmt::format("this run's program failed with status {}", run.exit_code);
}

std::string why_no_times(const Baseline& baseline, const profile::Profile& run) {
  if (baseline.run.launches.empty()) return "the baseline has no launches";
  if (run.launches.empty()) return "this run has no launches";
  return why_times_differ(baseline, run.backend, run.gpu.name);
}

}  // namespace

void check_is_whole(const Baseline& baseline) {
  if (!ended_as_asked(baseline.run.ending)) {
    fail("the baseline {} is of a run that did not finish\nSave a whole run with --json.", baseline.file);
  }
}

std::string why_times_differ(const Baseline& baseline, const std::string& backend, const std::string& gpu_name) {
  const profile::Profile& before = baseline.run;
  if (before.backend != backend) {
    const bool was_simulated = before.backend == "sim";
    return fmt::format("the baseline's times were {}, and this run's are {}; run with --on {}",
                       was_simulated ? "predicted" : "measured", was_simulated ? "measured" : "predicted",
                       before.backend);
  }
  if (before.gpu.name == gpu_name) return {};
  return fmt::format("the baseline is for the {}, and this run for the {}; {}", before.gpu.name, gpu_name,
                     backend == "sim" ? "name its card with --gpu" : "save a baseline on this card");
}

void hold_against(const Baseline& baseline, profile::Profile& run) {
  profile::BaselineCheck check{baseline.file, baseline.max_slowdown};
  const std::string partial = why_partial(baseline.run, run);
  const uint64_t findings_gone = mark_new_findings(baseline.run, run);
  if (partial.empty()) check.findings_gone = findings_gone;
  std::string obstacle = why_no_times(baseline, run);
  if (obstacle.empty()) check.kernels = kernel_changes(baseline, run);
  if (obstacle.empty() && check.kernels.empty()) obstacle = "a launch has no time";
  // Part of a run can show that the whole is too slow, but never that it is fast enough.
  const auto is_too_slow = [](const auto& change) { return change.too_slow; };
  if (obstacle.empty() && !partial.empty() && std::none_of(check.kernels.begin(), check.kernels.end(), is_too_slow)) {
    obstacle = partial;
    check.kernels.clear();
  }
  if (!obstacle.empty()) check.remarks.push_back(fmt::format("Times cannot be compared: {}.", obstacle));
  const auto is_in_doubt = [&](const auto& change) { return is_over_limit(change, baseline) && !change.too_slow; };
  if (std::any_of(check.kernels.begin(), check.kernels.end(), is_in_doubt)) {
    check.remarks.emplace_back(
        "A rise over the limit does not count here, because the measured times vary by more than that. The simulator's "
        "do not vary: --on sim.");
  }
  run.baseline = std::move(check);
}

}  // namespace warpwhy::comparison
