// From the files on the command line to something that the simulator can run.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/temp_folder.h"
#include "workflow/compile/compiler.h"
#include "workflow/listener.h"

namespace warpwhy::workflow {

struct Program {
  std::filesystem::path executable;
  std::filesystem::path toolkit;             ///< The one that compiled it; empty for the user's own executable.
  std::optional<TempFolder> build_folder;    ///< Holds the executable, if warpwhy compiled it.
  std::vector<std::string> library_folders;  ///< Where the loader finds the shared libraries that it was compiled with.
  std::filesystem::path interpreter;         ///< For a Python script, which is then the `executable`.
};

inline bool is_python_script(std::string_view file) { return file.ends_with(".py"); }

/// Compiles source files, or finds the one executable or script. Throws Error for anything else.
Program prepare_program(const std::vector<std::string>& files, const CompileOptions& options, int gpu_capability,
                        const Listener& listener, int newest_cuda = kCudaMajor);

/// Throws Error, with the way out, for a program that the simulator cannot run. `name` is what the user calls it.
void check_can_simulate(const Program& program, const std::string& name);

}  // namespace warpwhy::workflow
