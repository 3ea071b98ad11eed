// slow-math: accurate routines of the maths library take dozens of instructions where a few would do.

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "rules/kernel/data_view.h"
#include "source/syntax.h"
#include "support/text.h"

namespace warpwhy::rules {
namespace {

using record::MachineOp;
using record::Operation;
using record::Unit;
using record::Workload;

struct Routine {
  Operation operation;
  const char* name;
  const char* spellings;  ///< How a word begins that calls it, or its operator, with spaces between.
  const char* replacement;
  double instructions, fast_instructions;  ///< Of machine code, on the usual path. Those of pow are around its call.
};

constexpr double kInstructionsInPow = 140;
constexpr std::array kRoutines = {
    Routine{Operation::kPowf, "powf", "pow **", "__powf(x, y), which needs x > 0", 85, 5},
    Routine{Operation::kPow, "pow", "pow **", "", 40, 3},
    Routine{Operation::kExpf, "expf", "exp", "__expf", 8, 4},
    Routine{Operation::kLogf, "logf", "log", "__logf", 24, 4},
    Routine{Operation::kSinf, "sinf or cosf", "sin cos tan",
            "__sinf, __cosf or __sincosf, after bringing the angle within a few turns of zero", 26, 3},
    Routine{Operation::kFloatDivision, "float division", "/",
            "__fdividef(x, y), or a product with a reciprocal that is worked out once", 10, 4},
    Routine{Operation::kFloatRoot, "sqrtf", "sqrt **",
            "rsqrtf(x) where the root is divided by, or else -prec-sqrt=false", 9, 3}};

/// Code that the compiler moves may get the number of another line, and some routines are parts of others. A macro
/// may hide any of them.
bool may_call(std::string_view text, const Routine& routine) {
  for (size_t at = 1; at < text.size(); ++at) {
    if (text[at] == '(' && std::isupper(static_cast<unsigned char>(text[at - 1])) != 0) return true;
  }
  return text.empty() || std::ranges::any_of(split(routine.spellings, ' '), [text](std::string_view start) {
           const auto is_letter = [](unsigned char letter) { return std::isalpha(letter) != 0; };
           for (size_t at = text.find(start); at != std::string_view::npos; at = text.find(start, at + 1)) {
             if (at == 0 || !is_letter(text[at - 1]) || !is_letter(start[0])) return true;
           }
           return false;
         });
}

/// The line's powers, if each has an exponent that a few multiplications or a root can stand for.
std::vector<Phrase> simple_powers(std::string_view text) {
  constexpr double kLargestExponent = 8;
  std::vector<Phrase> ways;
  const auto line = source::Syntax::of_line(text);
  for (const source::Node& node : line.nodes()) {
    const std::string_view function = node.kind == "call_expression" ? node.text_of("function") : "";
    if (function != "pow" && function != "powf" && function != "std::pow") continue;
    const std::vector<const source::Node*> arguments = node.child("arguments")->children();
    constexpr size_t kExponent = 3;  // ( base , exponent )
    if (arguments.size() != kExponent + 2 || arguments[kExponent]->kind != "number_literal") return {};
    const double exponent = std::strtod(std::string(arguments[kExponent]->text).c_str(), nullptr);
    if (std::abs(exponent) > kLargestExponent || 2 * exponent != std::floor(2 * exponent)) return {};
    const bool divides =
        exponent < 0 || (node.parent->text_of("operator") == "/" && node.parent->child("right") == &node);
    const char* root = divides ? "a power of rsqrtf, which needs no division," : "multiplications and a square root";
    const Phrase way("{} for `{call}`", exponent == std::floor(exponent) ? "multiplications" : root, node.text);
    ways.push_back(way);
  }
  return ways;
}

struct SlowLine {
  uint32_t line = 0;
  std::vector<std::pair<const Routine*, double>> calls;  ///< The one that loses the most comes first.
  std::vector<Phrase> powers;
  double saved = 0;         ///< Machine instructions on the line.
  double share_of_pow = 0;  ///< Of the calls of pow's routine, which is not inlined.
};

void use_cheap_maths(Workload& workload, const SlowLine& slow, const record::Execution& execution) {
  const auto is_kept = [&](const MachineOp& op) {
    return op.site >= 0 || op.unit == Unit::kBarrier || op.unit == Unit::kShuffle ||
           (slow.powers.empty() && (op.unit == Unit::kSpecial || op.unit == Unit::kConvert));
  };
  const double removable =
      executed(workload, [&](const MachineOp& op) { return op.line == slow.line && !is_kept(op); });
  const double left = std::max(1 - slow.saved / std::max(removable, 1.0), 0.0);
  repeat_ops(workload, [&](const MachineOp& op, uint32_t /*node*/) {
    if (op.line == slow.line) return is_kept(op) ? 1 : left;
    return workload.lines[op.line].file.empty() && op.site < 0 ? 1 - slow.share_of_pow : 1;
  });
  for (const record::LineCounters& counted : execution.lines) {
    const double gone =
        counted.source == workload.lines[slow.line] ? 1 - left : (counted.source.file.empty() ? slow.share_of_pow : 0);
    workload.fp32_operations -= gone * static_cast<double>(counted.counters.fp32_operations);
    workload.fp64_operations -= gone * static_cast<double>(counted.counters.fp64_operations);
  }
}

std::vector<SlowLine> routines_by_line(const Case& where, const DataView& view) {
  const Workload& workload = view.workload;
  std::vector<SlowLine> lines(workload.lines.size());
  for (const Routine& routine : kRoutines) {
    const std::vector<double> calls = view.by_line(routine.operation);
    const bool is_power = routine.operation == Operation::kPowf || routine.operation == Operation::kPow;
    for (uint32_t line = 0; line < lines.size(); ++line) {
      if (calls[line] == 0 || workload.lines[line].file.empty()) continue;
      const std::string_view text = record::text_of(where.profile, workload.lines[line]);
      if (!may_call(text, routine)) continue;
      SlowLine& slow = lines[line];
      if (is_power) slow.powers = simple_powers(text);
      if (routine.operation == Operation::kPow) {
        if (slow.powers.empty()) continue;
        slow.share_of_pow = calls[line] / std::accumulate(calls.begin(), calls.end(), 0.0);
        // With one line that calls it, the routine's own instructions are that line's.
        if (slow.share_of_pow == 1) slow.saved += kInstructionsInPow * calls[line];
      }
      slow.line = line;
      slow.calls.emplace_back(&routine, calls[line]);
      slow.saved += calls[line] * (routine.instructions - routine.fast_instructions);
    }
  }
  return lines;
}

Draft maths_finding(const SlowLine& slow, double warps) {
  Draft finding{.message = Phrase("{routine} takes many instructions here, where a few would do",
                                  slow.calls.front().first->name)};
  bool loses_digits = false;
  for (const auto& [routine, calls] : slow.calls) {
    finding.add_evidence(
        {"Each thread makes {calls} calls of {routine} on this line.", as_ratio(calls / warps), routine->name});
    const bool is_power = routine->operation == Operation::kPowf || routine->operation == Operation::kPow;
    if (is_power && !slow.powers.empty()) {
      for (const Phrase& way : slow.powers) finding.fix += Phrase("Write {}. ", way);
    } else {
      finding.fix += Phrase("For {routine}, use {}. ", routine->name, routine->replacement);
      loses_digits = true;
    }
  }
  finding.fix +=
      loses_digits
          ? "That loses the last digit or two of each result, and more for extreme arguments, so check your results."
          : "Only the last digit of the result may change.";
  return finding;
}

}  // namespace

std::vector<Candidate> find_slow_math(const Case& where) {
  const std::optional<DataView> view = DataView::of(where);
  if (!view) return {};
  const Workload& workload = view->workload;
  std::vector<SlowLine> lines = routines_by_line(where, *view);
  const double all = executed(workload), warps = warps_in(workload);
  std::vector<Candidate> candidates;
  for (SlowLine& slow : lines) {
    if (slow.saved < kLeastExtent / 2 * all) continue;
    std::ranges::stable_sort(slow.calls, std::greater{},
                             [](const auto& call) { return call.second * call.first->instructions; });
    candidates.push_back({.source = workload.lines[slow.line],
                          .extent = std::min(1.0, slow.saved / all),
                          .what_if = [&where, slow](Workload& fixed) { use_cheap_maths(fixed, slow, where.execution); },
                          .describe = [slow, warps] { return maths_finding(slow, warps); }});
  }
  return candidates;
}

}  // namespace warpwhy::rules
