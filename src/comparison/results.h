// Whether two sides gave the host the same results.
#pragma once

#include <cstdint>
#include <string>

#include "comparison/side.h"

namespace warpwhy::comparison {

/// From the closest agreement to none.
enum class Agreement : uint8_t {
  kSame,
  kSameTotal,  ///< Integers in another number of pieces, such as a count for each block, that add up to the same.
  kRounding,   ///< Floating-point numbers that differ no more than another order of additions makes them.
  kDifferent,
  kUnknown,  ///< One of the two has no recorded results.
};

/// As a share of the numbers' size. Adding a million floats in another order moves their sum by about 1e-5.
inline constexpr double kFloatTolerance = 1e-4, kDoubleTolerance = 1e-11;

struct ResultComparison {
  Agreement agreement = Agreement::kUnknown;
  std::string detail;          ///< Completes "The results are the same: " and the like.
  profile::SourceLine source;  ///< The host's line that got the result which agrees least.

  bool is_same() const { return agreement <= Agreement::kSameTotal; }
};

/// As JSON and CSV spell it.
std::string_view agreement_name(Agreement agreement);

ResultComparison compare_results(const Side& first, const Side& second);

}  // namespace warpwhy::comparison
