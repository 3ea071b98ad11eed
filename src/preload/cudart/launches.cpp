#include "preload/cudart/launches.h"

#include <span>

#include "preload/cudart/device_description.h"

namespace warpwhy::cudart {

void apply_launch_attribute(const gpu::Gpu& gpu, cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value,
                            LaunchShape& shape) {
  switch (id) {
    case cudaLaunchAttributeCooperative: shape.cooperative = value.cooperative != 0; break;
    case cudaLaunchAttributePreferredSharedMemoryCarveout:
      if (value.sharedMemCarveout > 100) refuse(cudaErrorInvalidValue, "a carve-out is a percentage, from 0 to 100");
      shape.carveout_percent = static_cast<int>(value.sharedMemCarveout);
      break;
    case cudaLaunchAttributeClusterDimension:
      shape.cluster = Dim3{value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
      if (*shape.cluster == Dim3{0, 0, 0}) shape.cluster.reset();
      break;
    case cudaLaunchAttributeProgrammaticStreamSerialization:
      shape.starts_early = value.programmaticStreamSerializationAllowed != 0;
      break;
    case cudaLaunchAttributeAccessPolicyWindow: check_access_policy(gpu, value.accessPolicyWindow); break;
    case cudaLaunchAttributeMemSyncDomain:
      check_enumerator(value.memSyncDomain, cudaLaunchMemSyncDomainRemote, "cudaLaunchMemSyncDomain");
      break;
    // Hints, which a GPU too is free to ignore.
    case cudaLaunchAttributeIgnore:
    case cudaLaunchAttributeClusterSchedulingPolicyPreference:
    case cudaLaunchAttributePriority:
    case cudaLaunchAttributeMemSyncDomainMap:
    case cudaLaunchAttributePreferredClusterDimension: break;
    default: unsupported(fmt::format("the launch attribute with cudaLaunchAttributeID {}", static_cast<int>(id)));
  }
}

LaunchShape shape_of(const gpu::Gpu& gpu, const cudaLaunchConfig_t& config) {
  LaunchShape shape{shape_of(config.gridDim), shape_of(config.blockDim), config.dynamicSmemBytes};
  if (config.numAttrs == 0) return shape;
  for (const cudaLaunchAttribute& attribute : std::span(&required(config.attrs), config.numAttrs))
    apply_launch_attribute(gpu, attribute.id, attribute.val, shape);
  return shape;
}

}  // namespace warpwhy::cudart
