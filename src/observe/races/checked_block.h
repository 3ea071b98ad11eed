#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "observe/races/bulk_copies.h"
#include "observe/races/pending_copies.h"
#include "observe/races/pending_products.h"
#include "observe/races/shared_shadow.h"
#include "observe/races/signals.h"
#include "observe/races/visitors.h"
#include "support/padded_vector.h"

namespace warpwhy::observe {

/// What the race check keeps of a running block.
struct alignas(kFalseSharingBytes) CheckedBlock {
  /// What all arrivals have brought, and what had been brought when a phase last ended.
  struct Mbarrier {
    Knowledge arrived, completed;
    uint32_t phases = 0;      ///< That have ended, however often it was initialised.
    bool has_copies = false;  ///< In this phase.
  };

  CheckedBlock(const FlagTable& table, Origins& origins, RaceLog& log) : flags(table), bulk(origins, log) {}

  void start(uint32_t index, uint32_t warps, uint64_t blocks_in_grid, uint32_t agents) {
    order.start(index, warps, blocks_in_grid, agents);
    flags.start(index);
    if (std::exchange(has_used_partial_barriers, false)) at_barrier = {};
    mbarriers.clear();
    bulk.clear();
    bulk_groups.clear();
    visitors.clear();
    if (!copies.empty()) copies.clear();
    if (!products.empty()) products.clear();
    if (!signals.empty()) signals = Signals();
    if (shared) shared->clear();
    published_until = 0;
  }

  /// For any change of the order but the whole block's barrier.
  BlockOrder& changing_order() {
    if (shared) shared->record_noted(order, flags);
    return order;
  }

  BlockOrder order;
  BlockFlags flags;
  std::optional<SharedShadow> shared;
  PendingCopies copies;
  BulkCopies bulk;
  std::map<uint32_t, uint32_t> bulk_groups;  ///< How many each thread that makes bulk copies has committed.
  Visitors visitors;
  PendingProducts products;
  Signals signals;
  /// What the warps brought to each barrier that is not for the whole block.
  std::array<Knowledge, sim::Block::kBarriers> at_barrier;
  bool has_used_partial_barriers = false;
  std::map<uint32_t, Mbarrier> mbarriers;   ///< By address.
  uint32_t published_until = 0;             ///< Other blocks cannot come after its accesses from this time on.
  PaddedVector<ShadowLine*> crowded_lines;  ///< Of global memory.
};

}  // namespace warpwhy::observe
