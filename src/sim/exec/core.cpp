#include "sim/exec/core.h"

#include <algorithm>

#include "sim/address_spaces.h"
#include "sim/float_environment.h"
#include "sim/isa.h"

namespace warpwhy::sim {

Grid::Grid(const Program& program_to_run, LaunchConfig launch_config, Memory& global_memory)
    : program(program_to_run),
      config(std::move(launch_config)),
      memory(global_memory),
      warps_per_block(static_cast<uint32_t>((config.block.count() + kLanes - 1) / kLanes)),
      shared_end(config.dynamic_shared_bytes == 0
                     ? program.static_shared_end
                     : static_cast<uint32_t>(round_up(program.static_shared_end, 16)) + config.dynamic_shared_bytes),
      thread_ids(warps_per_block),
      constant_storage(rows_for(program.constants.size())) {
  Dim3 id{0, 0, 0};
  for (std::array<Row, 3>& ids : thread_ids) {
    for (int lane = 0; lane < kLanes; ++lane) {
      ids[0].lanes[lane] = id.x;
      ids[1].lanes[lane] = id.y;
      ids[2].lanes[lane] = id.z;
      if (++id.x == config.block.x) id = {0, id.y + 1, id.z};
      if (id.y == config.block.y) id = {0, 0, id.z + 1};
    }
  }
  auto* first = reinterpret_cast<std::byte*>(constant_storage.data());
  constants = std::copy(program.constants.begin(), program.constants.end(), first);

  const DefaultFloatEnvironment environment;
  Core core(*this, {});
  Warp warp{.core = &core};
  for (size_t index = 0; index < program.prologue.size(); index += 2) {
    const Op& op = program.prologue[index];
    op.run(&op, constants, constants, kAllLanes, &warp);
  }
}

Region Grid::find(uint64_t address) {
  if (!in_window(address, kParameterWindow)) return memory.find(address);
  return {kParameterWindow, config.parameters.size(), config.parameters.data()};
}

void note_abort(const Warp& warp, Mask lanes, uint32_t instruction, Abort reason, std::string_view what) {
  warp.core->observers.tell_all(&Observer::on_abort, warp, lanes, instruction, reason, what);
  std::atomic<Abort>& abort = warp.core->grid.abort;
  Abort known = abort;
  while ((known == Abort::kNone || reason < known) && !abort.compare_exchange_weak(known, reason)) {
  }
}

Core::Core(Grid& launch_grid, std::vector<Observer*> thread_observers)
    : grid(launch_grid),
      observers(std::move(thread_observers)),
      sites(grid.program.sites.size()),
      counts{PaddedVector<SegmentCount>(grid.program.segments.size()),
             PaddedVector<uint64_t>(grid.program.guards.size())},
      spare_frames(grid.program.functions.size()) {}

[[gnu::flatten]] void Core::report_repeats(uint32_t site) {
  SiteCache& cache = sites[site];
  if (cache.space == Space::kShared) observers.report_shared_loads();
  for_each_lane(std::exchange(cache.announced_phases, 0), [&](int phase) {
    const uint64_t count = std::exchange(cache.repeats[phase], 0);
    if (count > 0)
      observers.tell(Topic::kRequests, &Observer::on_repeats, site, cache.space, phase, cache.pattern, count);
  });
  cache.base_count = 0;
  report_visits(site);
}

void Core::report_visits(uint32_t site) {
  SiteCache& cache = sites[site];
  const size_t count = std::exchange(cache.visit_count, 0);
  if (count == 0 || cache.space == Space::kConstant) return;
  observers.tell(Topic::kVisits, &Observer::on_visits, site, cache.pattern, std::span(cache.visits.data(), count));
}

Frame* Core::make_frame(uint32_t function) {
  Frame& frame = *frames.emplace_back(std::make_unique<Frame>());
  frame.storage.resize(rows_for(grid.program.functions[function].register_bytes));
  frame.registers = reinterpret_cast<std::byte*>(frame.storage.data());
  frame.function = function;
  return &frame;
}

}  // namespace warpwhy::sim
