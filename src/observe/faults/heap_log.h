#pragma once

#include <optional>
#include <unordered_map>

#include "observe/first_thread.h"
#include "sim/device_memory.h"

namespace warpwhy::observe {

/// Here a warp has mostly freed its memory before the next one starts. This adds up what the warps would hold if all
/// that a card runs together were at their peaks at once, as far as their barriers allow.
class HeapLog final : public sim::Observer {
 public:
  HeapLog(const KernelCode& kernel, const sim::LaunchConfig& config)
      : Observer({sim::Topic::kBarriers}), kernel_(kernel), config_(config) {}

  void on_malloc(const sim::Step& step, int lane, uint64_t address, uint64_t bytes) override;
  void on_free(const sim::Warp& warp, uint64_t address, uint64_t bytes) override;
  void on_barrier_opening(const sim::Block& block, uint32_t barrier) override;
  void on_block_end(const sim::Block& block) override;

  /// After the launch, which runs on one host thread.
  std::optional<record::HeapOverflow> overflow(const sim::DeviceMemory& memory, uint64_t bytes_at_start) const;

 private:
  /// Since the block's last barrier.
  struct WarpUse {
    int64_t change = 0, peak = 0;
    sim::Mask lanes = 0;
  };
  struct Demand {
    uint64_t bytes = 0, threads = 0;
  };
  struct BlockUse {
    void end_interval();

    std::map<uint32_t, WarpUse> warps;
    std::unordered_map<uint64_t, int64_t> own;  ///< The bytes at each address that it took and has not freed.
    int64_t held = 0;                           ///< At its last barrier.
    Demand peak;
  };

  const KernelCode& kernel_;
  const sim::LaunchConfig& config_;
  std::unordered_map<uint64_t, BlockUse> blocks_;
  std::map<uint64_t, Demand> waves_;  ///< What the blocks of each take and give back.
  std::map<uint32_t, uint64_t> line_bytes_;
  FirstByKey<uint32_t, record::ThreadAt> callers_;  ///< It has the same keys.
  bool was_refused_ = false;
};

}  // namespace warpwhy::observe
