// What every report says of the figures of `bench`.
#pragma once

#include <string>
#include <vector>

#include "gpu/measurements.h"

namespace warpwhy::report {

/// The figures under one title; never none.
struct BenchTable {
  std::string title;
  std::vector<gpu::Figure> figures;
  std::vector<std::string> row_names, column_names;
  /// The headings, then a row for each name. The first column is text, and the others are figures.
  std::vector<std::vector<std::string>> cells;
  std::string peak;        ///< Of a grid, which has no column for it: "in theory: 66,908 GFLOP/s".
  std::string clocks;      ///< "at 1980 MHz".
  std::string throttling;  ///< "throttled by the power cap".

  bool is_grid() const { return !figures.front().column.empty(); }
};

std::vector<BenchTable> bench_tables(const gpu::GroupResult& group);

/// "compute capability 9.0, 132 SMs".
std::string card_text(const gpu::Gpu& gpu);
std::string bench_method_text();
std::string group_failure_text(const gpu::GroupResult& group);
/// How long it took, and what had to be assumed.
std::vector<std::string> bench_closing_words(const gpu::BenchResult& result);

}  // namespace warpwhy::report
