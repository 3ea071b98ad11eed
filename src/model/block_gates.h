// What a block's warps wait for from one another, apart from the whole block's barrier: bulk copies, free stages, and
// barriers for some of them.
//
// Copies are counted in the order of their issue. The model's warps run predicated code too, so one execution may stand
// for a part of a copy.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "record/prediction.h"
#include "record/workload.h"

namespace warpwhy::model {

class BlockGates {
 public:
  struct Opening {
    uint32_t warp = 0;
    double time = 0;
    record::Stall cause = record::Stall::kGlobalMemory;
  };

  void add_load(uint32_t warp, double copies, double done_at);
  /// These two return whether the warp now waits. `copies` is one execution's share of the site's.
  bool use_mbarrier(uint32_t warp, const record::PipelineRole& role, double copies, double time);
  bool arrive(uint32_t warp, const record::MachineOp& barrier, double time);

  uint32_t waiting() const { return static_cast<uint32_t>(gates_.size()); }
  /// One warp that may go on. Loops are shortened, so if the block `is_stuck`, one goes on with what there is.
  std::optional<Opening> open_one(bool is_stuck);

 private:
  /// In the order in which they give way.
  enum class Kind : uint8_t { kStage, kBarrier, kLoads };
  struct Gate {
    Kind kind;
    uint32_t warp;
    double count;
    uint32_t barrier_warps = 0;
  };
  /// Times at which a rising count was reached.
  class Progress {
   public:
    void add(double count, double time);
    double count() const { return entries_.empty() ? 0 : entries_.back().count; }
    bool has_reached(double wanted) const;
    /// That of the last entry, if it has not.
    double time_of(double wanted) const;

   private:
    struct Entry {
      double count = 0, time = 0;
    };
    std::vector<Entry> entries_;
  };
  struct WarpCopies {
    double issued = 0, awaited = 0;
  };

  /// Those that must reach the gate's count.
  std::vector<const Progress*> sources_of(const Gate& gate);

  Progress loads_;
  std::map<uint32_t, WarpCopies> warps_;
  std::map<uint32_t, Progress> freed_;     ///< By the warp that frees stages.
  std::map<uint32_t, Progress> arrivals_;  ///< By the barrier's warps. Its name may be in a register.
  std::vector<Gate> gates_;
};

}  // namespace warpwhy::model
