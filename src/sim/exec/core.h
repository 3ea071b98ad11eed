// What the blocks of a launch share, and what those on one host thread share.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <utility>
#include <vector>

#include "sim/exec/observers.h"
#include "sim/exec/warp.h"
#include "sim/launch.h"
#include "support/padded_vector.h"

namespace warpwhy::sim {

struct Grid {
  Grid(const Program& program_to_run, LaunchConfig launch_config, Memory& global_memory);

  /// Global memory, or the kernel's parameters.
  Region find(uint64_t address);

  const Program& program;
  LaunchConfig config;
  Memory& memory;
  uint32_t warps_per_block;
  uint32_t shared_end;
  std::vector<std::array<Row, 3>> thread_ids;  ///< For each warp of a block: x, y and z.
  std::vector<Row> constant_storage;
  std::byte* constants = nullptr;  ///< Their end.
  std::atomic<Abort> abort = Abort::kNone;
};

/// What one memory instruction did last time.
struct SiteCache {
  static constexpr uint32_t kPhases = 32, kMostVisits = 64;
  /// See `prefetch_neighbours`. A prefetch that goes astray costs a walk of the page tables.
  static constexpr int kPrefetchedAlong = 128, kPrefetchedWarpsDown = 4, kLongestPrefetchedRow = 1 << 18;

  void add_visit(const Warp& warp, uint64_t base) {
    visits[visit_count++] = {base, static_cast<uint32_t>(warp.block->index), static_cast<uint32_t>(warp.instructions)};
  }

  /// With this pattern, the bases from `first_base` on are within bounds, and global ones lie at `data`.
  uint64_t first_base = 0, base_count = 0;
  std::byte* data = nullptr;
  const std::byte* last_place = nullptr;
  uint32_t announced_phases = 0;  ///< A bit for each, with this pattern and space.
  uint32_t watch = 0;             ///< See namespace `watch`.
  Space space = Space::kGlobal;
  uint8_t visit_count = 0;
  uint64_t watched_place = 0;  ///< What `watch` was asked for: a region's address, or a small number for a space.
  Region region;
  Pattern pattern;
  std::array<uint64_t, kPhases> repeats{};
  std::array<Visit, kMostVisits> visits;
  Region texels;  ///< For a texture, whose object lies in `region`.
};

struct alignas(kFalseSharingBytes) Core {
  Core(Grid& launch_grid, std::vector<Observer*> thread_observers);

  Frame* take_frame(uint32_t function) {
    Frame*& spare = spare_frames[function];
    if (spare == nullptr) [[unlikely]]
      return make_frame(function);
    return std::exchange(spare, spare->next_spare);
  }
  Frame* make_frame(uint32_t function);
  void give_back(Frame* frame) { frame->next_spare = std::exchange(spare_frames[frame->function], frame); }

  /// Tells the observer of the site's repeats, and forgets what was announced. Due before its pattern changes.
  void report_repeats(uint32_t site);
  void report_visits(uint32_t site);

  Grid& grid;
  // Copies from the grid, as each warp would otherwise start by following a chain of pointers to them.
  const Segment* segments = grid.program.segments.data();
  std::byte* constants = grid.constants;
  uint32_t first_segment = grid.program.functions.front().first_segment;
  uint32_t local_bytes = grid.program.functions.front().local_bytes;
  uint32_t stack_bytes = grid.config.frame_bytes.empty() ? 0 : grid.config.frame_bytes.front();
  Observers observers;
  std::vector<SiteCache> sites;
  ExecutionCounts counts;
  std::vector<std::unique_ptr<Frame>> frames;
  /// The one that was used last is taken first: warps that run to their end one by one all use the same.
  PaddedVector<Frame*> spare_frames;
};

/// Tells the observers, and keeps the launch's gravest reason, so that the order of the blocks does not matter.
void note_abort(const Warp& warp, Mask lanes, uint32_t instruction, Abort reason, std::string_view what = {});

}  // namespace warpwhy::sim
