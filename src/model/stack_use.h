// A thread often works on only a part of its stack, and the caches need room for no more than that.
#pragma once

#include <functional>
#include <map>

#include "record/trace.h"

namespace warpwhy::model {

/// Returns the bytes of local memory that a thread uses, for its arrays and for spilled registers.
double used_stack_bytes(const record::Trace& trace);

/// For a site of local memory: the bytes of its stack that a thread touches between two uses of a word.
struct ReuseDistances {
  std::map<double, double> shares;  ///< Of the site's requests, by distance.

  double mean_of(const std::function<double(double bytes)>& chance) const;
};

/// A word's first use follows the last by the thread that had the stack before, which is `used_bytes` ago.
std::vector<ReuseDistances> stack_reuse(const record::Trace& trace, double used_bytes);

}  // namespace warpwhy::model
