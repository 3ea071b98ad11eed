#include "gpu/features.h"

#include <array>
#include <map>

namespace warpwhy::gpu {

std::span<const Feature> all_features() {
  static constexpr auto kFeatures = std::to_array<Feature>({
      {"texture_1d", "Largest 1D texture"},
      {"texture_2d", "Largest 2D texture"},
      {"texture_3d", "Largest 3D texture"},
      {"layered_texture_1d", "Largest layered 1D texture, by layers"},
      {"layered_texture_2d", "Largest layered 2D texture, by layers"},
      {"texture_alignment_bytes", "Texture alignment, in bytes"},
      {"surfaces_need_alignment", "Surfaces must be aligned"},
      {"largest_pitch_bytes", "Largest pitch, in bytes"},
      {"concurrent_kernels", "Runs several kernels at once"},
      {"integrated", "Integrated, sharing the host's memory"},
      {"maps_host_memory", "Maps page-locked host memory"},
      {"unified_addressing", "Unified addressing"},
      {"managed_memory", "Managed memory"},
      {"compute_preemption", "Compute preemption"},
      {"cooperative_launch", "Cooperative launch"},
      {"multi_device_launch", "Cooperative launch on several GPUs"},
      {"kernel_time_limit", "Time limit on kernels"},
      {"compute_mode", "Compute mode"},
      {"pci", "PCI domain / bus / device"},
      {"peer_access", "Peer access to devices"},
      {"driver_mode", "Windows driver model"},
      {"driver_version", "CUDA driver version"},
      {"runtime_version", "CUDA runtime version"},
  });
  return kFeatures;
}

std::optional<std::string> typical_feature(std::string_view key, int capability) {
  const auto by_age = [capability](const char* tesla, const char* fermi, const char* kepler, const char* pascal) {
    if (capability < 30) return capability < 20 ? tesla : fermi;
    return capability < 60 ? kepler : pascal;
  };
  const bool is_tegra = capability == 32 || capability == 53 || capability == 62 || capability == 72 ||
                        capability == 87 || capability == 101 || capability == 110 || capability == 121;
  const std::map<std::string_view, std::string> features = {
      {"texture_1d", by_age("8192", "65536", "65536", "131072")},
      {"texture_2d", by_age("65536 x 32768", "65536 x 65535", "65536 x 65536", "131072 x 65536")},
      {"texture_3d", by_age("2048 x 2048 x 2048", "2048 x 2048 x 2048", "4096 x 4096 x 4096", "16384 x 16384 x 16384")},
      {"layered_texture_1d", by_age("8192 x 512", "16384 x 2048", "16384 x 2048", "32768 x 2048")},
      {"layered_texture_2d",
       by_age("8192 x 8192 x 512", "16384 x 16384 x 2048", "16384 x 16384 x 2048", "32768 x 32768 x 2048")},
      {"texture_alignment_bytes", capability < 20 ? "256" : "512"},
      {"surfaces_need_alignment", "yes"},
      {"largest_pitch_bytes", "2147483647"},
      {"concurrent_kernels", yes_or_no(capability >= 20)},
      {"integrated", yes_or_no(is_tegra)},
      {"maps_host_memory", yes_or_no(capability >= 12)},
      {"unified_addressing", yes_or_no(capability >= 20)},
      {"managed_memory", yes_or_no(capability >= 30)},
      {"compute_preemption", yes_or_no(capability >= 60)},
      {"cooperative_launch", yes_or_no(capability >= 60)},
  };
  const auto found = features.find(key);
  return found == features.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace warpwhy::gpu
