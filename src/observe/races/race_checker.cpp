#include "observe/races/race_checker.h"

#include <algorithm>
#include <unordered_map>

#include "observe/races/checked_block.h"
#include "observe/races/global_shadow.h"
#include "sim/exec/core.h"
#include "sim/lanewise.h"
#include "support/padded_vector.h"

namespace warpwhy::observe {

namespace {

/// A thread's bulk groups are the agent of its own number, and the mbarriers' agents follow.
constexpr uint32_t kFirstMbarrierAgent = 1024;

uint32_t agent_of_mbarrier(uint32_t address) { return kFirstMbarrierAgent + address / 8; }

bool is_bulk_read_of_shared(const sim::AccessSite& site) {
  return site.is_bulk && site.kind == sim::AccessKind::kLoad && site.space == ptx::StateSpace::kShared;
}

bool is_in_cluster(const sim::Block& block) { return block.cluster.size() > 1; }

}  // namespace

struct RaceChecker::Common {
  const KernelCode& kernel;
  sim::DeviceMemory& memory;
  Dim3 grid, block;
  bool has_several_threads;
  GlobalShadow global;
  FlagTable flags;
  Origins::Common origins;
  GridSignals signals;
};

class alignas(kFalseSharingBytes) RaceChecker::ThreadChecker final : public sim::Observer {
 public:
  ThreadChecker(Common& common, uint32_t number)
      : Observer({sim::Topic::kSharedLoads, sim::Topic::kAccesses, sim::Topic::kBarriers, sim::Topic::kOrder,
                  sim::Topic::kCollectives}),
        common_(common),
        program_(*common.kernel.program),
        origins_(common.kernel, common.origins),
        log_(common.kernel, common.memory, common.grid, common.block),
        locks_(common.has_several_threads ? number : 0),
        areas_(program_.sites.size()),
        has_bulk_stores_(std::ranges::any_of(program_.sites, is_bulk_read_of_shared)) {}

  const RaceLog& log() const { return log_; }

  bool on_block_start(const sim::Block& block) override {
    const Dim3& grid = common_.grid;
    // Not its `index`, which in a sample of the grid counts only the blocks that run.
    const uint32_t index = (block.position.z * grid.y + block.position.y) * grid.x + block.position.x;
    const uint32_t agents = program_.has_bulk_copies ? agent_of_mbarrier(block.warps.front().core->grid.shared_end) : 0;
    state_of(block).start(index, static_cast<uint32_t>(block.warps.size()), grid.count(), agents);
    return false;
  }

  void on_block_end(const sim::Block& block) override {
    CheckedBlock& checked = state_of(block);
    if (is_in_cluster(block) || !checked.bulk.empty()) {
      checked.order.sync_block();
      checked.visitors.check_at_exit(checked.order, origins_, log_);
      checked.bulk.check_at_exit(checked.order);
    }
    if (is_in_cluster(block)) checked.published_until = checked.order.now() + 1;
    for (ShadowLine* line : checked.crowded_lines) {
      locks_.lock(*line);
      compact(*line, checked.order.block(), checked.published_until, origins_);
      pool_.shrink(*line);
      locks_.unlock();
    }
    checked.crowded_lines.clear();
  }

  bool watches(uint32_t site, sim::Space space, const sim::Region& region) override {
    const sim::AccessSite& info = program_.sites[site];
    if (meets_products(info, space)) return true;
    if (!is_checked(info, space)) return false;
    // In a called function the line depends on the caller, which a batch of loads does not tell.
    if (space == sim::Space::kShared) return !info.is_plain_load() || !has_own_line(info);
    return area_of(site, region.address).lines != nullptr;
  }

  void on_access(const sim::Access& access) override {
    const sim::AccessSite& site = program_.sites[access.site];
    if (access.remote != nullptr && !site.is_bulk) {
      state_of(*access.remote)
          .visitors.note(access, state_of(*access.warp.block).order,
                         origins_.number_of(access.warp, access.site, access.pattern.bytes));
    }
    if (meets_products(site, access.space)) follow_products(access, site);
    if (!is_checked(site, access.space)) return;
    if (access.space == sim::Space::kGlobal && locks_.are_needed()) lock_lines(access);
    CheckedBlock& block = state_of(*access.warp.block);
    if (site.is_warp_wide) on_warp_sync(access.warp, access.warp.live);
    if (site.ordering == sim::Ordering::kWeak || site.is_bulk) {
      check(block, access, false);
    } else {
      check_strong(block, access);
    }
    if (site.kind == sim::AccessKind::kStore) block.flags.on_write();
    if (site.is_warp_wide) on_warp_sync(access.warp, access.warp.live);
  }

  void on_access_done() override { locks_.unlock(); }

  void on_shared_loads(const sim::Block& block, std::span<const sim::SharedLoad> loads, bool are_last) override {
    CheckedBlock& checked = state_of(block);
    const bool is_simple = checked.copies.empty() && checked.bulk.empty() && !is_in_cluster(block);
    if (are_last && is_simple && !(checked.shared && checked.shared->has_writes())) return;
    for (const sim::SharedLoad& load : loads) {
      if (!has_own_line(program_.sites[load.site()])) continue;
      const sim::Warp& warp = block.warps[load.warp()];
      check(checked, {warp, load.site(), sim::Space::kShared, load.base, warp.sites[load.site()].pattern}, false);
    }
  }

  /// The next owner of a kernel's allocation has nothing to do with the last.
  void on_free(const sim::Warp& /*warp*/, uint64_t address, uint64_t bytes) override {
    const LineTable& lines = *common_.global.find_area(address, true).lines;
    for (const uint64_t end = address + bytes; address < end;) {
      const auto first = static_cast<uint32_t>(address % kShadowLineBytes);
      const auto count = static_cast<uint32_t>(std::min<uint64_t>(kShadowLineBytes - first, end - address));
      ShadowLine* line = &lines.at(address);
      locks_.lock(*line);
      for (AccessRecord& record : line->records()) record.bytes &= ~byte_mask(first, count);
      drop_empty_records(*line);
      locks_.unlock();
      address += count;
    }
  }

  void on_barrier_arrival(const sim::Warp& warp, uint32_t barrier) override {
    CheckedBlock& block = state_of(*warp.block);
    block.has_used_partial_barriers = true;
    block.at_barrier[barrier].join(block.changing_order().release(warp.index, sim::kAllLanes));
  }

  void on_barrier_opening(const sim::Block& block, uint32_t barrier) override {
    CheckedBlock& checked = state_of(block);
    if (block.barriers[barrier].expected_warps == 0) {
      checked.order.sync_block();
      checked.flags.on_fence(false);
      if (checked.shared && !is_in_cluster(block)) checked.shared->clear();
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

  void on_collective(const sim::Step& step) override {
    CheckedBlock& block = state_of(*step.warp->block);
    if (!block.order.is_plain()) block.changing_order().exchange(step.warp->index, step.mask);
  }

  void on_fence(const sim::Warp& warp, sim::Mask lanes, sim::Scope scope) override {
    CheckedBlock& block = state_of(*warp.block);
    block.changing_order().fence(warp.index, lanes, scope);
    block.flags.on_fence(scope != sim::Scope::kBlock);
  }

  void on_copy_wait(const sim::Warp& warp, sim::Mask lanes, sim::CopyWait kind, uint32_t operand) override {
    CheckedBlock& block = state_of(*warp.block);
    if (kind >= sim::CopyWait::kCommitBulk) return follow_bulk_groups(block, warp, lanes, kind, operand);
    if (kind == sim::CopyWait::kCommit) return block.copies.commit(warp.index, lanes);
    if (kind == sim::CopyWait::kArrive) return block.copies.arrive_at(warp.index, lanes, operand);
    // For other threads the copy happens now, so they need a barrier after the wait.
    for (const PendingCopies::Copy& copy : block.copies.wait(warp.index, lanes, operand)) {
      block.shared->record_store(
          {block.order, block.flags, copy.warp, copy.origin, sim::Space::kShared, copy.base, copy.lanes});
    }
  }

  void on_mbarrier_arrival(const sim::Warp& warp, sim::Mask lanes, const sim::Block& holder, uint32_t address,
                           uint32_t /*site*/) override {
    CheckedBlock& block = state_of(*warp.block);
    state_of(holder).mbarriers[address].arrived.join(block.changing_order().release(warp.index, lanes));
  }

  void on_mbarrier_phase_end(const sim::Block& block, uint32_t address) override {
    CheckedBlock& checked = state_of(block);
    CheckedBlock::Mbarrier& mbarrier = checked.mbarriers[address];
    ++mbarrier.phases;
    if (std::exchange(mbarrier.has_copies, false)) {
      mbarrier.arrived.known.join(
          checked.order.clock_of({checked.order.block(), agent_of_mbarrier(address), mbarrier.phases}));
    }
    mbarrier.completed = mbarrier.arrived;
    checked.copies.on_phase_end(address);
  }

  void on_mbarrier_passed(const sim::Warp& warp, sim::Mask lanes, const sim::Block& holder, uint32_t address,
                          uint32_t /*site*/) override {
    const Knowledge& completed = state_of(holder).mbarriers[address].completed;
    state_of(*warp.block).changing_order().learn(warp.index, lanes, completed);
  }

  /// It must come after earlier accesses as one by its thread would, and later ones must know of its end.
  void on_bulk_copy(const sim::BulkCopy& made) override {
    CheckedBlock& block = state_of(*made.warp.block);
    const uint32_t thread = made.warp.index * sim::kLanes + made.lane;
    BulkCopies::Copy copy{.block = block.order.block(),
                          .thread = static_cast<uint16_t>(thread),
                          .origin = origins_.number_of(made.warp, made.site, program_.sites[made.site].bytes())};
    if (made.mbarrier_holder == nullptr) {
      copy.end = {copy.block, thread, block.bulk_groups[thread] + 1};
    } else {
      if (!made.warp.shared.holds(made.mbarrier, 8)) return;  // It is reported as a bad access.
      CheckedBlock& signalled = state_of(*made.mbarrier_holder);
      CheckedBlock::Mbarrier& mbarrier = signalled.mbarriers[made.mbarrier];
      mbarrier.has_copies = true;
      copy.end = {signalled.order.block(), agent_of_mbarrier(made.mbarrier), mbarrier.phases + 1};
    }
    CheckedBlock& holder = state_of(made.holder);
    holder.bulk.add(block.order, copy, made.address, made.bytes);
    const LaneOffsets none;
    shadow_of(holder, made.warp)
        .record_range({block.order, block.flags, made.warp.index, copy.origin, sim::Space::kShared, made.address, none},
                      made.lane, made.bytes);
  }

  void on_proxy_fence(const sim::Warp& warp, sim::Mask lanes) override {
    CheckedBlock& block = state_of(*warp.block);
    block.bulk.on_proxy_fence(block.order, warp.index, lanes);
  }

  void on_product_commit(const sim::Warp& warp) override { state_of(*warp.block).products.commit(warp); }

  void on_product_wait(const sim::Warp& warp, uint32_t groups_left) override {
    CheckedBlock& block = state_of(*warp.block);
    block.products.wait(warp, groups_left, block.order.now());
  }

 private:
  bool meets_products(const sim::AccessSite& site, sim::Space space) const {
    return program_.has_warpgroup_products && space == sim::Space::kShared && !site.is_mbarrier &&
           (site.is_product_operand || site.kind != sim::AccessKind::kLoad);
  }

  void follow_products(const sim::Access& access, const sim::AccessSite& site) {
    CheckedBlock& block = state_of(*access.warp.block);
    const uint16_t origin = origins_.number_of(access.warp, access.site, access.pattern.bytes);
    if (site.is_product_operand) return block.products.add(access, origin);
    const CheckedBlock& holder = state_of(holder_of(access));
    const std::optional<PendingProducts::Overlap> overlap =
        holder.products.find_overlap(access, block.order, holder.order.block());
    if (!overlap) return;
    const RaceSide product{origins_[overlap->product_origin], holder.order.block(),
                           uint32_t{overlap->product_warp} * sim::kLanes};
    const RaceSide own{origins_[origin], block.order.block(), access.warp.index * sim::kLanes + overlap->lane};
    log_.add({.cause = record::RaceCause::kPendingProduct}, product, own, sim::Space::kShared, overlap->address);
  }

  /// An mbarrier's own bytes are left out, and a bulk copy's shared memory is checked as a whole.
  static bool is_checked(const sim::AccessSite& site, sim::Space space) {
    return !site.is_mbarrier && (space == sim::Space::kGlobal || (space == sim::Space::kShared && !site.is_bulk));
  }

  bool has_own_line(const sim::AccessSite& site) const {
    return common_.kernel.sources.line_of(site.instruction) != 0 ||
           program_.instructions[site.instruction].function == 0;
  }

  /// The executor uses its few Block objects again and again, and so do we ours.
  CheckedBlock& state_of(const sim::Block& block) {
    if (&block != last_block_) {
      last_block_ = &block;
      last_state_ = &blocks_.try_emplace(&block, common_.flags, origins_, log_).first->second;
    }
    return *last_state_;
  }

  const GlobalShadow::Area& area_of(uint32_t site, uint64_t address) {
    GlobalShadow::Area& last = areas_[site];
    if (!last.region.holds(address, 1)) {
      last = common_.global.find_area(address, program_.sites[site].kind != sim::AccessKind::kLoad);
    }
    return last;
  }

  void lock_lines(const sim::Access& access) {
    const uint64_t lowest = access.base + access.pattern.lowest;
    const GlobalShadow::Area& last = areas_[access.site];
    if (lowest % kShadowLineBytes + access.pattern.span > kShadowLineBytes ||
        !last.region.holds(lowest, access.pattern.span))
      return lock_several_lines(access);
    if (last.lines != nullptr) locks_.lock(last.lines->at(lowest));
  }

  [[gnu::noinline]] void lock_several_lines(const sim::Access& access) {
    const sim::Pattern& pattern = access.pattern;
    std::array<ShadowLine*, sim::kLanes> lines;
    size_t count = 0;
    const auto add = [&](uint64_t address) {
      const LineTable* table = area_of(access.site, address).lines;
      if (table == nullptr) return;
      lines[count] = &table->at(address);
      sim::prefetch_to_write(lines[count++]);
    };
    const uint64_t lowest = access.base + pattern.lowest;
    if (pattern.span <= 4 * kShadowLineBytes && area_of(access.site, access.base).region.holds(lowest, pattern.span)) {
      for (uint64_t at = lowest; at < lowest + pattern.span; at += kShadowLineBytes - at % kShadowLineBytes) add(at);
    } else {
      sim::for_each_lane(pattern.mask, [&](int lane) { add(access.base + pattern.wide_offsets[lane]); });
    }
    locks_.lock({lines.data(), count});
  }

  void check(CheckedBlock& block, const sim::Access& made, bool sees_value) {
    const sim::Pattern& pattern = made.pattern;
    const GlobalShadow::Area* area = made.space == sim::Space::kGlobal ? &area_of(made.site, made.base) : nullptr;
    if (area != nullptr) {
      if (!pattern.is_compact || !area->region.holds(made.base + pattern.lowest, pattern.span)) {
        return check_each_lane(block, made, sees_value);
      }
      if (area->lines == nullptr) return;
    }

    const sim::Warp& warp = made.warp;
    const sim::AccessSite& site = program_.sites[made.site];
    const LaneOffsets lanes{pattern.mask, pattern.layout, pattern.offsets};
    WarpAccess access{block.order, block.flags, warp.index, origins_.number_of(warp, made.site, pattern.bytes),
                      made.space,  made.base,   lanes,      sees_value};
    sim::Step store{};
    if (site.kind == sim::AccessKind::kStore && !site.is_async && !site.is_warp_wide) {
      store = {&program_.ops[site.op], warp.frame->registers, warp.core->grid.constants};
      access.store = &store;
      access.memory = area != nullptr ? area->region : holder_of(made).warps.front().shared;
    }
    if (area != nullptr) return check_global(block, access, *area->lines, site.is_bulk ? warp.issuing_lane : -1);

    CheckedBlock& holder = made.remote != nullptr ? state_of(*made.remote) : block;
    const uint32_t shared_bytes = warp.core->grid.shared_end;
    if (!holder.bulk.empty()) holder.bulk.check(access);
    // CUTLASS and Triton give wgmma what cp.async has brought without a proxy fence.
    const bool needs_proxy_fence = has_bulk_stores_ || (program_.has_warpgroup_products && !site.is_async);
    if (needs_proxy_fence && site.kind != sim::AccessKind::kLoad && &holder == &block)
      block.bulk.note_store(access, site.is_async);
    if (site.is_product_operand) block.bulk.check_fenced(access);
    if (site.is_async) {
      block.copies.add({warp.index, static_cast<uint32_t>(made.base), pattern.bytes, access.origin, lanes},
                       shared_bytes);
    } else if (!block.copies.empty() && &holder == &block) {
      check_against_copies(block, access, pattern);
    }
    if (is_in_cluster(*warp.block)) return shadow_of(holder, warp).record(access);
    shadow_of(block, warp).check(access, made.site, made.base + pattern.lowest, pattern.span);
  }

  SharedShadow& shadow_of(CheckedBlock& block, const sim::Warp& warp) {
    return block.shared ? *block.shared : block.shared.emplace(warp.core->grid.shared_end, origins_, pool_, log_);
  }

  static void follow_bulk_groups(CheckedBlock& block, const sim::Warp& warp, sim::Mask lanes, sim::CopyWait kind,
                                 uint32_t groups_left) {
    sim::for_each_lane(lanes, [&](int lane) {
      const auto found = block.bulk_groups.find(warp.index * sim::kLanes + lane);
      if (found == block.bulk_groups.end()) return;
      auto& [thread, groups] = *found;
      if (kind == sim::CopyWait::kCommitBulk) {
        ++groups;
      } else if (groups > groups_left) {
        const VectorClock ended = block.order.clock_of({block.order.block(), thread, groups - groups_left});
        block.changing_order().learn(warp.index, sim::kLaneBit[lane], {.known = ended});
      }
    });
  }

  void check_against_copies(const CheckedBlock& block, const WarpAccess& access, const sim::Pattern& pattern) {
    const std::optional<PendingCopies::Overlap> overlap = block.copies.find_overlap(access.base, pattern);
    if (!overlap) return;
    const RaceSide copy{origins_[overlap->copy_origin], block.order.block(), overlap->copy_thread};
    const RaceSide own{origins_[access.origin], block.order.block(), access.warp * sim::kLanes + overlap->lane};
    log_.add({.cause = record::RaceCause::kPendingCopy}, copy, own, sim::Space::kShared, overlap->address);
  }

  void check_strong(CheckedBlock& block, const sim::Access& made) {
    const sim::AccessSite& site = program_.sites[made.site];
    const bool is_global = made.space == sim::Space::kGlobal;
    StrongAccess access(program_, made.site, block.order, made.warp.index, state_of(holder_of(made)).signals,
                        is_global ? &common_.signals : nullptr);
    if (site.kind == sim::AccessKind::kLoad && !block.flags.has_read_any()) {
      log_.note_read_before_any_flag(origins_[origins_.number_of(made.warp, made.site, made.pattern.bytes)].line);
    }
    if (access.may_synchronise()) {
      block.changing_order();
      access.acquire(made.base, made.pattern);
      check(block, made, access.sees_value());
      block.changing_order();
      if (access.release(made.base, made.pattern))
        block.published_until = std::max(block.published_until, block.order.now());
    } else {
      check(block, made, access.sees_value());
    }

    if (access.sees_value()) {
      const uint32_t line = origins_[origins_.number_of(made.warp, made.site, made.pattern.bytes)].line;
      block.flags.on_strong_read(made.base, line, site.kind == sim::AccessKind::kLoad, access.acquires_at_once());
    }
    if (site.kind == sim::AccessKind::kLoad) return;
    if (access.is_release()) {
      block.flags.on_release(made.base);
    } else {
      block.flags.on_strong_write(made.base, is_global,
                                  instruction_with_a_line(common_.kernel, made.warp, site.instruction));
    }
    if (is_global && site.kind == sim::AccessKind::kStore) {
      block.flags.on_strong_store(block.order.now());
      block.published_until = block.order.now() + 1;
    }
  }

  /// For lanes that are far apart, or in different allocations.
  [[gnu::noinline]] void check_each_lane(CheckedBlock& block, const sim::Access& made, bool sees_value) {
    const sim::Pattern& pattern = made.pattern;
    for (sim::Mask rest = pattern.mask; rest != 0;) {
      const int64_t offset = pattern.wide_offsets[std::countr_zero(rest)];
      // Lanes at one address stay together, so that the values which they store can be compared.
      sim::Pattern part{.is_compact = true, .bytes = pattern.bytes, .span = pattern.bytes};
      sim::for_each_lane(
          rest, [&](int lane) { part.mask |= pattern.wide_offsets[lane] == offset ? sim::kLaneBit[lane] : 0; });
      check(block, {made.warp, made.site, made.space, made.base + offset, part}, sees_value);
      rest &= ~part.mask;
    }
  }

  void check_global(CheckedBlock& block, const WarpAccess& access, const LineTable& lines, int issuing_lane) {
    AccessCheck comparison(access, origins_, pool_, log_);
    const Footprint footprint = comparison.footprint();
    // Scattered lanes each miss the host's caches, and had better do so at the same time.
    // A prefetch of a null pointer would walk the page tables each time.
    for (const Piece& piece : footprint) {
      const ShadowLine& line = lines.at(piece.line);
      __builtin_prefetch(line.first != nullptr ? static_cast<const void*>(line.first) : &line);
    }
    // The next blocks mostly go on with the same rows.
    sim::prefetch_to_write(&lines.at(access.base) + 4);
    for (const Piece& piece : footprint) {
      ShadowLine& line = lines.at(piece.line);
      const uint16_t before = line.size;
      const bool follows_other_block = before > 0 && line.first[before - 1].block != block.order.block();
      if (issuing_lane < 0) [[likely]] {
        comparison.visit(line, piece);
      } else {
        comparison.visit(line, {piece.bytes, piece.line, {access.warp, issuing_lane, issuing_lane, 0}});
      }
      if (line.size > before && (follows_other_block || before == kCrowdedLine)) block.crowded_lines.push_back(&line);
    }
  }

  Common& common_;
  const sim::Program& program_;
  Origins origins_;
  RaceLog log_;
  RecordPool pool_;
  LineLocks locks_;
  std::vector<GlobalShadow::Area> areas_;  ///< The last of each site.
  bool has_bulk_stores_;
  std::unordered_map<const sim::Block*, CheckedBlock> blocks_;
  const sim::Block* last_block_ = nullptr;
  CheckedBlock* last_state_ = nullptr;
};

RaceChecker::RaceChecker(const KernelCode& kernel, sim::DeviceMemory& memory, Dim3 grid, Dim3 block,
                         std::span<const std::byte> parameters, bool has_several_threads)
    : common_(new Common{kernel, memory, grid, block, has_several_threads, GlobalShadow(kernel, parameters, memory),
                         FlagTable(grid.count())}) {}

RaceChecker::~RaceChecker() = default;

sim::Observer& RaceChecker::add_observer() {
  return *threads_.emplace_back(std::make_unique<ThreadChecker>(*common_, threads_.size() + 1));
}

std::vector<record::Race> RaceChecker::races() const {
  RaceLog all(common_->kernel, common_->memory, common_->grid, common_->block);
  for (const std::unique_ptr<ThreadChecker>& thread : threads_) all.add(thread->log());
  return all.races();
}

}  // namespace warpwhy::observe
