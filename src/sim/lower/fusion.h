// Where ptxas makes one FMA, rounded once, of a `mul` and an `add` or `sub` that name no rounding.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "ptx/syntax.h"

namespace warpwhy::sim {

struct FusedSum {
  int product = 0;       ///< The `mul`.
  int operand = 0;       ///< Of the sum, the one that holds the product: 1 or 2.
  bool negated = false;  ///< By a `neg` on the way.
};

/// By index into Body::instructions.
struct Fusions {
  std::set<int> products;
  std::map<int, FusedSum> sums;
};

/// `mentions` counts how often the body names each register.
Fusions find_fusions(const ptx::Body& body, const std::vector<int>& mentions);

}  // namespace warpwhy::sim
