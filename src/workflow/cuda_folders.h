// Where CUDA may be on this computer. A root is a folder with bin and include in it, from an installer or from pip.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warpwhy::workflow {

/// In order: $CUDA_HOME, $CUDA_PATH, /usr/local/cuda and cuda-12, the Python environment that warpwhy was installed
/// into, the folder that `cuda_download_command` fills, and, in a build folder, what the build used. They need not
/// exist.
std::vector<std::filesystem::path> cuda_roots();

/// Those among the packages of `python3`. It takes a while, so it comes last.
std::vector<std::filesystem::path> python_cuda_roots();

/// The shell command that puts NVIDIA's compiler and CUPTI among `cuda_roots`, without root or a virtual environment.
std::string cuda_download_command();
/// Likewise for the CUPTI of CUDA 12.
std::string older_cupti_download_command();

}  // namespace warpwhy::workflow
