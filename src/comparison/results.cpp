#include "comparison/results.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>

#include "profile/summary.h"
#include "support/wording.h"

namespace warpwhy::comparison {
namespace {

using profile::NumberSketch;
using profile::Result;
using Results = std::vector<const Result*>;

Results results_of(const Side& side) {
  Results results;
  for (const Result& result : side.profile.results) {
    if (side.kernel.empty() || result.kernel == side.kernel) results.push_back(&result);
  }
  return results;
}

/// A loop that runs until the device says so copies a flag back any number of times; what counts is where it ends.
Results last_of_each_site(const Results& results) {
  std::map<int, const Result*> last;
  for (const Result* result : results) last[result->host_site] = result;
  Results kept;
  std::copy_if(results.begin(), results.end(), std::back_inserter(kept),
               [&](const Result* result) { return last[result->host_site] == result; });
  return kept;
}

std::vector<std::string> sorted_digests(const Results& results) {
  std::vector<std::string> digests;
  for (const Result* result : results) digests.push_back(result->digest);
  std::sort(digests.begin(), digests.end());
  return digests;
}

/// One way to read the bytes.
struct Reading {
  const char* name;
  NumberSketch Result::*sketch;
  double tolerance;
};

/// Only widths in which the kernels calculated: large integers that are close also read as floats that are close.
std::vector<Reading> plausible_readings(const Side& first, const Side& second) {
  bool floats = false, doubles = false;
  for (const Side* side : {&first, &second}) {
    for (const profile::Execution& execution : side->profile.executions) {
      const bool atomics = !execution.float_atomics.empty();
      floats = floats || atomics || execution.totals.fp32_operations + execution.totals.fp16_operations > 0;
      doubles = doubles || atomics || execution.totals.fp64_operations > 0;
    }
  }
  std::vector<Reading> readings;
  if (floats) readings.push_back({"floats", &Result::as_float, kFloatTolerance});
  if (doubles) readings.push_back({"doubles", &Result::as_double, kDoubleTolerance});
  return readings;
}

double whole_length(const NumberSketch& sketch) {
  return std::sqrt(std::inner_product(sketch.lengths.begin(), sketch.lengths.end(), sketch.lengths.begin(), 0.0));
}

double relative_to(double difference, double scale) { return difference == 0 ? 0 : std::fabs(difference) / scale; }

/// The largest relative difference of any part; none if they cannot both be numbers of this width.
std::optional<double> distance(const NumberSketch& first, const NumberSketch& second) {
  const auto is_whole = [](const NumberSketch& sketch) {
    return !sketch.sums.empty() && sketch.sums.size() == sketch.lengths.size();
  };
  if (!is_whole(first) || !is_whole(second) || first.others != second.others) return std::nullopt;
  if (first.sums.size() != second.sums.size()) {
    return relative_to(
        std::reduce(first.sums.begin(), first.sums.end()) - std::reduce(second.sums.begin(), second.sums.end()),
        std::max(whole_length(first), whole_length(second)));
  }
  // A number that is small because its terms cancelled has the rounding errors of a typical one.
  std::vector<double> lengths = first.lengths;
  std::sort(lengths.begin(), lengths.end());
  const double typical = lengths[(lengths.size() - 1) / 2];
  double largest = 0;
  for (size_t part = 0; part < first.sums.size(); ++part) {
    const double scale = std::max({first.lengths[part], second.lengths[part], typical});
    largest = std::max(largest, relative_to(first.sums[part] - second.sums[part], scale));
  }
  return largest;
}

std::optional<double> distance_of_totals(const NumberSketch& first, const NumberSketch& second) {
  if (first.sums.empty() || second.sums.empty() || !first.others.empty() || !second.others.empty()) return std::nullopt;
  return relative_to(first.total - second.total,
                     std::max({std::fabs(first.total), whole_length(first), whole_length(second)}));
}

ResultComparison compare_unequal_sizes(const Result& first, const Result& second,
                                       const std::vector<Reading>& readings) {
  const std::string sizes = fmt::format("{} and {}", size_text(first.bytes), size_text(second.bytes));
  if (first.integer_total == second.integer_total && first.integer_total != 0) {
    return {Agreement::kSameTotal, fmt::format("{} came back, with the same sum as integers", sizes)};
  }
  for (const Reading& reading : readings) {
    const std::optional<double> apart = distance_of_totals(first.*reading.sketch, second.*reading.sketch);
    if (!apart || *apart > reading.tolerance || (first.*reading.sketch).total == 0) continue;
    return {Agreement::kRounding,
            fmt::format("{} came back, whose sums as {} differ by {:.0e} of their size", sizes, reading.name, *apart)};
  }
  return {Agreement::kDifferent, fmt::format("{} came back", sizes)};
}

ResultComparison compare_pair(const Result& first, const Result& second, const std::vector<Reading>& readings) {
  if (first.bytes != second.bytes) return compare_unequal_sizes(first, second, readings);
  if (first.digest == second.digest) return {Agreement::kSame};
  std::string measure;
  for (const Reading& reading : readings) {
    const std::optional<double> apart = distance(first.*reading.sketch, second.*reading.sketch);
    if (!apart) continue;
    const std::string text = fmt::format("as {} by about {:.0e} of their size", reading.name, *apart);
    if (*apart <= reading.tolerance) {
      return {Agreement::kRounding, fmt::format("the {} that came back differ {}", size_text(first.bytes), text)};
    }
    if (readings.size() == 1) measure = ", " + text;
  }
  return {Agreement::kDifferent, fmt::format("the {} that came back differ{}", size_text(first.bytes), measure)};
}

ResultComparison compare_in_order(const Side& side, const Results& first, const Results& second,
                                  const std::vector<Reading>& readings) {
  ResultComparison worst{Agreement::kSame};
  uint64_t bytes = 0, worst_bytes = 0;
  for (size_t position = 0; position < first.size(); ++position) {
    const Result& result = *first[position];
    ResultComparison pair = compare_pair(result, *second[position], readings);
    bytes += result.bytes;
    if (std::pair(pair.agreement, result.bytes) <= std::pair(worst.agreement, worst_bytes)) continue;
    worst = std::move(pair);
    worst_bytes = result.bytes;
    // The outermost line tells the calls of a helper function apart.
    if (result.host_site >= 0 && !side.profile.host_sites[result.host_site].lines.empty()) {
      worst.source = side.profile.host_sites[result.host_site].lines.back();
    }
  }
  if (worst.agreement == Agreement::kSame) {
    return {Agreement::kSame,
            fmt::format("the {} that came back to the host are equal, bit for bit", size_text(bytes))};
  }
  if (!worst.source.file.empty()) worst.detail = fmt::format("at {}, {}", short_place(worst.source), worst.detail);
  return worst;
}

std::string why_none(const Side& side) {
  if (side.profile.backend != "sim") return fmt::format("{} ran on a real GPU, where none are recorded", side.label);
  return fmt::format("{} has no record of anything that came back to the host", side.label);
}

}  // namespace

std::string_view agreement_name(Agreement agreement) {
  constexpr std::array kNames = {"same", "same_total", "rounding", "different", "unknown"};
  return kNames.at(static_cast<size_t>(agreement));
}

ResultComparison compare_results(const Side& first_side, const Side& second_side) {
  Results first = results_of(first_side), second = results_of(second_side);
  if (first.empty() || second.empty()) return {Agreement::kUnknown, why_none(first.empty() ? first_side : second_side)};
  // Several threads of the host may ask for the same results in any order.
  if (sorted_digests(first) == sorted_digests(second)) second = first;

  const std::vector<Reading> readings = plausible_readings(first_side, second_side);
  if (first.size() == second.size()) return compare_in_order(first_side, first, second, readings);

  const std::string counts = fmt::format("the host got {} from {} and {} from {}", count_of(first.size(), "result"),
                                         first_side.label, with_commas(second.size()), second_side.label);
  first = last_of_each_site(first);
  second = last_of_each_site(second);
  if (first.size() != second.size()) return {Agreement::kDifferent, counts};
  ResultComparison last = compare_in_order(first_side, first, second, readings);
  last.detail = fmt::format("{}; {}, so the last at each line were compared", last.detail, counts);
  return last;
}

}  // namespace warpwhy::comparison
