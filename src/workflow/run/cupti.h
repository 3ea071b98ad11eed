// Finding CUPTI, NVIDIA's library for tools, through which the tracer sees a program.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warpwhy::workflow {

/// The copies of one of CUDA's libraries that the loader may not know of: a toolkit's, or those of pip's wheels.
std::vector<std::filesystem::path> find_cuda_libraries(const std::string& name);

struct Cupti {
  std::filesystem::path library;
  int major = 0;  ///< That of its CUDA, and the newest whose programs it can trace.
};

/// The library that $WARPWHY_CUPTI names, or else the newest among those copies and the loader's. None is newer than
/// `newest_major`. Throws Error, with the way to get one.
Cupti find_cupti(int newest_major);

}  // namespace warpwhy::workflow
