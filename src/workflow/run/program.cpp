#include "workflow/run/program.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "binary/executable.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"
#include "workflow/compile/libraries.h"
#include "workflow/installation.h"
#include "workflow/workspace.h"

namespace warpwhy::workflow {
namespace {

namespace fs = std::filesystem;

constexpr const char* kWhatRunTakes =
    "Name source files (.cu, .cpp, .cc, .cxx, .c), one executable or one Python script.";

void check_readable(const std::string& file) {
  if (::access(file.c_str(), R_OK) != 0) fail("cannot read {}: {}\n{}", file, system_message(errno), kWhatRunTakes);
  if (fs::is_directory(file)) fail("{} is a folder\n{}", file, kWhatRunTakes);
}

bool is_script(const fs::path& file) {
  std::ifstream stream(file);
  return stream.get() == '#' && stream.get() == '!';
}

void check_source(const std::string& file) {
  if (!is_source_file(file) && !is_linker_input(file)) {
    fail("{} is not a source file\n{} The program's own arguments go after --.", file, kWhatRunTakes);
  }
  check_readable(file);
  if (!fs::is_regular_file(file)) fail("{} is not an ordinary file, and nvcc must read it more than once", file);
}

Program compile_program(TempFolder folder, const CompileJob& job, const Listener& listener) {
  const fs::path first_source = *std::find_if(job.files.begin(), job.files.end(), is_source_file);
  const fs::path executable = folder.path() / first_source.stem();
  compile(job, executable, listener);
  std::vector<std::string> library_folders = loader_search_path(job, executable);
  return {executable, job.toolkit.root(), std::move(folder), std::move(library_folders)};
}

/// The Python that the user would start, unless warpwhy was installed among the script's packages and called by its
/// path.
fs::path find_python(const std::string& script) {
  const fs::path root = installation_root();
  const bool is_for_warpwhy_alone = fs::exists(root / "pipx_metadata.json") || fs::exists(root / "uv-receipt.toml");
  if (!environment_variable("VIRTUAL_ENV") && fs::exists(root / "pyvenv.cfg") && !is_for_warpwhy_alone)
    return root / "bin/python3";
  const std::optional<fs::path> python = find_on_path("python3");
  if (!python) fail("{} needs Python, and there is no python3 in $PATH", script);
  return *python;
}

Program prepare_script(const std::string& script) {
  check_readable(script);
  const bool names_its_python = is_executable_file(script) && is_script(script);
  return {.executable = script.find('/') == std::string::npos && names_its_python ? "./" + script : script,
          .interpreter = names_its_python ? fs::path() : find_python(script)};
}

fs::path find_executable(const std::string& name) {
  if (std::error_code ignored; name.find('/') == std::string::npos && !fs::exists(name, ignored)) {
    if (const std::optional<fs::path> on_path = find_on_path(name)) return fs::absolute(*on_path);
  }
  check_readable(name);
  if (!fs::is_regular_file(name) || (!binary::inspect_executable(name).is_executable && !is_script(name))) {
    fail("{} is neither a source file nor a program\n{}{}", name, kWhatRunTakes,
         name.ends_with(".json") ? " `warpwhy report` shows a saved run." : "");
  }
  if (!is_executable_file(name)) fail("{} may not be executed\nAllow it with `chmod +x`.", name);
  return name.find('/') == std::string::npos ? "./" + name : name;
}

}  // namespace

Program prepare_program(const std::vector<std::string>& files, const CompileOptions& options, int gpu_capability,
                        const Listener& listener, int newest_cuda) {
  if (is_source_file(files.at(0)) ||
      (is_linker_input(files[0]) && std::any_of(files.begin(), files.end(), is_source_file))) {
    std::for_each(files.begin(), files.end(), check_source);
    TempFolder folder = make_workspace();  // First, as nvcc's own words for a bad $TMPDIR mislead.
    return compile_program(std::move(folder), {find_toolkit(newest_cuda), files, options, gpu_capability}, listener);
  }
  const bool is_python = is_python_script(files[0]);
  Program program = is_python ? prepare_script(files[0]) : Program{find_executable(files[0])};
  if (files.size() > 1) {
    fail("{} is {}, so it must be the only file, but {} follows\nThe program's own arguments go after --.", files[0],
         is_python ? "a script" : "an executable", files[1]);
  }
  if (!options.empty()) {
    fail("{} is {}, so -D, -I, --legacy and --nvcc-flags would change nothing\nRemove them, or name its source files.",
         files[0], is_python ? "a script" : "already compiled");
  }
  return program;
}

void check_can_simulate(const Program& program, const std::string& name) {
  const binary::Executable facts = binary::inspect_executable(program.executable);
  if (facts.runtime == binary::RuntimeLinkage::kStaticAndStripped) {
    fail(
        "{} holds the static CUDA runtime and has been stripped, so the simulator cannot find the calls to stand in "
        "for\nBuild it without `strip` or `-s`, link it with `nvcc -cudart shared`, or use --on gpu.",
        name);
  }
  const bool has_stand_in = facts.runtime_major == kCudaMajor || facts.runtime_major == kOlderCudaMajor;
  if (facts.runtime != binary::RuntimeLinkage::kNone && !has_stand_in) {
    fail(
        "{} was built with CUDA {}, and the simulator stands in only for CUDA {} and {}\n"
        "Build it with one of those, name its source files, or use --on gpu.",
        name, facts.runtime_major, kOlderCudaMajor, kCudaMajor);
  }
  if (facts.has_device_code && !facts.has_ptx) {
    fail(
        "{} holds only machine code, and the simulator needs PTX\n"
        "Compile it with `-arch=sm_90` or `-gencode arch=compute_90,code=compute_90`, which keep the PTX.",
        name);
  }
}

}  // namespace warpwhy::workflow
