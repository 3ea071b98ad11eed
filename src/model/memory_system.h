// One SM's requests queue for its own memory pipeline, and for its share of L2 and DRAM.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "model/costs.h"

namespace warpwhy::model {

class MemorySystem {
 public:
  /// With `is_alone`, requests have their latency and never wait for other SMs' traffic.
  MemorySystem(const record::Workload& workload, const std::vector<SiteCost>& costs, const gpu::Gpu& gpu,
               bool is_alone);

  /// Returns the first cycle at which the queues have room for a request of the op. It stays up to date.
  const double& accepts_at(const record::MachineOp& op) const {
    return op.site >= 0 && requests_[op.site].leaves_sm ? accepts_global_at_ : accepts_any_at_;
  }
  double accepts_any_at() const { return accepts_any_at_; }
  /// These two return the cycle at which the result is there. The warp and the number of its earlier requests at the
  /// site decide whether this one hits.
  double access(int site, uint32_t warp, uint32_t turn, double now);
  double pass_through(double cycles, double latency, double now);
  /// Returns when the unit that serves loads of constants begins this. It also counts arrivals at barriers,
  /// matches, and sorts out the ways of branches.
  double pass_through_constant_unit(double cycles, double now);
  /// A bulk copy has a queue of its own in the SM, and so holds up no warp.
  double copy_in_bulk(int site, uint32_t warp, uint32_t turn, double now);
  /// One execution's share of record::SiteTraffic::bulk_copies.
  double bulk_copies(int site) const { return requests_[site].bulk_copies; }
  /// Returns the first cycle at which L1 and shared memory could begin another request.
  double pipeline_free_at() const { return pipeline_free_; }
  /// Returns the passes in which one load of the site brings its values back.
  double data_passes(int site) const { return requests_[site].data_passes; }
  /// Returns how long one request of the site occupies the slowest queue that it passes.
  double queue_cycles(int site) const;
  /// Returns the cycle at which the last queue is empty.
  double drained_at() const;

 private:
  /// What one execution of one of a site's instructions costs, in this SM's cycles.
  struct RequestCost {
    double pipeline = 0, texture = 0, constant = 0, link = 0, write_link = 0, retry = 0, l2 = 0, atomic = 0, dram = 0;
    double collision = 0;
    double near_latency = 0, far_latency = 0;
    double executed_share = 1;  ///< The share of executions in which a predicate leaves it any lanes.
    double waits_for_l2 = 0, waits_for_dram = 0;
    double lines = 1, dram_width = 1;
    bool leaves_sm = false;
    size_t hot_spot = 0;
    const record::SiteTraffic* traffic = nullptr;
    std::array<double, 4> reach_starts{};  ///< The quantile at which each record::Reach begins, and 1.
    double bulk_copies = 0, data_passes = 0;
  };

  static double quantile_of(const RequestCost& request, uint32_t warp, uint32_t turn, double chance);
  double wait_quantile(int site, uint32_t warp, uint32_t turn) const;
  double join_miss(uint64_t key, double arrival);
  void update_room();
  double dram_latency(const RequestCost& request, double quantile, double now);

  const gpu::Timing& timing_;
  double queueing_, spread_;
  uint32_t warps_per_block_;
  std::vector<RequestCost> requests_;
  std::vector<double> atomic_free_;                       ///< Each hot spot has its own queue.
  std::map<std::pair<int, uint32_t>, double> word_free_;  ///< For each site and block, its busiest shared word.
  std::unordered_map<uint64_t, double> arrivals_;         ///< Of the misses that warps share.
  double pipeline_free_ = 0, texture_free_ = 0, constant_free_ = 0, link_free_ = 0, write_link_free_ = 0, l2_free_ = 0,
         dram_free_ = 0;
  double accepts_any_at_ = 0, accepts_global_at_ = 0;
  double recent_dram_work_ = 0, recent_collisions_ = 0, recent_at_ = 0;
};

}  // namespace warpwhy::model
