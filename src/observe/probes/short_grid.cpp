#include "observe/probes/short_grid.h"

#include <algorithm>

#include "observe/names.h"
#include "sim/exec/core.h"

namespace warpwhy::observe {
namespace {

class NextBlock final : public sim::Observer {
 public:
  struct Store {
    uint64_t address = 0;
    uint32_t site = 0, instruction = 0;
    bool had_value = false;
  };

  NextBlock(const KernelCode& kernel, std::span<const uint64_t> highest_stores, GlobalDefinedness& global)
      : Observer({sim::Topic::kAccesses}), kernel_(kernel), highest_stores_(highest_stores), global_(global) {}

  bool watches(uint32_t /*site*/, sim::Space space, const sim::Region& /*region*/) override {
    return space == sim::Space::kGlobal;
  }
  void on_bad_access(const sim::Warp& warp, uint32_t /*site*/, const sim::BadAccess& access) override {
    if (access.space != sim::Space::kGlobal) throw EndOfProbe{};
    sim::Mask& lanes = stray_lanes[warp.index];
    lanes |= sim::Mask{1} << access.lane;
    if (warp.index == 0 && lanes == sim::kAllLanes) throw EndOfProbe{};
  }

  void on_access(const sim::Access& access) override {
    if (access.space != sim::Space::kGlobal && access.space != sim::Space::kTexture) return;
    const sim::AccessSite& site = kernel_.program->sites[access.site];
    GlobalDefinedness::Area* area = nullptr;
    const auto stray = stray_lanes.find(access.warp.index);
    sim::for_each_lane(access.pattern.mask & ~(stray == stray_lanes.end() ? 0 : stray->second), [&](int lane) {
      const uint64_t address = access.base + access.pattern.wide_offsets[lane];
      if (area == nullptr || address - area->info.address >= area->info.bytes) area = global_.find(address);
      const bool is_unwritten = area != nullptr && area->states.undefined_at(address, 1).unwritten != 0;
      if (site.kind == sim::AccessKind::kLoad) {
        has_read = true;
        if (is_unwritten && !missed.contains(area)) throw EndOfProbe{};
      }
      if (site.kind != sim::AccessKind::kStore || area == nullptr) return;
      ++stored_lanes[access.site];
      const uint64_t highest = highest_stores_[access.site];
      if (highest - area->info.address >= area->info.bytes || (!is_unwritten && address <= highest)) return;
      const Store store{address, access.site, instruction_with_a_line(kernel_, access.warp, site.instruction),
                        !is_unwritten};
      Store& kept = missed.try_emplace(area, store).first->second;
      if (std::pair(store.had_value, address) < std::pair(kept.had_value, kept.address)) kept = store;
    });
  }

  bool has_read = false;
  /// By warp, those that have left their arrays, as some do in a kernel with no bounds test. They count no more.
  std::map<uint32_t, sim::Mask> stray_lanes;
  std::map<uint32_t, uint64_t> stored_lanes;         ///< By site.
  std::map<GlobalDefinedness::Area*, Store> missed;  ///< The first store to each allocation.

 private:
  const KernelCode& kernel_;
  std::span<const uint64_t> highest_stores_;
  GlobalDefinedness& global_;
};

bool mentions(const sim::Program& program, std::string_view special_register, char axis) {
  return std::any_of(program.instructions.begin(), program.instructions.end(),
                     [&](const sim::Instruction& instruction) {
                       const std::vector<ptx::Operand>& operands = instruction.syntax->operands;
                       return std::any_of(operands.begin(), operands.end(), [&](const ptx::Operand& operand) {
                         return operand.name == special_register && operand.selector.starts_with(axis);
                       });
                     });
}

uint32_t& along(Dim3& size, int axis) { return axis == 0 ? size.x : axis == 1 ? size.y : size.z; }

/// A way in which the launch could have been larger.
struct Extension {
  int axis = 0;
  std::optional<Dim3> edge;  ///< The block that another would follow. Without one, the blocks would be wider.
  std::vector<std::pair<GlobalDefinedness::Area*, NextBlock::Store>> missed;
};

class OutputSearch {
 public:
  OutputSearch(const ProbedLaunch& launch, std::span<const uint64_t> highest_stores, bool has_read_memory,
               GlobalDefinedness& global)
      : launch_(launch),
        highest_stores_(highest_stores),
        has_read_memory_(has_read_memory),
        global_(global),
        last_(launch.config.grid.position(launch.config.grid.count() - 1)) {}

  std::vector<Extension> extensions() const {
    std::vector<Extension> all;
    for (int axis = 0; axis < 3; ++axis) {
      // A kernel that knows the size of its grid divides the work by it.
      if (!uses("%ctaid", axis) || uses("%nctaid", axis)) continue;
      all.push_back({axis, last_});
      // The last row of blocks may have no work, if the grid is too long the other way or is flattened.
      Dim3 in_first_row = last_;
      for (const int other : {axis + 1, axis + 2}) along(in_first_row, other % 3) = 0;
      if (in_first_row != last_) all.push_back({axis, in_first_row});
    }
    for (int axis = 0; axis < 3; ++axis) {
      if (widening() > 1 && uses("%tid", axis) && !uses("%ntid", axis)) all.push_back({axis});
    }
    return all;
  }

  void try_out(Extension& extension) const {
    extension.edge ? try_block_after(*extension.edge, extension) : try_more_threads(extension);
  }

 private:
  uint32_t widening() const {
    constexpr uint32_t kMostThreads = 1024;
    return kMostThreads / static_cast<uint32_t>(launch_.config.block.count());
  }

  void try_more_threads(Extension& extension) const {
    sim::LaunchConfig config = launch_.config;
    along(config.block, extension.axis) *= widening();
    NextBlock wider = observer();
    if (!adds_output({launch_.kernel, config, launch_.memory, launch_.longest_warp_instructions}, last_, wider)) return;

    NextBlock own = observer();
    if (!wider.stray_lanes.empty() || !probe_block(launch_, last_, own)) return;
    for (const auto& [area, store] : wider.missed) {
      // A thread may take several elements, each by a store of its own.
      const uint64_t first = store.address, end = area->info.address + area->info.bytes;
      const auto is_further = [first, end](uint64_t highest) { return highest >= first && highest < end; };
      if (store.had_value &&
          (config.grid.count() > 1 || std::any_of(highest_stores_.begin(), highest_stores_.end(), is_further)))
        continue;
      const bool is_cut_off = wider.stored_lanes[store.site] < widening() * own.stored_lanes[store.site];
      const bool is_due = !store.had_value && !area->is_host_visible && config.grid.count() == 1 && has_comparison();
      if (is_cut_off || is_due) extension.missed.emplace_back(area, store);
    }
  }

  void try_block_after(Dim3 edge, Extension& extension) const {
    Dim3 position = edge;
    ++along(position, extension.axis);
    NextBlock next = observer();
    if (!adds_output(launch_, position, next)) return;

    NextBlock own = observer();
    const bool has_own = probe_block(launch_, edge, own);
    for (const auto& [area, store] : next.missed) {
      // Old values may be meant to stay, and the host's reads of managed memory are unseen. For those the kernel's own
      // bounds test must vouch.
      const bool is_taken_unwritten = !store.had_value && !area->is_host_visible;
      const bool is_cut_off = has_own && next.stored_lanes[store.site] < own.stored_lanes[store.site];
      if (is_taken_unwritten || (next.stray_lanes.empty() && (is_cut_off || is_bounded(position, extension.axis))))
        extension.missed.emplace_back(area, store);
    }
  }

  NextBlock observer() const { return {launch_.kernel, highest_stores_, global_}; }
  bool uses(std::string_view special_register, int axis) const {
    return mentions(*launch_.kernel.program, special_register, "xyz"[axis]);
  }
  bool has_comparison() const {
    const std::vector<sim::Instruction>& instructions = launch_.kernel.program->instructions;
    return std::any_of(instructions.begin(), instructions.end(),
                       [](const sim::Instruction& instruction) { return instruction.syntax->opcode == "setp"; });
  }

  bool adds_output(const ProbedLaunch& launch, Dim3 position, NextBlock& block) const {
    return probe_block(launch, position, block) && !block.missed.empty() && (!has_read_memory_ || block.has_read);
  }

  /// Whether the kernel keeps a block that lies far beyond from storing.
  bool is_bounded(Dim3 position, int axis) const {
    along(position, axis) += 1 << 20;
    NextBlock far = observer();
    return probe_block(launch_, position, far) && far.stored_lanes.empty() && far.stray_lanes.empty();
  }

  const ProbedLaunch& launch_;
  std::span<const uint64_t> highest_stores_;
  bool has_read_memory_;
  GlobalDefinedness& global_;
  Dim3 last_;
};

}  // namespace

void find_missed_output(const ProbedLaunch& launch, std::span<const uint64_t> highest_stores, bool has_read_memory,
                        int order, GlobalDefinedness& global, sim::ThreadPool& threads) {
  if (is_library_kernel(*launch.kernel.program)) return;
  const OutputSearch search(launch, highest_stores, has_read_memory, global);
  std::vector<Extension> extensions = search.extensions();
  threads.run(static_cast<int>(extensions.size()), [&](int index) { search.try_out(extensions[index]); });
  for (const Extension& extension : extensions) {
    for (const auto& [area, store] : extension.missed) {
      if (area->missed_address != 0) continue;
      area->missed = {.source = launch.kernel.sources.source_of(store.instruction),
                      .launch = order,
                      .axis = extension.axis,
                      .lacks_threads = !extension.edge,
                      .allocation = area->info,
                      .offset = store.address - area->info.address};
      area->missed_values = area->values_from(area->missed.offset);
      area->missed_address = store.address;
    }
  }
}

}  // namespace warpwhy::observe
