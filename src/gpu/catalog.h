// The GPUs that ship with warpwhy: a file NAME.json for each, in one folder.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/gpu.h"

namespace warpwhy::gpu {

/// A card's name without brand, case and punctuation: "NVIDIA GeForce RTX 3060 Ti" gives "rtx3060ti".
std::string short_name(std::string_view name);

/// The names of the GPUs in `folder`, sorted.
std::vector<std::string> list_gpus(const std::filesystem::path& folder);

/// The absolute path of the file that `--gpu NAME|FILE` means, for `load_gpu`. Names match whatever their case and
/// punctuation. Throws Error, listing the known names, where there is none.
std::filesystem::path find_gpu_file(const std::string& name_or_file, const std::filesystem::path& folder);

/// Throws Error for a card that is too old to be simulated.
void check_can_run_programs(const Gpu& gpu);

}  // namespace warpwhy::gpu
