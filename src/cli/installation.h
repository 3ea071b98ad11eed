// warpwhy's own files, found from the executable's place so that the whole tree can be moved.
#pragma once

#include <filesystem>

namespace warpwhy::cli {

/// The CUDA version whose runtime the stand-in replaces.
inline constexpr int kCudaMajor = 13;

/// The folder that holds bin, lib and share.
std::filesystem::path installation_root();

/// These throw Error if the installation lacks them.
std::filesystem::path gpu_folder();
std::filesystem::path bench_executable();
std::filesystem::path stand_in_runtime();
std::filesystem::path io_hook_library();
std::filesystem::path kernel_launcher();
std::filesystem::path rule_page_folder();

}  // namespace warpwhy::cli
