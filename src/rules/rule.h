// What a rule is given, and where it puts what it finds. A rule is a file here, a line in the table of rules.cpp, and
// a page in docs/rules.
#pragma once

#include <fmt/core.h>

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "record/draft.h"
#include "record/source_files.h"
#include "record/summary.h"
#include "rules/rules.h"

namespace warpwhy::rules {

using record::Draft;
using record::Finding;
using record::Phrase;
using record::Severity;

/// Launches that did exactly the same, so that a loop of ten thousand is examined once.
struct Case {
  const record::Profile& profile;
  record::LaunchGroup positions;
  const record::Launch& launch;
  const record::Kernel& kernel;
  const record::Execution& execution;  ///< Empty where the launches were not counted.
  const FitsInRegisters& fits_in_registers;
};

struct Run {
  const record::Profile& profile;
  const FitsInRegisters& fits_in_registers;
  std::vector<Case> cases;
};

/// One launch alone.
Case case_of(const Run& run, int position);

inline void add_launches(std::vector<int>& launches, const Case& where) {
  launches.insert(launches.end(), where.positions.begin(), where.positions.end());
}

/// Points at the host's line as well, if that is known.
inline void label_host(Draft& finding, const record::Profile& profile, int host_site, const Phrase& text) {
  const record::SourceLine line = record::host_line(profile, host_site);
  if (!line.file.empty()) finding.related.push_back({line, text});
}

/// Ranks the findings, and merges the errors of one rule and line. The words are those of the first launch.
class Findings {
 public:
  void begin_rule(std::string_view id) { rule_ = id; }

  /// A bug in a kernel.
  void add_error(const Case& where, Draft draft);
  /// Of two findings that are equally severe, the one with more weight comes first.
  void add(const Draft& draft, double weight = 0);

  std::vector<Finding> take_ranked();

 private:
  struct Entry {
    Finding finding;
    double weight = 0;
    size_t worded_for = 0;  ///< The number of its launches that have exactly the figures that it quotes.
  };

  std::string rule_;
  std::vector<Entry> entries_;
  /// Of errors, by rule, file and line; by kernel where there is no line.
  std::map<std::tuple<std::string, std::string, int>, size_t> positions_;
};

/// Groups the accesses, branches or faults that `wanted` accepts by their line.
template <class T, class Predicate>
std::vector<std::vector<const T*>> by_line(const std::vector<T>& items, Predicate wanted) {
  std::map<record::SourceLine, std::vector<const T*>> lines;
  for (const T& item : items) {
    if (wanted(item)) lines[whole_line(item.source)].push_back(&item);
  }
  std::vector<std::vector<const T*>> groups;
  groups.reserve(lines.size());
  for (auto& line : lines) groups.push_back(std::move(line.second));
  return groups;
}

using Check = void(const Run& run, Findings& findings);
Check check_debug_build, check_fusable_kernels, check_optimised_away, check_misaligned_access, check_out_of_bounds,
    check_unchecked_error, check_use_after_free;
Check check_barrier_divergence, check_data_race, check_early_accumulator, check_read_before_sync, check_stream_race;
Check check_heap_overflow, check_index_overflow, check_kernel_trap, check_stack_overflow, check_uninitialised_read,
    check_unwritten_output, check_warp_mask;

}  // namespace warpwhy::rules
