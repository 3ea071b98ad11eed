#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "comparison/quantities.h"
#include "report/comparing.h"
#include "support/text.h"
#include "support/wording.h"

namespace warpwhy::report {
namespace {

using comparison::Agreement;
using comparison::Comparison;
using comparison::Measures;

constexpr size_t kMostComparedLines = 10, kMostComparedKernels = 10;
constexpr std::array kSideLetters = {"A", "B"};

void write_sides(Page& page, const Comparison& comparison) {
  for (size_t position = 0; position < 2; ++position) {
    const comparison::Compared& side = comparison.sides.at(position);
    const std::string command = join(side.command, " ");
    page.add(kSideLetters.at(position), Style::kBold).add(": ");
    page.add_wrapped(fmt::format("{}{}, {} on {}{}", side.label, side.label == command ? "" : " (" + command + ")",
                                 count_of(side.measures.launch_count, "launch"), side.simulated ? "a simulated " : "",
                                 side.gpu));
  }
}

void write_result_verdict(Page& page, const comparison::ResultComparison& results) {
  constexpr std::array kOpenings = {"The results are the same", "The results add up to the same",
                                    "The results differ only by rounding", "The results differ",
                                    "The results could not be compared"};
  const bool differ = results.agreement == Agreement::kDifferent;
  page.add(kOpenings.at(static_cast<size_t>(results.agreement)), differ ? Style::kError : Style::kBold).add(": ");
  page.add_wrapped(results.detail + ".", Style::kPlain, 0);
}

class FigureTable {
 public:
  explicit FigureTable(const Comparison& comparison)
      : a_(comparison.sides[0].measures), b_(comparison.sides[1].measures), table_({"A", "B", "B/A", "figure"}) {}

  void write(Page& page) {
    if (a_.time && b_.time) {
      const std::string source(a_.time->measured == b_.time->measured ? a_.time->source() : "predicted and measured");
      add(a_.time->ns, b_.time->ns, "time (" + source + ")", duration_text);
    }
    if (a_.modelled && b_.modelled) add_predictions(*a_.modelled, *b_.modelled);
    if (a_.registers_per_thread != b_.registers_per_thread) {
      add(a_.registers_per_thread, b_.registers_per_thread, "registers a thread", whole);
    }
    if (a_.counted && b_.counted) add_counters();
    page.end_line();
    table_.write(page);
  }

 private:
  static std::string whole(double number) { return with_commas(static_cast<uint64_t>(number)); }

  void add(double a, double b, const std::string& name, std::string (*text)(double)) {
    if (a != 0 || b != 0) table_.add_row({text(a), text(b), a == 0 ? "" : fmt::format("{:.2f}", b / a), name});
  }

  void add_predictions(const comparison::Modelled& a, const comparison::Modelled& b) {
    add(a.ipc, b.ipc, "IPC (predicted)", [](double ipc) { return fmt::format("{:.2f}", ipc); });
    add(a.achieved_occupancy, b.achieved_occupancy, "achieved occupancy (predicted)", percent_text);
    add(a.dram_bytes, b.dram_bytes, "bytes through DRAM (predicted)", whole);
    add(a.machine_instructions, b.machine_instructions, "machine instructions (predicted)", whole);
  }

  void add_counter(const comparison::Quantity& quantity, const std::string& name) {
    add(static_cast<double>(quantity.of(a_.totals)), static_cast<double>(quantity.of(b_.totals)), name, whole);
  }

  void add_counters() {
    for (const comparison::Quantity& quantity : comparison::quantities()) {
      const bool is_first = quantity.id == "instructions";
      add_counter(quantity, std::string(quantity.noun) + (is_first ? " (counted, as is all below)" : ""));
      if (!is_first || a_.totals.warp_instructions == b_.totals.warp_instructions) continue;
      for (const comparison::Quantity& kind : comparison::instruction_kinds())
        add_counter(kind, "  " + std::string(kind.noun));
    }
  }

  const Measures &a_, &b_;
  Table table_;
};

void write_kernel_pairs(Page& page, const Comparison& comparison) {
  if (comparison.kernels.empty()) return;
  Table table({"time A", "time B", "launches A", "launches B", "kernel"});
  const auto time = [](const Measures& side) { return side.time ? duration_text(side.time->ns) : "-"; };
  for (size_t row = 0; row < std::min(comparison.kernels.size(), kMostComparedKernels); ++row) {
    const comparison::KernelPair& pair = comparison.kernels[row];
    table.add_row({time(pair.sides[0]), time(pair.sides[1]), with_commas(pair.sides[0].launch_count),
                   with_commas(pair.sides[1].launch_count), shorten_name(pair.name, page.width() / 2)});
  }
  page.end_line();
  page.add("The kernels that differ most", Style::kBold).end_line();
  table.write(page);
}

void write_line_pairs(Page& page, const Comparison& comparison) {
  using Line = std::optional<comparison::LineMeasures>;
  if (comparison.lines.empty()) return;
  const bool timed = comparison.sides[0].measures.modelled && comparison.sides[1].measures.modelled;
  const auto time = [timed](const Line& line) { return !timed ? "" : line ? duration_text(line->time_ns) : "-"; };
  const auto work = [](const Line& line) { return line ? with_commas(line->counters.warp_instructions) : "-"; };
  Table table({"time A", "time B", "instr. A", "instr. B", "line", "source"});
  for (size_t row = 0; row < std::min(comparison.lines.size(), kMostComparedLines); ++row) {
    const auto& [a, b] = comparison.lines[row].sides;
    const profile::SourceLine& source = a ? a->source : b->source;
    table.add_row({time(a), time(b), work(a), work(b), source.file.empty() ? "-" : comparison::short_place(source),
                   source.file.empty() ? "(no line in your files)" : comparison.lines[row].text});
  }
  page.end_line();
  page.add("The lines that differ most", Style::kBold);
  page.add(timed ? " (time predicted, PTX instructions counted)" : " (PTX instructions counted)").end_line();
  table.write(page);
}

}  // namespace

void write_reasons(Page& page, std::string_view heading, const std::vector<comparison::Reason>& reasons) {
  if (reasons.empty()) return;
  page.end_line();
  page.add(heading, Style::kBold).end_line();
  for (const comparison::Reason& reason : reasons) page.add("  - ").add_wrapped(reason.text);
}

void write_remarks(Page& page, const std::vector<std::string>& remarks) {
  if (!remarks.empty()) page.end_line();
  for (const std::string& remark : remarks) page.add("note:", Style::kNote).add(" ").add_wrapped(remark);
}

std::string comparison_report(const Comparison& comparison, const TerminalOptions& options) {
  Page page(options);
  write_sides(page, comparison);
  page.end_line();
  page.add_wrapped(comparison.verdict, Style::kBold);
  write_result_verdict(page, comparison.results);
  write_remarks(page, comparison.remarks);
  write_reasons(page, "Why", comparison.reasons);
  write_reasons(page, "The waste that they share", comparison.common_waste);
  FigureTable(comparison).write(page);
  write_kernel_pairs(page, comparison);
  write_line_pairs(page, comparison);
  return page.take();
}

}  // namespace warpwhy::report
