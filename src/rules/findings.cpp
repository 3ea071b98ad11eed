#include <algorithm>

#include "rules/rule.h"
#include "support/error.h"
#include "support/wording.h"

namespace warpwhy::rules {
namespace {

/// Code that is none of the user's is reported at the host's call.
void attach_to_launches(const Case& where, Finding& finding) {
  finding.launches = where.positions;
  if (finding.source.file.empty()) finding.source = profile::host_line(where.profile, where.launch.host_site);
}

}  // namespace

void Findings::add_waste(const Case& where, Finding finding, const Waste& waste) {
  const Verdict verdict = judge(where.execution.totals, waste);
  if (finding.source.file.empty()) {
    finding.evidence.emplace_back(
        "The code has no line in your files. If it is a library's, the fix is for its authors.");
  }
  attach_to_launches(where, finding);
  finding.severity = verdict.severity;
  finding.speedup = verdict.speedup;
  merge(std::move(finding), verdict.weight, where.launch.kernel);
}

void Findings::add_error(const Case& where, Finding finding) {
  attach_to_launches(where, finding);
  finding.severity = Severity::kError;
  merge(std::move(finding), 0, where.launch.kernel);
}

void Findings::add(Finding finding, double weight) {
  finding.rule = rule_;
  const size_t launches = finding.launches.size();
  entries_.push_back({std::move(finding), weight, weight, launches});
}

void Findings::merge(Finding finding, double weight, int kernel) {
  finding.rule = rule_;
  const profile::SourceLine& source = finding.source;
  const auto key = std::make_tuple(rule_, finding.severity, source.file, source.file.empty() ? kernel : source.line);
  const size_t position = positions_.emplace(key, entries_.size()).first->second;
  const bool is_new = position == entries_.size();
  if (is_new) entries_.emplace_back();

  Entry& entry = entries_[position];
  const size_t count = finding.launches.size();
  std::vector<int> launches = std::move(entry.finding.launches);
  launches.insert(launches.end(), finding.launches.begin(), finding.launches.end());
  entry.total_weight += weight * static_cast<double>(count);
  if (!is_new && finding.evidence == entry.finding.evidence) {
    entry.worded_for += count;
  } else if (is_new || weight > entry.heaviest) {
    entry.finding = std::move(finding);
    entry.heaviest = weight;
    entry.worded_for = count;
  }
  entry.finding.launches = std::move(launches);
}

std::vector<Finding> Findings::take_ranked() {
  // Errors have no weight, and stay in the order in which they were found.
  std::stable_sort(entries_.begin(), entries_.end(), [](const Entry& a, const Entry& b) {
    return std::tie(a.finding.severity, b.total_weight) < std::tie(b.finding.severity, a.total_weight);
  });
  std::vector<Finding> ranked;
  for (Entry& entry : entries_) {
    Finding& finding = ranked.emplace_back(std::move(entry.finding));
    std::vector<int>& launches = finding.launches;
    std::sort(launches.begin(), launches.end());
    launches.erase(std::unique(launches.begin(), launches.end()), launches.end());
    if (entry.worded_for < launches.size()) {
      finding.evidence.push_back(fmt::format("These figures are for the {} of {}.",
                                             finding.severity == Severity::kError ? "first" : "costliest",
                                             count_of(launches.size(), "launch")));
    }
  }
  entries_.clear();
  positions_.clear();
  return ranked;
}

}  // namespace warpwhy::rules
