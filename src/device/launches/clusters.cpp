#include "device/launches/clusters.h"

#include <algorithm>

#include "device/launches/launch_limits.h"

namespace warpwhy::device {
namespace {

constexpr int kLargestPortableCluster = 8, kLargestCluster = 16;

std::optional<Dim3> required_cluster(const Function& function) {
  if (function.kernel->required_cluster) return function.kernel->required_cluster;
  const auto& [x, y, z] = function.wanted_cluster;
  if (x == 0 && y == 0 && z == 0) return std::nullopt;
  return Dim3{x, y, z};
}

}  // namespace

int most_blocks_in_a_cluster(const Function& function) {
  const int most = function.allows_large_clusters ? kLargestCluster : kLargestPortableCluster;
  return function.kernel->max_cluster_blocks > 0 ? std::min(most, function.kernel->max_cluster_blocks) : most;
}

std::optional<Dim3> checked_cluster(const gpu::Gpu& gpu, const Function& function, std::optional<Dim3> asked) {
  const std::optional<Dim3> required = required_cluster(function);
  if (asked && required && *asked != *required) {
    refuse(Status::kInvalidClusterSize, "the kernel needs clusters of exactly {} x {} x {} blocks", required->x,
           required->y, required->z);
  }
  const std::optional<Dim3> cluster = asked ? asked : required;
  if (!cluster) {
    if (function.kernel->needs_cluster)
      refuse(Status::kInvalidClusterSize, "the kernel needs its launch to name the size of a cluster");
    return std::nullopt;
  }
  if (cluster->count() > 1) require_feature(gpu, Feature::kClusters, "a launch in clusters");
  const int most = most_blocks_in_a_cluster(function);
  if (cluster->count() == 0 || cluster->count() > static_cast<uint64_t>(most)) {
    const bool could_have_more = most == kLargestPortableCluster && !function.allows_large_clusters;
    refuse(Status::kInvalidClusterSize, "a cluster of this kernel can have from 1 to {} blocks, not {}{}", most,
           cluster->count(), could_have_more ? "; cudaFuncAttributeNonPortableClusterSizeAllowed allows 16" : "");
  }
  return cluster;
}

void check_whole_clusters(Dim3 grid, Dim3 cluster) {
  if (grid.x % cluster.x == 0 && grid.y % cluster.y == 0 && grid.z % cluster.z == 0) return;
  refuse(Status::kInvalidClusterSize, "a grid of {} x {} x {} blocks is no whole number of clusters of {} x {} x {}",
         grid.x, grid.y, grid.z, cluster.x, cluster.y, cluster.z);
}

int resident_clusters(const gpu::Gpu& gpu, int blocks_per_sm, int cluster_blocks) {
  return gpu::sms_for_clusters(gpu, cluster_blocks) * blocks_per_sm / cluster_blocks;
}

}  // namespace warpwhy::device
