#include <algorithm>

#include "report/bench_words.h"
#include "report/gpu_pages.h"
#include "report/page.h"

namespace warpwhy::report {
namespace {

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

}  // namespace

std::string bench_heading(const gpu::Gpu& gpu, const TerminalOptions& options) {
  Page page(options);
  page.add(gpu.name, Style::kBold).add(": " + card_text(gpu)).end_line();
  page.add_wrapped(bench_method_text());
  return page.take();
}

std::string bench_group(const gpu::GroupResult& group, const TerminalOptions& options) {
  Page page(options);
  for (const BenchTable& table : bench_tables(group)) {
    page.end_line();
    page.add(table.title, Style::kBold);
    if (!table.clocks.empty()) page.add(" " + table.clocks, Style::kFaint);
    if (!table.throttling.empty()) page.add(", " + table.throttling, Style::kWarning);
    page.end_line();
    write_figure_rows(table.cells, page);
    if (!table.peak.empty()) page.add("  " + table.peak, Style::kFaint).end_line();
  }
  if (!group.failure.empty()) {
    page.end_line();
    page.add_wrapped(group_failure_text(group), Style::kError);
  }
  return page.take();
}

std::string bench_ending(const gpu::BenchResult& result, const TerminalOptions& options) {
  Page page(options);
  page.end_line();
  for (const std::string& sentence : bench_closing_words(result)) page.add_wrapped(sentence);
  return page.take();
}

}  // namespace warpwhy::report
