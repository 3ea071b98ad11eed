#include "rules/kernel/estimates.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "model/model.h"
#include "record/run_time.h"
#include "rules/kernel/launch_shape.h"

namespace warpwhy::rules {
namespace {

/// The model cannot resolve less, however short the launch.
constexpr double kLeastSavedNs = 500;
constexpr size_t kMostLinesWeighed = 8;
/// Fixing all lines is mentioned if it gains this many times as much as fixing the first.
constexpr double kMuchMore = 1.25;

/// Runs the timing model on a what-if, or reuses its answer for a similar launch.
class WhatIfCache {
 public:
  double saved_share(const Case& where, std::string_view rule, const Candidate& candidate, size_t lines) {
    const double time_ns = where.execution.prediction.value().time_ns;
    const Answer wanted{time_ns, std::max(candidate.extent, 1e-6), static_cast<double>(where.launch.grid.count()),
                        static_cast<double>(where.launch.block.count())};
    std::vector<Answer>& known =
        known_[{where.launch.kernel, rule, candidate.source.file, candidate.source.line, lines}];
    const auto nearest = std::ranges::min_element(
        known, [&](const Answer& a, const Answer& b) { return a.distance_to(wanted) < b.distance_to(wanted); });
    // Each answer widens what counts as alike, so that thousands of different launches cost a dozen or so.
    if (nearest != known.end() && nearest->distance_to(wanted) < 0.01 * std::pow(1.5, known.size())) {
      return nearest->saved_share * std::min(1.0, wanted.extent / nearest->extent);
    }
    record::Workload fixed = where.execution.workload.value();
    candidate.what_if(fixed);
    known.push_back(wanted);
    return known.back().saved_share =
               1 - (model::predict(fixed, where.profile.gpu).time_ns + candidate.added_ns) / time_ns;
  }

 private:
  struct Answer {
    double time_ns = 0, extent = 0, blocks = 0, threads = 0;
    double saved_share = 0;

    double distance_to(const Answer& other) const {
      const auto apart = [](double a, double b) { return std::abs(std::log(a / b)); };
      return std::max({apart(time_ns, other.time_ns), apart(extent, other.extent), apart(blocks, other.blocks),
                       apart(threads, other.threads)});
    }
  };

  /// By kernel, rule, file, line and the number of lines that are fixed together.
  std::map<std::tuple<int, std::string_view, std::string, int, size_t>, std::vector<Answer>> known_;
};

/// The same pattern on several lines, as one candidate at the first.
Candidate all_together(const std::vector<Candidate>& candidates) {
  constexpr size_t kMostShown = 3;
  Candidate joint = candidates.front();
  joint.what_if = [candidates](record::Workload& workload) {
    for (const Candidate& candidate : candidates) candidate.what_if(workload);
  };
  joint.describe = [candidates] {
    Draft finding = candidates.front().describe();
    for (size_t index = 1; index < std::min(candidates.size(), kMostShown + 1); ++index) {
      finding.related.push_back({candidates[index].source, "and here"});
    }
    finding.add_evidence({"The gain is for fixing all {lines} lines with this pattern.", candidates.size()});
    return finding;
  };
  return joint;
}

bool yields(const Candidate& candidate, std::string_view rule) {
  return std::find(candidate.yields_to.begin(), candidate.yields_to.end(), rule) != candidate.yields_to.end();
}

/// With two bottlenecks, fixing one gains little. This gives the gain from fixing both, if that is large.
std::optional<Phrase> gain_with_another(const Case& where, const Candidate& own, const std::vector<Candidate>& others) {
  const double time_ns = where.execution.prediction.value().time_ns;
  double best_ns = time_ns / kMuchMore;
  const Candidate* best = nullptr;
  for (const Candidate& other : others) {
    record::Workload fixed = where.execution.workload.value();
    own.what_if(fixed);
    other.what_if(fixed);
    if (const double ns = model::predict(fixed, where.profile.gpu).time_ns + own.added_ns + other.added_ns;
        ns < best_ns) {
      best_ns = ns;
      best = &other;
    }
  }
  if (best == nullptr) return std::nullopt;
  const Draft other = best->describe();
  return Phrase(
      "A second problem hides the gain: {other}. {other} Fixing both would make the kernel {joint_speedup} times as "
      "fast (predicted).",
      other.message, other.fix, as_ratio(time_ns / best_ns));
}

class LaunchEstimator {
 public:
  LaunchEstimator(const Case& where, WhatIfCache& cache) : where_(where), cache_(cache), time_ns_(run_time_ns(where)) {}

  void apply(const SpeedRule& rule) {
    if (rule.skips_debug_builds && where_.kernel.debug_build) return;
    std::vector<Candidate> candidates = rule.find(where_);
    // Only the lines of a functor are the user's to change.
    if (where_.kernel.is_library()) {
      std::erase_if(candidates, [](const Candidate& candidate) { return candidate.source.file.empty(); });
    }
    std::ranges::stable_sort(candidates, [](const Candidate& a, const Candidate& b) { return a.extent > b.extent; });
    if (where_.execution.workload && where_.execution.prediction) return estimate_lines(rule.id, candidates);
    for (const Candidate& candidate : candidates) {
      if (candidate.severity_without_model)
        estimates_.push_back({&where_, rule.id, candidate, *candidate.severity_without_model, time_ns_});
    }
  }

  /// For a launch that has only notes. It is worked out only if the report quotes this launch.
  void look_for_hidden_gains() {
    const auto is_warning = [](const Estimate& estimate) { return estimate.severity == Severity::kWarning; };
    if (by_rule_.size() < 2 || estimates_.empty() || std::ranges::any_of(estimates_, is_warning)) return;
    Estimate& first = estimates_.front();
    std::vector<Candidate> others;
    for (const auto& [rule, candidate] : by_rule_) {
      if (rule != first.rule && !yields(candidate, first.rule) && !yields(first.candidate, rule))
        others.push_back(candidate);
    }
    first.candidate.describe = [&where = where_, own = first.candidate, others] {
      Draft finding = own.describe();
      if (const std::optional<Phrase> gain = gain_with_another(where, own, others)) finding.add_evidence(*gain);
      return finding;
    };
  }

  void append_to(std::vector<Estimate>& all) const {
    for (const Estimate& estimate : estimates_) {
      const auto prevails = [&](const Estimate& other) {
        return other.severity <= estimate.severity && yields(estimate.candidate, other.rule);
      };
      if (std::ranges::none_of(estimates_, prevails)) all.push_back(estimate);
    }
  }

 private:
  std::optional<Estimate> estimate_gain(std::string_view rule, const Candidate& candidate, size_t lines) {
    const double share = cache_.saved_share(where_, rule, candidate, lines);
    const record::Prediction& now = where_.execution.prediction.value();
    const bool is_resolved = share * now.time_ns >= kLeastSavedNs;
    if (is_resolved && share >= kNotableShare) {
      return Estimate{&where_,  rule, candidate, share >= kWarningShare ? Severity::kWarning : Severity::kNote,
                      time_ns_, share};
    }
    const bool is_only_overhead = now.bounds.front().limit == record::Limit::kOverhead;
    if (!candidate.is_always_noted || is_only_overhead || share <= -kNotableShare) return std::nullopt;
    return Estimate{&where_, rule, candidate, Severity::kNote, time_ns_, 0.0};
  }

  /// Each line that is worth a warning gets its own. Where none is, they may still be worth something together.
  void estimate_lines(std::string_view rule, const std::vector<Candidate>& candidates) {
    if (candidates.empty()) return;
    const Candidate& all_lines = by_rule_[rule] =
        candidates.size() == 1 ? candidates.front() : all_together(candidates);
    const std::optional<Estimate> joint = estimate_gain(rule, all_lines, candidates.size());
    if (!joint) return;
    const size_t before = estimates_.size();
    if (candidates.size() > 1 && joint->severity == Severity::kWarning) {
      for (size_t index = 0; index < std::min(candidates.size(), kMostLinesWeighed); ++index) {
        const std::optional<Estimate> alone = estimate_gain(rule, candidates[index], 1);
        if (alone && alone->severity == Severity::kWarning) estimates_.push_back(*alone);
      }
    }
    if (estimates_.size() == before) return estimates_.push_back(*joint);
    const double together = 1 / (1 - joint->saved_share.value_or(0));
    if (together * (1 - estimates_[before].saved_share.value_or(0)) < kMuchMore) return;
    Candidate& first = estimates_[before].candidate;
    first.describe = [alone = first.describe, together, lines = candidates.size()] {
      Draft finding = alone();
      finding.add_evidence(
          {"Fixing all {lines} lines with this pattern would make the kernel {joint_speedup} times as fast "
           "(predicted).",
           lines, as_ratio(together)});
      return finding;
    };
  }

  const Case& where_;
  WhatIfCache& cache_;
  double time_ns_;
  std::vector<Estimate> estimates_;
  std::map<std::string_view, Candidate> by_rule_;
};

}  // namespace

double run_time_ns(const Case& where) {
  double total = 0;
  for (const int position : where.positions) {
    total += record::launch_time_ns(where.profile, where.profile.launches[position]).value_or(0);
  }
  return total;
}

std::vector<Estimate> estimate_gains(const Run& run, std::span<const SpeedRule> rules) {
  std::vector<std::pair<double, const Case*>> costliest_first;
  costliest_first.reserve(run.cases.size());
  for (const Case& where : run.cases) costliest_first.emplace_back(-run_time_ns(where), &where);
  std::sort(costliest_first.begin(), costliest_first.end());

  WhatIfCache cache;
  std::vector<Estimate> estimates;
  for (const auto& [time, where] : costliest_first) {
    LaunchEstimator estimator(*where, cache);
    for (const SpeedRule& rule : rules) estimator.apply(rule);
    estimator.look_for_hidden_gains();
    estimator.append_to(estimates);
  }
  return estimates;
}

}  // namespace warpwhy::rules
