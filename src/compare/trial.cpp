#include "compare/trial.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "compare/new_findings.h"
#include "support/text.h"
#include "support/wording.h"

namespace warpwhy::compare {
namespace {

/// Tuning must gain more, as the model's error could otherwise hide a loss.
constexpr double kLeastGain = 1.03, kLeastPredictedGainOfTuning = 1.1;
/// Even an edit that removes work changes how the compiler lays out a loop, and may lose.
constexpr double kLeastUnsureGain = 1.5;

struct Objection {
  Verdict verdict;
  std::string detail;
};

using MaybeObjection = std::optional<Objection>;

ptrdiff_t error_count(const record::Profile& run) {
  return std::ranges::count(run.findings, record::Severity::kError, &record::Finding::severity);
}

MaybeObjection object_to_errors(const record::Profile& before, const record::Profile& after) {
  const NewFindings found = find_new_findings(baseline_findings(before), after);
  for (size_t at = 0; at < after.findings.size(); ++at) {
    const record::Finding& finding = after.findings[at];
    if (finding.severity == record::Severity::kError && found.is_new[at]) {
      return Objection{Verdict::kNewError, fmt::format("it brings the error {}: {}", finding.rule, finding.message)};
    }
  }
  const std::string failure = failure_of(after);
  if (failure.empty() || failure == failure_of(before)) return std::nullopt;
  return Objection{Verdict::kFails, "the program then fails: " + failure};
}

/// Without what differs between any two runs: folders, and figures, which may be times. With rounding a 0 still
/// counts, as it may be the number of wrong elements.
std::vector<std::string> lasting_words(std::string_view line) {
  std::istringstream stream{std::string(line)};
  std::vector<std::string> words;
  for (std::string word; stream >> word;) {
    word.erase(0, word.rfind('/') + 1);
    const bool is_figure = word != "0" && word.find_first_of("0123456789") != std::string::npos;
    words.push_back(is_figure ? "#" : word);
  }
  return words;
}

bool kernels_print(const record::Profile& run) {
  return std::ranges::any_of(run.executions, [](const record::Execution& execution) {
    return execution.workload &&
           std::ranges::count(execution.workload->ops, record::Origin::kPrintf, &record::MachineOp::origin) > 0;
  });
}

/// A program's own check may be stricter than ours, and often only prints its verdict.
MaybeObjection object_to_output(const PrintedRun& reference, const PrintedRun& after, Agreement agreement) {
  const bool must_be_equal = kernels_print(reference.profile);
  if (!must_be_equal && agreement == Agreement::kSame && after.profile.backend == "sim") return std::nullopt;
  const std::vector<std::string_view> old_lines = split_lines(reference.printed),
                                      new_lines = split_lines(after.printed);
  const auto [old_line, new_line] = std::ranges::mismatch(old_lines, new_lines, [=](auto one, auto other) {
    return one == other || (!must_be_equal && lasting_words(one) == lasting_words(other));
  });
  if (old_line == old_lines.end() && new_line == new_lines.end()) return std::nullopt;
  constexpr size_t kLongestQuote = 100;
  const auto quoted = [](auto line, const std::vector<std::string_view>& lines) {
    return line == lines.end() ? "nothing" : fmt::format("\"{}\"", trim(*line).substr(0, kLongestQuote));
  };
  return Objection{Verdict::kOtherResults, fmt::format("the program then prints {} in the place of {}",
                                                       quoted(new_line, new_lines), quoted(old_line, old_lines))};
}

MaybeObjection object_to_results(const PrintedRun& reference, const PrintedRun& before, const PrintedRun& after,
                                 Trial& trial) {
  const auto against = [&after](const PrintedRun& run) {
    return compare_results({run.profile, "the original"}, {after.profile, "the copy"});
  };
  // The rounding of an earlier change is not this one's.
  ResultComparison results = against(before);
  if (results.agreement != Agreement::kSame) results = against(reference);
  trial.agreement = results.agreement;
  if (results.agreement > Agreement::kRounding) {
    return Objection{Verdict::kOtherResults, "the results are not the same: " + results.detail};
  }
  if (after.profile.launches.size() != reference.profile.launches.size()) {
    return Objection{Verdict::kOtherResults,
                     fmt::format("the program then makes {}, not {}", count_of(after.profile.launches.size(), "launch"),
                                 with_commas(reference.profile.launches.size()))};
  }
  trial.detail = results.agreement == Agreement::kSame ? "the results are the same"
                                                       : "the results differ only by rounding: " + results.detail;
  return object_to_output(reference, after, results.agreement);
}

/// That a card has not been measured puts both times off alike.
bool is_doubtful(const Time& time) {
  return time.unsure && time.unsure->doubts != std::vector{record::Doubt::kUncalibratedCard};
}

MaybeObjection object_to_time(const record::Profile& before, const record::Profile& after, const Trial& trial) {
  const std::optional<Time> all_before = time_of_kernels(before), all_after = time_of_kernels(after);
  if (!trial.before || !trial.after || !all_before || !all_after) return Objection{Verdict::kNoGain, "it has no time"};
  if (is_tie(*trial.before, *trial.after)) return Objection{Verdict::kNoGain, "it gains nothing"};
  if (trial.after->ns > trial.before->ns) return Objection{Verdict::kNoGain, "it is slower"};
  const bool rests_on_the_model = trial.change.aim == source::Aim::kTuning && !trial.after->measured;
  const double least = rests_on_the_model ? kLeastPredictedGainOfTuning : kLeastGain;
  if (trial.before->ns < least * trial.after->ns) {
    return Objection{Verdict::kNoGain, fmt::format("it gains less than {}", percent_text(least - 1))};
  }
  const bool must_be_sure = rests_on_the_model || trial.before->ns < kLeastUnsureGain * trial.after->ns;
  if (must_be_sure && (is_doubtful(*trial.before) || is_doubtful(*trial.after))) {
    return Objection{Verdict::kNoGain, "the predicted times are too unsure to show a gain"};
  }
  if (all_after->ns > all_before->ns && !is_tie(*all_before, *all_after)) {
    return Objection{Verdict::kNoGain, "other kernels lose more than it gains"};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Time> time_of_kernels(const record::Profile& run, const std::vector<std::string>& kernels) {
  std::vector<int> launches = Side{run}.launches();
  std::erase_if(launches, [&](int at) {
    return !kernels.empty() && std::ranges::count(kernels, run.kernels[run.launches[at].kernel].name) == 0;
  });
  return time_of(run, launches);
}

std::string why_no_proof(const record::Profile& run) {
  if (const std::string failure = failure_of(run); !failure.empty()) return "the program does not end well: " + failure;
  if (run.launches.empty()) return "the program launches no kernel";
  const ResultComparison results = compare_results({run, "the program"}, {run, "the program"});
  return results.agreement == Agreement::kSame ? "" : results.detail;
}

Trial judge_change(const source::Change& change, const PrintedRun& reference, const PrintedRun& before,
                   const PrintedRun& after) {
  Trial trial{.change = change,
              .before = time_of_kernels(before.profile, change.kernels),
              .after = time_of_kernels(after.profile, change.kernels)};
  MaybeObjection objection = object_to_errors(before.profile, after.profile);
  if (change.aim == source::Aim::kCure) {
    trial.detail = "the error is gone, and so the results change";
    if (!objection && error_count(after.profile) >= error_count(before.profile))
      objection = {Verdict::kErrorStays, "the error stays"};
  } else {
    if (!objection) objection = object_to_results(reference, before, after, trial);
    if (!objection) objection = object_to_time(before.profile, after.profile, trial);
  }
  if (objection) {
    trial.verdict = objection->verdict;
    trial.detail = objection->detail;
  }
  return trial;
}

}  // namespace warpwhy::compare
