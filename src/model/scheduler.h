// One of an SM's warp schedulers, and the warps that it chooses from. sm_model.cpp steps them.
#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "gpu/timing.h"
#include "record/prediction.h"
#include "record/workload.h"

namespace warpwhy::model {

inline constexpr double kNever = std::numeric_limits<double>::infinity();
inline constexpr size_t kUnits = static_cast<size_t>(record::Unit::kBulkCopy) + 1;
inline constexpr size_t kScoreboards = 6;

/// Something that a warp waits for.
struct Wait {
  double until = 0;
  record::Stall cause = record::Stall::kDependency;
  uint32_t line = 0;
};

struct ModelWarp {
  double starts_at() const { return std::max(ready_at, *unit_free_at); }

  double ready_at = kNever;
  const double* unit_free_at = &kNever;                      ///< Of the unit or queue that its next op needs.
  double never_if_queued = 0, never_unless_queued = kNever;  ///< A warp is queued if that is a queue.
  const record::MachineOp* op = nullptr;
  const record::MachineOp* node_end = nullptr;
  std::vector<uint32_t> path;
  size_t next_node = 0;
  uint32_t resident = 0, scheduler = 0;
  double started_at = 0, accounted_to = 0;
  double stands_for = 1;  ///< The executions of its current node that each simulated one stands for.
  Wait own_stall, longest_wait;
  std::array<Wait, kScoreboards> scoreboards{};
  double loaded_at = 0;  ///< When its last load from L1 or beyond returns.
  double copies_done_at = 0;
  std::vector<double> copy_groups;
  double products_done_at = 0;
  std::vector<double> product_groups;  ///< When each of the pending ones ends.
  bool is_at_barrier = false, multiplies = false;
  uint32_t number = 0;                  ///< No other simulated warp has it.
  std::vector<uint32_t> requests_made;  ///< At each site.
};

struct Scheduler {
  /// The warp that issues now. If there is none, `next_issue` becomes the first time that there could be one.
  ModelWarp* choose(double now) {
    if (!turns_to_another && last->starts_at() <= now) return last;
    double for_units = kNever, for_queues = kNever, earliest = kNever;
    for (ModelWarp* warp : warps) {
      const double start = warp->starts_at();
      if (start <= now) return warp;
      earliest = std::min(earliest, start);
      // Adding an infinity leaves a warp out without a branch.
      for_units = std::min(for_units, start + warp->never_if_queued);
      for_queues = std::min(for_queues, warp->ready_at + warp->never_unless_queued);
    }
    next_issue = earliest;
    stalled = {for_units, for_queues};
    return nullptr;
  }

  /// Spares it a look at all its warps when another scheduler has filled the queue that they wait for.
  void note_full_queue(double accepts_at) {
    next_issue = std::max(next_issue, std::min(stalled.for_units, std::max(stalled.for_queues, accepts_at)));
  }

  void move_to_back(const ModelWarp* warp) {
    const auto at = std::find(warps.begin(), warps.end(), warp);
    std::rotate(at, at + 1, warps.end());
  }

  /// The warps of a block are equally young, and so take turns.
  void move_behind_its_block(const ModelWarp* warp) {
    const auto at = std::ranges::find(warps, warp);
    const auto is_other = [warp](const ModelWarp* other) { return other->resident != warp->resident; };
    std::rotate(at, at + 1, std::find_if(at, warps.end(), is_other));
  }

  /// It may run a little ahead of the banks, and then waits for them.
  void read_registers(const record::MachineOp& op, record::BankReads reused, double now, const gpu::Timing& timing) {
    auto& [even, odd] = bank_free_at;
    even = std::max(even, now) + op.reads.even - reused.even;
    odd = std::max(odd, now) + op.reads.odd - reused.odd;
    next_issue = free_at = std::max(free_at, std::max(even, odd) - timing.register_queue_cycles);
  }

  /// Returns the time that a load's last pass comes after its first, on its way back to the registers.
  double return_values(double passes, double now, const gpu::Timing& timing) {
    constexpr double kMostPasses = 8;
    for (double& bank : bank_free_at)
      bank = std::max(bank, now) + timing.register_write_cycles * std::min(passes, kMostPasses);
    return_free_at = std::max(return_free_at, now) + passes * timing.load_return_cycles;
    return return_free_at - timing.load_return_cycles - now;
  }

  double free_at = 0, issued_at = 0;
  double next_issue = kNever;  ///< This may be too early, but never too late.
  /// When the first of its warps will be ready but for a full queue. It is zero once one of them has changed.
  struct {
    double for_units = 0, for_queues = 0;
  } stalled;
  std::array<double, kUnits> unit_free_at{};
  std::array<double, 2> bank_free_at{};
  double return_free_at = 0;   ///< Loads bring their values along this path.
  double uniform_free_at = 0;  ///< Its cache of constants fetches one line at a time.
  ModelWarp* last = nullptr;   ///< It issued last.
  bool turns_to_another = true;
  double last_request = 0;        ///< Where schedulers wait for the same queue, they take turns.
  std::vector<ModelWarp*> warps;  ///< The one that it prefers comes first.
};

}  // namespace warpwhy::model
