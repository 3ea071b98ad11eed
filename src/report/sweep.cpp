#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "report/comparing.h"
#include "report/sections.h"
#include "support/text.h"
#include "support/wording.h"

namespace warpwhy::report {
namespace {

using comparison::Point;
using comparison::PointState;
using comparison::Sweep;

constexpr size_t kMostErrorLines = 8;

size_t count_points(const Sweep& sweep, bool (*counts)(const Point&)) {
  return std::count_if(sweep.points.begin(), sweep.points.end(), counts);
}

void write_sweep_heading(Page& page, const Sweep& sweep) {
  const std::string gpu =
      sweep.gpu.empty() ? "" : fmt::format(" on {}{}", sweep.simulated ? "a simulated " : "", sweep.gpu);
  std::string text = fmt::format("{} of {}{}.", count_of(sweep.points.size(), "point"), join(sweep.command, " "), gpu);
  if (sweep.reference) {
    text += fmt::format(
        " Time is that of the kernels, and {}; IPC and occupancy are predicted, and instructions (PTX, by "
        "thread) and launches counted.",
        sweep.simulated ? "predicted" : "measured");
  }
  if (const size_t resumed = count_points(sweep, [](const Point& point) { return point.resumed; }); resumed > 0) {
    text += fmt::format(" Resumed: {} had finished before.", count_of(resumed, "point"));
  }
  page.add("warpwhy:", Style::kBold).add(" ").add_wrapped(text);
}

std::string result_cell(const Sweep& sweep, size_t position) {
  constexpr std::array kWords = {"same", "same total", "rounding", "DIFFERENT", "unknown"};
  const Point& point = sweep.points[position];
  if (point.state == PointState::kNotRun) return "not run";
  std::string text = kWords.at(static_cast<size_t>(point.result.agreement));
  if (position == sweep.reference && point.result.is_same()) text = "reference";
  if (point.state == PointState::kFailed) text = "FAILED";
  return text + (point.wrong_block ? ", wrong block" : "") + (point.has_race ? ", race" : "");
}

std::vector<std::string> figure_cells(const Point& point) {
  const comparison::Measures& measures = point.measures;
  std::vector<std::string> cells(6);
  if (point.state != PointState::kFinished) return cells;
  if (measures.time) cells[0] = duration_text(measures.time->ns);
  if (measures.time && measures.time->spread_ns) cells[1] = duration_text(*measures.time->spread_ns);
  if (measures.modelled) {
    cells[2] = fmt::format("{:.2f}", measures.modelled->ipc);
    cells[3] = percent_text(measures.modelled->achieved_occupancy);
    if (measures.registers_per_thread > 0) cells[3] += " of " + percent_text(measures.theoretical_occupancy);
  }
  if (measures.counted) cells[4] = with_commas(measures.totals.thread_instructions);
  cells[5] = with_commas(measures.launch_count);
  return cells;
}

void write_point_table(Page& page, const Sweep& sweep) {
  const std::vector<comparison::Axis>& axes = sweep.grid.axes();
  std::vector<std::string> headings(axes.size());
  std::transform(axes.begin(), axes.end(), headings.begin(), [](const comparison::Axis& axis) { return axis.name; });
  headings.insert(headings.end(), {"time", "+/-", "IPC", "occupancy", "instructions", "launches", "result"});
  Table table(headings);
  for (size_t position = 0; position < sweep.points.size(); ++position) {
    if (sweep.points[position].repeats) continue;
    std::vector<std::string> cells;
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      const bool idle = std::find(sweep.idle_axes.begin(), sweep.idle_axes.end(), axis) != sweep.idle_axes.end();
      cells.push_back(idle ? "any" : sweep.grid.value(position, axis));
    }
    for (std::string& cell : figure_cells(sweep.points[position])) cells.push_back(std::move(cell));
    cells.push_back(result_cell(sweep, position));
    table.add_row(std::move(cells));
  }
  page.end_line();
  table.write(page);
}

/// A bar for each point's time. Those with another result are drawn lightly.
void write_chart(Page& page, const Sweep& sweep) {
  std::vector<size_t> shown;
  double longest = 1;
  int label_columns = 0;
  for (size_t position = 0; position < sweep.points.size(); ++position) {
    const Point& point = sweep.points[position];
    if (point.state != PointState::kFinished || point.repeats || !point.measures.time) continue;
    shown.push_back(position);
    longest = std::max(longest, point.measures.time->ns);
    label_columns = std::max(label_columns, std::min(columns_of(sweep.grid.label(position)), page.width() / 2));
  }
  if (shown.size() < 2) return;
  constexpr int kRoomForWords = 30, kShortestChart = 8;
  const int room = std::max(page.width() - label_columns - kRoomForWords, kShortestChart);
  page.end_line();
  for (const size_t position : shown) {
    const Point& point = sweep.points[position];
    const bool other = point.wrong_block || point.result.agreement == comparison::Agreement::kDifferent;
    const bool best = position == sweep.best;
    const auto length = static_cast<size_t>(std::max(1.0, std::round(room * point.measures.time->ns / longest)));
    page.add("  ").add(cut_to(sweep.grid.label(position), label_columns)).pad_to(label_columns + 3).add("|");
    page.add(std::string(length, other ? '.' : '#'), best ? Style::kFix : other ? Style::kFaint : Style::kPlain);
    page.add(" " + duration_text(point.measures.time->ns));
    page.add(best ? "  best" : point.wrong_block ? "  wrong block" : other ? "  other result" : "").end_line();
  }
}

/// Points that failed in the same words share them.
void write_failures(Page& page, const Sweep& sweep) {
  std::vector<std::pair<std::string, std::vector<std::string>>> failures;
  for (size_t position = 0; position < sweep.points.size(); ++position) {
    const std::string& error = sweep.points[position].error;
    if (error.empty()) continue;
    auto same =
        std::find_if(failures.begin(), failures.end(), [&](const auto& failure) { return failure.first == error; });
    if (same == failures.end()) same = failures.insert(same, {error, {}});
    same->second.push_back(sweep.grid.label(position));
  }
  if (!failures.empty()) page.end_line();
  for (const auto& [error, labels] : failures) {
    const std::vector<std::string_view> lines = split_lines(error);
    page.add("failed:", Style::kError).add(" ").add_wrapped(fmt::format("{}: {}", listed(labels), lines.front()));
    for (size_t line = 1; line < std::min(lines.size(), kMostErrorLines); ++line) {
      page.pad_to(8).add(lines[line], Style::kFaint).end_line();
    }
  }
}

}  // namespace

std::string sweep_report(const Sweep& sweep, const TerminalOptions& options) {
  Page page(options);
  write_sweep_heading(page, sweep);
  write_point_table(page, sweep);
  write_chart(page, sweep);
  write_failures(page, sweep);
  write_remarks(page, sweep.remarks);
  profile::Profile findings;
  findings.findings = sweep.findings;
  findings.source_text = sweep.source_text;
  write_findings(page, findings);
  page.end_line();
  page.add_wrapped(sweep.verdict, Style::kBold);
  write_reasons(page, "Why", sweep.reasons);
  if (const size_t left = count_points(sweep, [](const Point& point) { return point.state == PointState::kNotRun; });
      left > 0) {
    page.end_line();
    page.add_wrapped(
        fmt::format("The sweep was interrupted with {} to go. The same command resumes it.", count_of(left, "point")));
  }
  return page.take();
}

}  // namespace warpwhy::report
