#pragma once

#include <vector>

#include "profile/profile.h"

namespace warpwhy::trace {

/// The times of a profile's launches in further runs of its program.
class RepeatedTimes {
 public:
  explicit RepeatedTimes(profile::Profile& first) : first_(first) {}

  /// A run that made other launches than the first is left out.
  void add(const profile::Profile& again);
  /// Gives each launch its median and its spread, and adds a remark that says so.
  void apply();

 private:
  profile::Profile& first_;
  std::vector<std::vector<uint64_t>> runs_;
  int left_out_ = 0;
};

}  // namespace warpwhy::trace
