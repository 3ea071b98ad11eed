// double-precision: floats are widened to double and narrowed again, which a literal without its f is enough to cause.

#include <algorithm>
#include <cmath>

#include "rules/kernel/candidate.h"
#include "rules/kernel/what_if.h"
#include "source/expressions.h"
#include "support/text.h"

namespace warpwhy::rules {
namespace {

using record::MachineOp;
using record::Origin;
using record::Unit;
using record::Workload;

/// A line that widens this many times as often as it narrows is summing in double on purpose.
constexpr double kMostWideningsForANarrowing = 16;

Phrase precision_fix(std::string_view text) {
  std::vector<std::string> changes;
  const auto line = source::Syntax::of_line(text);
  for (const source::Node* token : line.tokens()) {
    const bool is_number = token->kind == "number_literal";
    // To the parser, a sign is part of a number.
    const std::string_view word = token->text.substr(is_number ? token->text.find_first_not_of("+-") : 0);
    std::string change;
    if (is_number && source::is_double_literal(word)) change = fmt::format("{0}f for {0}", word);
    if (word.starts_with("M_")) change = fmt::format("float({0}) for {0}", word);
    if (word == "pow") change = "powf for pow";
    if (!change.empty() && std::count(changes.begin(), changes.end(), change) == 0) changes.push_back(change);
  }
  if (!changes.empty())
    return Phrase("Write {changes}. The last digits of the result may change.", join(changes, ", "));
  return "Find the double on this line (a variable, a macro or a function's result) and make it a float, unless the "
         "result needs the extra digits. A literal needs the suffix f.";
}

Draft precision_finding(const Case& where, const record::SourceLine& source, double conversions, double doubles) {
  const gpu::Timing& timing = where.profile.gpu.timing;
  Draft finding{.message = "floats are widened to double, worked on, and narrowed again"};
  finding.evidence = {Phrase("Each thread makes {conversions} and {double_operations} on this line.",
                             as_count(std::llround(conversions), "conversion"),
                             as_count(std::llround(doubles), "double operation"))};
  if (timing.fp64_rate > 0 && timing.convert64_rate > 0) {
    finding.add_evidence(
        {"On this GPU a conversion costs as much as {conversion_cost} float operations, and a double operation "
         "as {double_cost}.",
         as_ratio(timing.fp32_rate / timing.convert64_rate), as_ratio(timing.fp32_rate / timing.fp64_rate)});
  }
  finding.fix = precision_fix(record::text_of(where.profile, source));
  return finding;
}

bool changes_precision(const MachineOp& op) {
  return op.origin == Origin::kWidening || op.origin == Origin::kNarrowing;
}

void stay_in_float(Workload& workload, uint32_t line, const record::Execution& execution) {
  for (const record::LineCounters& counted : execution.lines) {
    if (counted.source != workload.lines[line]) continue;
    workload.fp64_operations -= static_cast<double>(counted.counters.fp64_operations);
    workload.fp32_operations += static_cast<double>(counted.counters.fp64_operations);
  }
  drop_ops(workload, [line](const MachineOp& op) { return op.line == line && changes_precision(op); });
  for (MachineOp& op : workload.ops) {
    if (op.line != line || op.unit != Unit::kFp64) continue;
    op.unit = Unit::kFp32;
    op.stall = std::min<uint8_t>(op.stall, 1);
  }
}

}  // namespace

std::vector<Candidate> find_double_precision(const Case& where) {
  if (!where.execution.workload || where.execution.totals.fp64_operations == 0) return {};
  const Workload& workload = *where.execution.workload;
  const auto widenings = executed_by_line(workload, [](const MachineOp& op) { return op.origin == Origin::kWidening; });
  const auto narrowings =
      executed_by_line(workload, [](const MachineOp& op) { return op.origin == Origin::kNarrowing; });
  const auto doubles = executed_by_line(workload, [](const MachineOp& op) { return op.unit == Unit::kFp64; });
  const double all = executed(workload);
  const double warps = warps_in(workload);
  std::vector<Candidate> candidates;
  for (uint32_t line = 0; line < doubles.size(); ++line) {
    if (widenings[line] == 0 || doubles[line] == 0 ||
        widenings[line] > kMostWideningsForANarrowing * narrowings[line]) {
      continue;
    }
    const double conversions = widenings[line] + narrowings[line];
    // On most GPUs each of these costs many ordinary instructions, so a far smaller share can matter.
    const double share = (conversions + doubles[line]) / all;
    if (share < kLeastExtent / 16) continue;
    Candidate& candidate = candidates.emplace_back(Candidate{.source = workload.lines[line], .extent = share});
    candidate.what_if = [&where, line](Workload& fixed) { stay_in_float(fixed, line, where.execution); };
    candidate.describe = [&where, source = candidate.source, each = conversions / warps,
                          operations = doubles[line] / warps] {
      return precision_finding(where, source, each, operations);
    };
  }
  return candidates;
}

}  // namespace warpwhy::rules
