#include "analysis/races/global_shadow.h"

#include <algorithm>
#include <cstring>

#include "analysis/races/written_pointers.h"

namespace warpwhy::analysis {

GlobalShadow::GlobalShadow(const sim::Program& program, std::span<const std::byte> parameters,
                           sim::DeviceMemory& memory)
    : memory_(memory), last_area_of_site_(program.sites.size()) {
  const std::optional<std::vector<uint32_t>> offsets = find_written_pointers(program);
  if (!offsets) return;
  written_.emplace();
  for (const uint32_t offset : *offsets) {
    uint64_t pointer = 0;
    if (offset + sizeof pointer > parameters.size()) continue;
    std::memcpy(&pointer, &parameters[offset], sizeof pointer);
    // The nearest, as a pointer may be to an array's end.
    if (const std::optional<sim::Allocation> target = memory.nearest(pointer)) written_->insert(target->region.address);
  }
}

void GlobalShadow::forget(uint64_t address) {
  const auto found = areas_.upper_bound(address);
  if (found == areas_.end() || found->second.region.address != address) return;
  std::replace(last_area_of_site_.begin(), last_area_of_site_.end(), &found->second, static_cast<Area*>(nullptr));
  areas_.erase(found);
}

GlobalShadow::Area& GlobalShadow::find_area(uint64_t address) {
  const auto found = areas_.upper_bound(address);
  if (found != areas_.end() && found->second.region.holds(address, 1)) return found->second;

  const sim::Region region = memory_.find(address);
  const std::optional<sim::Allocation> holder = memory_.nearest(address);
  Area& area = areas_[region.address + region.bytes];
  area.region = region;
  // A variable can be written by its name, and of borrowed memory nothing is known.
  if (!written_ || written_->contains(region.address) || !holder || holder->kind == sim::MemoryKind::kVariable) {
    area.sectors.emplace(region.address, region.bytes);
  }
  return area;
}

}  // namespace warpwhy::analysis
