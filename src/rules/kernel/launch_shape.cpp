#include "rules/kernel/launch_shape.h"

#include <algorithm>

namespace warpwhy::rules {

uint32_t blocks_per_sm_with(const Case& where, int threads) {
  const gpu::Limits& limits = where.profile.gpu.limits;
  gpu::BlockNeeds needs = record::block_needs(where.profile, where.launch);
  const int64_t in_proportion = int64_t{needs.shared_bytes} * threads / std::max(needs.threads, 1);
  needs.shared_bytes = static_cast<int>(
      std::min<int64_t>(in_proportion, std::max(limits.shared_per_block, limits.shared_per_block_optin)));
  needs.threads = threads;
  return static_cast<uint32_t>(gpu::occupancy(where.profile.gpu, needs).blocks_per_sm);
}

int comfortable_block(const Case& where) {
  const uint64_t all_threads = where.launch.grid.count() * where.launch.block.count();
  int threads = 256;
  while (threads > gpu::kWarpSize && (all_threads / threads < static_cast<uint64_t>(where.profile.gpu.sm_count) ||
                                      blocks_per_sm_with(where, threads) == 0)) {
    threads /= 2;
  }
  return threads;
}

bool was_measured_to_be_long(const Case& where) {
  constexpr uint64_t kLongNs = 10'000;
  // The last, because a kernel's first launch may include loading it.
  return where.profile.launches[where.positions.back()].measured_ns >= kLongNs;
}

Draft finding_with_launch(const Case& where) {
  Draft finding;
  if (!where.kernel.source.file.empty()) label_host(finding, where.profile, where.launch.host_site, "launched here");
  return finding;
}

const char* block_size_caveat(const Case& where) {
  if (record::block_needs(where.profile, where.launch).shared_bytes == 0) return "";
  return " Resize the kernel's shared arrays to match.";
}

}  // namespace warpwhy::rules
