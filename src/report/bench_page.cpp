#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "report/gpu_pages.h"
#include "report/page.h"
#include "support/text.h"
#include "support/wording.h"

namespace warpwhy::report {
namespace {

using gpu::Figure;
using Figures = std::vector<Figure>;

/// A spread above this is worth a warning mark in a grid, which has no room for spreads.
constexpr double kWideSpread = 0.1;

/// The different values of a member, in the order in which they first appear.
std::vector<std::string> distinct(const Figures& figures, std::string Figure::*member) {
  std::vector<std::string> values;
  for (const Figure& figure : figures) {
    if (std::find(values.begin(), values.end(), figure.*member) == values.end()) values.push_back(figure.*member);
  }
  return values;
}

/// The first column is text, and the others are aligned right.
void write_figure_rows(const std::vector<std::vector<std::string>>& rows, Page& page) {
  std::vector<int> widths(rows.front().size());
  for (const std::vector<std::string>& row : rows) {
    for (size_t cell = 0; cell < row.size(); ++cell) widths[cell] = std::max(widths[cell], columns_of(row[cell]));
  }
  for (const std::vector<std::string>& row : rows) {
    const Style style = &row == &rows.front() ? Style::kFaint : Style::kPlain;
    page.add("  ").add(row.front(), style);
    int edge = 2 + widths.front();
    for (size_t cell = 1; cell < row.size(); ++cell) {
      edge += 2 + widths[cell];
      if (!row[cell].empty()) page.pad_to(edge - columns_of(row[cell])).add(row[cell], style);
    }
    page.end_line();
  }
}

void write_figure_list(const Figures& figures, Page& page) {
  const bool has_peaks =
      std::any_of(figures.begin(), figures.end(), [](const Figure& figure) { return figure.peak > 0; });
  int unit_width = 0;
  for (const Figure& figure : figures) unit_width = std::max(unit_width, columns_of(figure.unit));
  std::vector<std::vector<std::string>> rows = {{"", "measured", "spread", has_peaks ? "in theory" : "", ""}};
  for (const Figure& figure : figures) {
    const bool has_peak = figure.peak > 0;
    rows.push_back({figure.row, fmt::format("{} {:<{}}", three_digits(figure.value.median), figure.unit, unit_width),
                    fmt::format("{:.1f}%", 100 * figure.value.spread), has_peak ? three_digits(figure.peak) : "",
                    has_peak ? fmt::format("{:.1f}%", 100 * figure.value.median / figure.peak) : ""});
  }
  write_figure_rows(rows, page);
}

void write_figure_grid(const Figures& figures, Page& page) {
  const std::vector<std::string> names = distinct(figures, &Figure::row);
  const std::vector<std::string> columns = distinct(figures, &Figure::column);
  std::vector<std::vector<std::string>> rows(names.size() + 1, std::vector<std::string>(columns.size() + 1));
  const auto place = [](const std::vector<std::string>& list, const std::string& item) {
    return 1 + std::find(list.begin(), list.end(), item) - list.begin();
  };
  for (const Figure& figure : figures) {
    const auto row = place(names, figure.row);
    const auto column = place(columns, figure.column);
    rows[0][column] = figure.column;
    rows[row][0] = figure.row;
    rows[row][column] = fmt::format("{}{} {}", figure.value.spread > kWideSpread ? "~" : "",
                                    three_digits(figure.value.median), figure.unit);
  }
  write_figure_rows(rows, page);
  if (const Figure& last = figures.back(); last.peak > 0) {
    page.add(fmt::format("  in theory: {} {}", three_digits(last.peak), last.unit), Style::kFaint).end_line();
  }
}

void write_conditions(const Figures& figures, Page& page) {
  std::set<double> clocks;
  std::set<std::string> reasons;
  for (const Figure& figure : figures) {
    if (figure.value.clock_mhz > 0) clocks.insert(figure.value.clock_mhz);
    if (!figure.value.throttling.empty()) reasons.insert(figure.value.throttling);
  }
  if (clocks.size() == 1) page.add(fmt::format(" at {:.0f} MHz", *clocks.begin()), Style::kFaint);
  if (clocks.size() > 1)
    page.add(fmt::format(" at {:.0f} to {:.0f} MHz", *clocks.begin(), *clocks.rbegin()), Style::kFaint);
  if (!reasons.empty()) page.add(", throttled by " + join({reasons.begin(), reasons.end()}, "; "), Style::kWarning);
}

}  // namespace

std::string bench_heading(const gpu::Gpu& gpu, const TerminalOptions& options) {
  Page page(options);
  page.add(gpu.name, Style::kBold);
  page.add(fmt::format(": compute capability {}.{}, {}", gpu.major, gpu.minor, count_of(gpu.sm_count, "SM")))
      .end_line();
  page.add_wrapped(
      fmt::format("Every figure is measured: the median of 5 to 15 samples after a warm-up, unless it is a first call. "
                  "The spread is "
                  "the distance between their quartiles, and ~ marks one over {}.",
                  percent_text(kWideSpread)));
  return page.take();
}

std::string bench_group(const gpu::GroupResult& group, const TerminalOptions& options) {
  Page page(options);
  for (const std::string& title : distinct(group.figures, &Figure::table)) {
    Figures figures;
    std::copy_if(group.figures.begin(), group.figures.end(), std::back_inserter(figures),
                 [&title](const Figure& figure) { return figure.table == title; });
    page.end_line();
    page.add(title, Style::kBold);
    write_conditions(figures, page);
    page.end_line();
    (figures.front().column.empty() ? write_figure_list : write_figure_grid)(figures, page);
  }
  if (!group.failure.empty()) {
    page.end_line();
    page.add_wrapped(fmt::format("The group {} stopped: {}.", group.name, group.failure), Style::kError);
  }
  return page.take();
}

std::string bench_ending(const gpu::BenchResult& result, const TerminalOptions& options) {
  bool has_clock = false;
  bool has_cycles = false;
  for (const gpu::GroupResult& group : result.groups) {
    for (const Figure& figure : group.figures) {
      has_clock |= figure.value.clock_mhz > 0;
      has_cycles |= figure.peak > 0 || figure.unit == "cycles";
    }
  }
  Page page(options);
  page.end_line();
  page.add_wrapped(fmt::format("{} in {:.0f} s.", count_of(result.groups.size(), "group"), result.seconds));
  if (has_cycles && !has_clock) {
    page.add_wrapped(
        fmt::format("NVML gave no clock, so peaks and cycles assume the driver's {:.0f} MHz.", result.gpu.clock_mhz));
  }
  return page.take();
}

}  // namespace warpwhy::report
