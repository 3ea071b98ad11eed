#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "observe/trace/copy_waits.h"
#include "observe/trace/hot_spots.h"
#include "observe/trace/matched_values.h"
#include "observe/trace/neighbours.h"
#include "observe/trace/prepared_kernel.h"
#include "observe/trace/remote_uses.h"
#include "observe/trace/sample.h"
#include "observe/trace/shared_hot_spots.h"
#include "observe/trace/slow_paths.h"
#include "observe/trace/texel_uses.h"
#include "observe/trace/touched_memory.h"
#include "sim/launch.h"

namespace warpwhy::observe {

/// Gathers one host thread's part of the launch's trace.
class TraceObserver final : public sim::Observer {
 public:
  TraceObserver(const PreparedKernel& kernel, const record::LaunchShape& shape, const gpu::Timing& timing,
                Sample& sample);

  bool on_block_start(const sim::Block& block) override;
  void on_block_end(const sim::Block& block) override;
  bool on_segment(const sim::Warp& warp, uint32_t segment, sim::Mask lanes) override;
  void on_op_done(const sim::Step& step, const sim::Operands& operands) override;
  void on_collective(const sim::Step& step) override;
  void on_bulk_copy(const sim::BulkCopy& copy) override { copy_waits_.on_copy(copy); }
  void on_mbarrier_arrival(const sim::Warp& warp, sim::Mask /*lanes*/, const sim::Block& holder, uint32_t address,
                           uint32_t site) override {
    copy_waits_.on_arrival(warp, holder, address, site);
  }
  void on_mbarrier_phase_end(const sim::Block& block, uint32_t address) override {
    copy_waits_.on_phase_end(block, address);
  }
  void on_mbarrier_passed(const sim::Warp& warp, sim::Mask /*lanes*/, const sim::Block& /*holder*/, uint32_t address,
                          uint32_t site) override {
    copy_waits_.on_passed(warp, address, site);
  }
  void on_request(const sim::Access& access) override;
  void on_visits(uint32_t site, const sim::Pattern& pattern, std::span<const sim::Visit> visits) override;

  /// This leaves out the footprint, which can then be added up while the sample is replayed.
  void add(TraceObserver& other);
  /// Call this once, after adding the other threads' observers. The caller fills in what L2 held.
  record::Trace take_trace(const sim::ExecutionCounts& counts, const AccessTallies& accesses);
  TouchedMemory& footprint() { return footprint_; }
  /// Completes the trace, once the other threads' footprints have been added too.
  void take_footprint(record::LaunchTrace& launch);

 private:
  void note_warp(uint64_t instructions, uint64_t block);

  const PreparedKernel& kernel_;
  const record::LaunchShape& shape_;
  Sample& sample_;
  TouchedMemory footprint_;
  HotSpots hot_spots_;
  SharedHotSpots shared_hot_spots_;
  CopyWaits copy_waits_;
  RemoteUses remote_uses_;
  Neighbours neighbours_;
  SlowPaths slow_paths_;
  MatchedValues matches_;
  TexelUses texels_;
  uint64_t longest_warp_instructions_ = 0, longest_warp_block_ = 0;
  std::vector<uint64_t> block_lengths_;
};

}  // namespace warpwhy::observe
