#include "model/block_room.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace warpwhy::model {

namespace {

/// Left to itself, the driver makes room for about twice the blocks, as far as that leaves L1 half of the whole.
int default_carveout(const gpu::Gpu& gpu, int blocks, int block_bytes) {
  if (blocks <= 2 || gpu.limits.shared_reserved_per_block == 0) return 0;
  return std::min(std::min(2 * blocks + 1, gpu.limits.blocks_per_sm) * block_bytes,
                  static_cast<int>(gpu.timing.l1_bytes / 2));
}

}  // namespace

int shared_carveout(const gpu::Gpu& gpu, const record::LaunchShape& shape) {
  const auto blocks = static_cast<int>(shape.blocks_per_sm);
  const int block_bytes = shape.shared_bytes_per_block + gpu.limits.shared_reserved_per_block;
  const int preferred = shape.carveout_percent < 0 ? default_carveout(gpu, blocks, block_bytes)
                                                   : gpu.limits.shared_per_sm / 100 * shape.carveout_percent;
  const int wanted = std::max(blocks * block_bytes, preferred);
  const std::vector<int>& sizes = gpu.limits.shared_carveouts;
  const auto size = std::lower_bound(sizes.begin(), sizes.end(), wanted);
  return size == sizes.end() ? gpu.limits.shared_per_sm : *size;
}

uint32_t blocks_in_shared(const gpu::Gpu& gpu, const record::LaunchShape& shape) {
  // A cluster starts only as a whole, and the driver keeps room for every block's reserved bytes.
  if (shape.cluster_blocks > 1) return 0;
  const int reserved = gpu.limits.shared_reserved_per_block;
  const int bytes = std::max(shared_carveout(gpu, shape), gpu.limits.blocks_per_sm * reserved);
  return std::min(gpu.limits.blocks_per_sm, bytes / std::max(1, shape.shared_bytes_per_block + reserved));
}

BlockRoom::BlockRoom(uint32_t whole_blocks, uint32_t most_blocks, uint32_t warps_per_block)
    : warps_per_block_(warps_per_block), free_slots_(whole_blocks * warps_per_block), free_places_(most_blocks) {
  std::iota(free_places_.rbegin(), free_places_.rend(), 0);
  open(0);
}

double BlockRoom::next_opening() const {
  return openings_.empty() ? std::numeric_limits<double>::infinity() : openings_.front().time;
}

uint32_t BlockRoom::admit() {
  const uint32_t place = openings_.front().place;
  openings_.pop_front();
  return place;
}

void BlockRoom::end_block(uint32_t place, double time) {
  free_places_.push_back(place);
  open(time);
}

void BlockRoom::open(double time) {
  for (; free_slots_ >= warps_per_block_ && !free_places_.empty(); free_slots_ -= warps_per_block_) {
    openings_.push_back({time, free_places_.back()});
    free_places_.pop_back();
  }
}

}  // namespace warpwhy::model
