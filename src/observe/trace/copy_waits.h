// Which waits at mbarriers are for bulk copies from global memory, and for how many. The model numbers a block's
// copies in the order of their issue, and has each wait move its warp on by so many.
//
// In a phase that has no copies, warps which have waited for copies arrive to free a stage. A warp which waits for that
// phase and issues copies is their producer, and stays a fixed number of copies ahead of them.
#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "record/workload.h"
#include "sim/exec/warp.h"

namespace warpwhy::observe {

class CopyWaits {
 public:
  explicit CopyWaits(const sim::Program& program)
      : program_(program), sites_(program.has_bulk_copies ? program.sites.size() : 0) {}

  void on_block_start(const sim::Block& block);
  void on_copy(const sim::BulkCopy& copy);
  void on_arrival(const sim::Warp& warp, const sim::Block& holder, uint32_t mbarrier, uint32_t site);
  void on_phase_end(const sim::Block& block, uint32_t mbarrier);
  void on_passed(const sim::Warp& warp, uint32_t mbarrier, uint32_t site);

  void add(const CopyWaits& other);
  /// See record::SiteTrace::bulk_copies.
  uint64_t copies_of(uint32_t site) const { return sites_.empty() ? 0 : sites_[site].copies; }
  record::PipelineRole role_of(uint32_t site) const;

 private:
  struct SiteCounts {
    uint64_t copies = 0;
    uint64_t freed_stages = 0, waits_for_stages = 0;
    int64_t copies_ahead = 0;  ///< Summed over those waits.
  };
  struct Mbarrier {
    uint64_t issued = 0, ended = 0;  ///< The numbers of its last copy, and of the last one in a phase that has ended.
    /// The fewest copies that an arriving warp had waited for, in this phase and the last; 0 if none had any.
    uint64_t freeing = 0, freed = 0;
    uint32_t freeing_site = 0;
  };
  struct WarpCopies {
    uint64_t issued = 0, awaited = 0;  ///< The numbers of the last ones.
  };
  struct BlockCopies {
    uint64_t issued = 0;
    std::map<uint32_t, Mbarrier> mbarriers;
    std::vector<WarpCopies> warps;
  };

  const sim::Program& program_;
  std::vector<SiteCounts> sites_;
  std::unordered_map<const sim::Block*, BlockCopies> blocks_;
};

}  // namespace warpwhy::observe
