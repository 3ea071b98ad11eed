#include "workflow/compile/libraries.h"

#include <algorithm>

#include "binary/elf_file.h"
#include "binary/executable.h"
#include "binary/mapped_file.h"
#include "support/environment.h"
#include "support/text.h"
#include "workflow/compile/nvcc_command.h"
#include "workflow/workspace.h"

namespace warpwhy::workflow {
namespace {

namespace fs = std::filesystem;

/// Those of one kind in its dynamic section. A script has none.
std::vector<std::string> dynamic_names(const fs::path& path, Elf64_Sxword tag) {
  const binary::MappedFile file(path);
  if (!binary::has_elf_magic(file.bytes())) return {};
  std::vector<std::string> names;
  for (const fs::path name : binary::ElfFile(file.bytes()).dynamic_strings(tag)) names.push_back(name.filename());
  return names;
}

/// The name by which a program asks for the library: its soname, or else its file's.
std::string loader_name(const fs::path& library) {
  const std::vector<std::string> names = dynamic_names(library, DT_SONAME);
  return names.empty() ? library.filename().string() : names.front();
}

std::vector<fs::path> folders_of_flags(const std::vector<std::string>& flags) {
  std::vector<fs::path> folders;
  for (size_t at = 0; at < flags.size(); ++at) {
    std::string_view list;
    for (const std::string_view name : {"-L", "--library-path"}) {
      if (!flags[at].starts_with(name)) continue;
      list =
          flags[at] == name && at + 1 < flags.size() ? flags[at + 1] : std::string_view(flags[at]).substr(name.size());
    }
    if (list.starts_with('=')) list.remove_prefix(1);
    for (const std::string_view folder : split(list, ',')) {
      if (!folder.empty()) folders.emplace_back(folder);
    }
  }
  return folders;
}

}  // namespace

std::vector<fs::path> linker_search_path(const CompileJob& job) {
  std::vector<fs::path> folders = folders_of_flags(nvcc_flags(job));
  const std::string variable = environment_variable("LIBRARY_PATH").value_or("");
  for (const std::string_view folder : split(variable, ':')) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  return folders;
}

std::vector<std::string> cuda_libraries_of(const fs::path& executable) {
  std::vector<std::string> names = dynamic_names(executable, DT_NEEDED);
  std::erase_if(names, [](const std::string& name) { return !binary::is_cuda_library(name); });
  return names;
}

std::vector<fs::path> automatic_libraries(const Toolkit& toolkit) {
  const std::string major = std::to_string(toolkit.major);
  std::vector<fs::path> libraries;
  for (const std::string& name :
       {"libcublas.so." + major, "libcublasLt.so." + major, "libnvrtc.so." + major, std::string("libcurand.so.10")}) {
    const fs::path usual = toolkit.root() / "lib64" / name, of_wheel = toolkit.root() / "lib" / name;
    if (fs::exists(usual) || fs::exists(of_wheel)) libraries.push_back(fs::exists(usual) ? usual : of_wheel);
  }
  return libraries;
}

std::vector<std::string> loader_search_path(const CompileJob& job, const fs::path& executable) {
  const fs::path links = executable.parent_path() / ".libraries";
  fs::create_directory(links);
  std::vector<fs::path> folders;
  for (const fs::path file : job.files) {
    if (!is_shared_library(file)) continue;
    // From its own folder it also finds the libraries beside it. But there its soname may be missing, or another's.
    const fs::path library = fs::absolute(file), name = loader_name(library);
    std::error_code ignored;
    if (!fs::equivalent(library, library.parent_path() / name, ignored)) {
      fs::create_symlink(library, links / name, ignored);
      folders.insert(folders.begin(), links);
    }
    folders.push_back(library.parent_path());
  }
  for (const fs::path& folder : folders_of_flags(nvcc_flags(job))) {
    // The toolkit's stubs are only for linking, and would hide the driver.
    if (!(fs::absolute(folder) / "").lexically_normal().native().ends_with("/stubs/")) {
      folders.push_back(fs::absolute(folder));
    }
  }
  const std::vector<fs::path> automatic = automatic_libraries(job.toolkit);
  const bool needs_toolkit = std::ranges::any_of(dynamic_names(executable, DT_NEEDED), [](const std::string& name) {
    return binary::is_cuda_library(name) || name.starts_with("libnvrtc");
  });
  if (needs_toolkit && !automatic.empty()) folders.push_back(automatic.front().parent_path());
  std::vector<std::string> search_path;
  for (const fs::path& folder : folders) {
    search_path.push_back(is_plain_path(folder) ? folder : links / std::to_string(search_path.size()));
    if (!is_plain_path(folder)) fs::create_directory_symlink(folder, search_path.back());
  }
  return search_path;
}

}  // namespace warpwhy::workflow
