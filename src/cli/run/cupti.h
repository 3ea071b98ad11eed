// Finding CUPTI, NVIDIA's library for tools, through which the tracer sees a program.
#pragma once

#include <filesystem>
#include <vector>

namespace warpwhy::cli {

/// The folders in which CUDA's libraries may lie without the loader knowing: a toolkit's, or those of pip's wheels.
std::vector<std::filesystem::path> cuda_library_folders();

/// The library that $WARPWHY_CUPTI names, or else the first of the right version in those folders or the loader's.
/// Throws Error, with the way to get one.
std::filesystem::path find_cupti();

}  // namespace warpwhy::cli
