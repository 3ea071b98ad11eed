#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/caches/hot_spots.h"
#include "analysis/caches/sample.h"
#include "analysis/caches/touched_memory.h"
#include "analysis/kernel_code.h"

namespace warpwhy::analysis {

/// Gathers on one host thread what the timing model needs beyond the counters.
class TimingObserver {
 public:
  TimingObserver(const PreparedKernel& kernel, const gpu::Timing& timing, const Sample::Shape& shape, Sample& sample);

  bool is_sampled(const sim::Block& block) { return sample_.find(block.index) != nullptr; }
  void on_block_end(const sim::Block& block);
  void on_segment(const sim::Warp& warp, uint32_t segment);
  void on_access(const sim::Warp& warp, uint32_t site, sim::Space space, const Request& request);
  void on_visits(uint32_t site, const sim::Pattern& pattern, std::span<const sim::Visit> visits);

  void add(TimingObserver& other);

  const Sample& sample() const { return sample_; }
  const TouchedMemory& footprint() const { return footprint_; }
  const HotSpots& hot_spots() const { return hot_spots_; }
  uint64_t longest_warp_instructions() const { return longest_warp_instructions_; }
  uint64_t longest_warp_block() const { return longest_warp_block_; }

 private:
  void note_warp(uint64_t instructions, uint64_t block);

  const PreparedKernel& kernel_;
  Sample& sample_;
  TouchedMemory footprint_;
  HotSpots hot_spots_;
  uint64_t longest_warp_instructions_ = 0, longest_warp_block_ = 0;
};

/// By site.
std::vector<Turns> find_turns(const sim::Program& program, const MachineCode& code, const gpu::Timing& timing);

}  // namespace warpwhy::analysis
