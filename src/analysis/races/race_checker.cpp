#include "analysis/races/race_checker.h"

#include <algorithm>
#include <unordered_map>

#include "analysis/races/global_shadow.h"
#include "analysis/races/shared_shadow.h"
#include "analysis/races/signals.h"
#include "sim/exec/core.h"
#include "sim/lanewise.h"

namespace warpwhy::analysis {
namespace {

struct CheckedBlock {
  BlockOrder order;
  std::optional<SharedShadow> shared;
  Signals signals;
  /// What the warps brought to each barrier that is not for the whole block.
  std::array<Knowledge, sim::Block::kBarriers> at_barrier;
  /// By address: what all arrivals have brought, and what had been brought when a phase last ended.
  struct Mbarrier {
    Knowledge arrived, completed;
  };
  std::map<uint32_t, Mbarrier> mbarriers;

  /// For any change of the order but the whole block's barrier.
  BlockOrder& changing_order() {
    if (shared) shared->record_noted_loads(order);
    return order;
  }
};

enum class SiteRole : uint8_t {
  kPlain,
  kStrong,
  kWarpWide,   ///< A matrix instruction: it waits for all lanes, and which of them moves which element is not defined.
  kUnchecked,  ///< An mbarrier's own bytes, and bulk copies, which no lane makes.
};

std::vector<SiteRole> find_site_roles(const sim::Program& program) {
  std::vector<SiteRole> roles;
  roles.reserve(program.sites.size());
  for (const sim::AccessSite& site : program.sites) {
    const ptx::Instruction& syntax = *program.instructions[site.instruction].syntax;
    const auto has = [&](std::string_view name) {
      return std::count(syntax.modifiers.begin(), syntax.modifiers.end(), name) > 0;
    };
    if (syntax.opcode == "mbarrier" || has("mbarrier") || has("bulk")) {
      roles.push_back(SiteRole::kUnchecked);
    } else if (has("sync")) {
      roles.push_back(SiteRole::kWarpWide);
    } else {
      roles.push_back(site.ordering == sim::Ordering::kWeak ? SiteRole::kPlain : SiteRole::kStrong);
    }
  }
  return roles;
}

class LaunchRaces final : public RaceChecker {
 public:
  LaunchRaces(const PreparedKernel& kernel, sim::DeviceMemory& memory, Dim3 grid, Dim3 block,
              std::span<const std::byte> parameters)
      : program_(*kernel.program),
        grid_(grid),
        warps_per_block_(static_cast<uint32_t>((block.count() + sim::kLanes - 1) / sim::kLanes)),
        roles_(find_site_roles(program_)),
        origins_(kernel),
        log_(kernel, memory, grid, block),
        global_(program_, parameters, memory) {}

  std::vector<profile::Race> races() const override { return log_.races(); }

  void on_block_start(const sim::Block& block) override {
    CheckedBlock& checked = state_of(block);
    // Not its `index`, which in a sample of the grid counts only the blocks that run.
    const uint32_t index = (block.position.z * grid_.y + block.position.y) * grid_.x + block.position.x;
    checked.order.start(index, warps_per_block_, grid_.count());
    checked.at_barrier = {};
    checked.mbarriers.clear();
    if (!checked.signals.empty()) checked.signals = Signals();
    if (checked.shared) checked.shared->clear();
  }

  void on_store(const sim::Op& op) override { store_ = &op; }

  void on_access(const sim::Warp& warp, uint32_t site, sim::Space space, uint64_t base,
                 const sim::Pattern& pattern) override {
    if (space != sim::Space::kShared && space != sim::Space::kGlobal) return;
    switch (roles_[site]) {
      case SiteRole::kPlain: check(warp, site, space, base, pattern, false); break;
      case SiteRole::kStrong: check_strong(warp, site, space, base, pattern); break;
      case SiteRole::kWarpWide:
        on_warp_sync(warp, warp.live);
        check(warp, site, space, base, pattern, false);
        on_warp_sync(warp, warp.live);
        break;
      case SiteRole::kUnchecked: break;
    }
  }

  void on_free(uint64_t address) override { global_.forget(address); }

  void on_barrier_arrival(const sim::Warp& warp, uint32_t barrier) override {
    if (warp.block->barriers[barrier].expected_warps == 0) return;
    CheckedBlock& block = state_of(*warp.block);
    block.at_barrier[barrier].join(block.changing_order().release(warp.index, sim::kAllLanes));
  }

  void on_barrier_opening(const sim::Block& block, uint32_t barrier) override {
    CheckedBlock& checked = state_of(block);
    if (block.barriers[barrier].expected_warps == 0) {
      checked.order.sync_block();
      if (checked.shared) checked.shared->clear();
      return;
    }
    const Knowledge brought = std::exchange(checked.at_barrier[barrier], {});
    for (const sim::Warp& warp : block.warps) {
      if (warp.has_arrived && warp.paths.front().barrier == barrier) {
        checked.order.learn(warp.index, sim::kAllLanes, brought);
      }
    }
  }

  void on_warp_sync(const sim::Warp& warp, sim::Mask lanes) override {
    state_of(*warp.block).changing_order().sync_warp(warp.index, lanes, warp.live);
  }

  void on_exchange(const sim::Warp& warp, sim::Mask lanes) override {
    CheckedBlock& block = state_of(*warp.block);
    if (!block.order.is_plain()) block.changing_order().exchange(warp.index, lanes);
  }

  void on_fence(const sim::Warp& warp, sim::Mask lanes, sim::Scope scope) override {
    state_of(*warp.block).changing_order().fence(warp.index, lanes, scope);
  }

  void on_mbarrier_arrival(const sim::Warp& warp, sim::Mask lanes, uint32_t address) override {
    CheckedBlock& block = state_of(*warp.block);
    block.mbarriers[address].arrived.join(block.changing_order().release(warp.index, lanes));
  }

  void on_mbarrier_phase_end(const sim::Block& block, uint32_t address) override {
    CheckedBlock::Mbarrier& mbarrier = state_of(block).mbarriers[address];
    mbarrier.completed = mbarrier.arrived;
  }

  void on_mbarrier_passed(const sim::Warp& warp, sim::Mask lanes, uint32_t address) override {
    CheckedBlock& block = state_of(*warp.block);
    block.changing_order().learn(warp.index, lanes, block.mbarriers[address].completed);
  }

 private:
  /// The executor uses its few Block objects again and again, and so do we ours.
  CheckedBlock& state_of(const sim::Block& block) {
    if (&block != last_block_) {
      last_block_ = &block;
      last_state_ = &blocks_[&block];
    }
    return *last_state_;
  }

  void check(const sim::Warp& warp, uint32_t site, sim::Space space, uint64_t base, const sim::Pattern& pattern,
             bool sees_value) {
    const bool writes = program_.sites[site].kind != sim::AccessKind::kLoad;
    GlobalShadow::Area* area = space == sim::Space::kGlobal ? &global_.area_of(site, base) : nullptr;
    if (area != nullptr) {
      if (!pattern.is_compact || !area->region.holds(base + pattern.lowest, pattern.span)) {
        return check_each_lane(warp, site, base, pattern, sees_value);
      }
      if (!area->sectors && !writes) return;
    }

    CheckedBlock& block = state_of(*warp.block);
    const LaneOffsets lanes{pattern.mask, pattern.layout, pattern.offsets};
    WarpAccess access{block.order, warp.index, origins_.number_of(warp, site, pattern.bytes), space, base,
                      lanes,       sees_value};
    const sim::Step store{store_, warp.frame->registers, warp.core->grid.constants};
    if (writes && store_ != nullptr && store_->site == site) {
      access.store = &store;
      access.memory = area != nullptr ? area->region : warp.shared;
    }
    access.are_other_blocks_final = blocks_.size() == 1 && signals_.empty() && block.order.is_plain();
    if (area != nullptr) return check_global(access, *area);
    if (!block.shared) block.shared.emplace(warp.core->grid.shared_end, origins_, pool_, log_);
    block.shared->check(access, site, base + pattern.lowest, pattern.span);
  }

  void check_strong(const sim::Warp& warp, uint32_t site, sim::Space space, uint64_t base,
                    const sim::Pattern& pattern) {
    CheckedBlock& block = state_of(*warp.block);
    StrongAccess access(program_, site, block.order, warp.index, block.signals,
                        space == sim::Space::kGlobal ? &signals_ : nullptr);
    if (!access.may_synchronise()) return check(warp, site, space, base, pattern, access.sees_value());
    block.changing_order();
    access.acquire(base, pattern);
    check(warp, site, space, base, pattern, access.sees_value());
    access.release(base, pattern);
  }

  /// For lanes that are far apart, or in different allocations.
  [[gnu::noinline]] void check_each_lane(const sim::Warp& warp, uint32_t site, uint64_t base,
                                         const sim::Pattern& pattern, bool sees_value) {
    for (sim::Mask rest = pattern.mask; rest != 0;) {
      const int64_t offset = pattern.wide_offsets[std::countr_zero(rest)];
      // Lanes at one address stay together, so that the values which they store can be compared.
      sim::Pattern part{.is_compact = true, .bytes = pattern.bytes, .span = pattern.bytes};
      sim::for_each_lane(
          rest, [&](int lane) { part.mask |= pattern.wide_offsets[lane] == offset ? sim::kLaneBit[lane] : 0; });
      check(warp, site, sim::Space::kGlobal, base + offset, part, sees_value);
      rest &= ~part.mask;
    }
  }

  void check_global(const WarpAccess& access, GlobalShadow::Area& area) {
    if (!area.sectors) area.sectors.emplace(area.region.address, area.region.bytes);
    AccessCheck comparison(access, origins_, pool_, log_);
    const Footprint footprint = comparison.footprint();
    // Scattered lanes each miss the host's caches, and had better do so at the same time.
    for (const Piece& piece : footprint) __builtin_prefetch(pool_.records_of(area.sectors->at(piece.sector)).data());
    for (const Piece& piece : footprint) comparison.visit(area.sectors->at(piece.sector), piece);
  }

  const sim::Program& program_;
  Dim3 grid_;
  uint32_t warps_per_block_;
  std::vector<SiteRole> roles_;
  Origins origins_;
  RaceLog log_;
  RecordPool pool_;
  GlobalShadow global_;
  Signals signals_;
  std::unordered_map<const sim::Block*, CheckedBlock> blocks_;
  const sim::Block* last_block_ = nullptr;
  CheckedBlock* last_state_ = nullptr;
  const sim::Op* store_ = nullptr;
};

}  // namespace

std::unique_ptr<RaceChecker> make_race_checker(const PreparedKernel& kernel, sim::DeviceMemory& memory, Dim3 grid,
                                               Dim3 block, std::span<const std::byte> parameters) {
  return std::make_unique<LaunchRaces>(kernel, memory, grid, block, parameters);
}

}  // namespace warpwhy::analysis
