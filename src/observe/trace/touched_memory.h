// This records which memory a launch touches, and when, for a sample of the addresses.
//
// Reuse in L2 is between blocks, which a sample of blocks cannot see. So all blocks are watched, but only at one line
// in 16, or fewer as the footprint grows. What is kept of a line is sets of bits, which come out the same in any order.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "record/trace.h"
#include "sim/isa.h"
#include "sim/observer.h"

namespace warpwhy::observe {

class TouchedMemory {
 public:
  explicit TouchedMemory(const record::LaunchShape& shape);

  void add(uint32_t site, sim::AccessKind kind, const sim::Pattern& pattern, std::span<const sim::Visit> visits);
  /// Neither may have visits after this.
  void add(TouchedMemory& other);

  /// Returns them by rising address.
  std::vector<record::Granule> take_granules(uint64_t longest_warp_instructions);
  /// Each sampled granule stands for this many.
  double scale() const { return static_cast<double>(uint64_t{1} << level_); }

 private:
  /// Multiples of the golden ratio spread evenly, so that any run or stride of lines has its share in the sample.
  static constexpr uint32_t kGoldenRatio = 0x9e37'79b1;
  bool is_sampled(uint64_t line) const { return (static_cast<uint32_t>(line) * kGoldenRatio) >> (32 - level_) == 0; }
  /// For a range of at most a line's length.
  bool is_any_sampled(uint64_t first, uint64_t bytes) const;
#ifdef WARPWHY_AVX2
  [[WARPWHY_AVX512]] uint32_t sampled_visits(const sim::Pattern& pattern, const sim::Visit* visits) const;
  [[WARPWHY_AVX512]] uint32_t sampled_offsets(const sim::Pattern& pattern, uint32_t line, int32_t phase) const;
#endif
  template <class Isa>
  uint32_t sampled_lanes(Isa isa, const sim::Pattern& pattern, uint64_t base) const;
  void add_lanes(uint32_t site, sim::AccessKind kind, const sim::Pattern& pattern, const sim::Visit& visit,
                 uint32_t lanes);
  size_t first_place_of(uint64_t index) const;
  uint16_t& place_of(uint64_t index);
  void sort();
  void merge_pending();
  void merge(const record::Granule& granule);
  void halve_time();
  void drop_unsampled();
  void rebuild(size_t places);

  uint64_t blocks_;
  bool has_many_waves_;
  int level_ = 0;
  int time_shift_ = 4;
  std::vector<record::Granule> granules_, pending_;
  std::vector<uint16_t> table_;  ///< A hash table of positions in `granules_`. Once those are sorted it is empty.
};

}  // namespace warpwhy::observe
