// How much else a launch touches between two uses of a granule, and so whether L2 still has it.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "gpu/timing.h"
#include "record/trace.h"

namespace warpwhy::model {

/// The chance that a line has left L2 after so many other bytes were touched. Replacement is not strictly by age, so
/// misses begin below the usable size, and are certain only as far above it.
double l2_miss_chance(double bytes_since, const gpu::Timing& timing);

/// The touches of a launch's granules along one clock.
class Timeline {
 public:
  /// For each granule, a bit for each epoch in which it is touched, and the room that it takes.
  Timeline(std::vector<uint64_t> epochs, const std::vector<double>& bytes);

  uint64_t epochs_of(size_t granule) const { return epochs_[granule]; }
  /// The distinct bytes that are touched after the epoch `from`, and up to `to`.
  double between(int from, int to) const { return spans_[from + 1][to + 1]; }

 private:
  std::vector<uint64_t> epochs_;
  std::vector<std::array<double, record::kEpochs + 1>> spans_{record::kEpochs + 1};
};

/// Returns the granule that shares a line with the one at `at`, or null if the launch never touches it.
const record::Granule* other_half(const std::vector<record::Granule>& granules, size_t at);

/// A granule is used again by a later wave of blocks, or later within one wave.
class Reuse {
 public:
  /// `bytes` is the room that each granule takes in L2, and `other_bytes` what else the launch keeps there.
  Reuse(const record::LaunchTrace& launch, const std::vector<double>& bytes, double other_bytes,
        const gpu::Timing& timing);

  /// The one that best tells the launch's start from its end.
  const Timeline& timeline() const { return has_many_waves_ ? across_waves_ : within_wave_; }
  /// The least number of times that the granule is touched.
  int touches(size_t granule) const;
  /// How many of its touches after the first go to DRAM.
  double later_misses(size_t granule) const;

 private:
  double misses_along(const Timeline& timeline, size_t granule) const;

  const gpu::Timing& timing_;
  double other_bytes_;
  bool has_many_waves_;
  Timeline across_waves_, within_wave_;
};

}  // namespace warpwhy::model
