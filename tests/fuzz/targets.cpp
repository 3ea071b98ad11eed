#include "fuzz/targets.h"

#include <fstream>
#include <map>
#include <set>

#include "support/error.h"
#include "support/files.h"
#include "support/temp_folder.h"

namespace warpwhy::fuzz {

namespace fs = std::filesystem;

std::vector<Target> all_targets() {
  return {ptx_target(),       fatbin_target(),  cubin_target(), program_target(), gpu_target(),
          saved_run_target(), journal_target(), trace_target(), npy_target(),     graph_target()};
}

bool accepts(const Target& target, const std::string& input) {
  try {
    target.read(input);
    return true;
  } catch (const Error&) {
    return false;
  }
}

void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(fmt::format("it is not true that {}", property));
}

std::vector<std::string> files_of(const fs::path& folder, std::string_view prefix) {
  std::error_code missing;
  const std::set<fs::path> files(fs::directory_iterator(WARPWHY_SOURCE_DIR / folder, missing), {});
  std::vector<std::string> contents;
  for (const fs::path& file : files) {
    if (file.filename().native().starts_with(prefix)) contents.push_back(read_file(file));
  }
  return contents;
}

fs::path as_file(const std::string& name, const std::string& contents) {
  static std::map<std::string, TempFolder> folders;
  fs::path file = folders[name].path() / name;
  fs::remove(file);  // Some file systems wait for the disk when a file is cut to nothing.
  std::ofstream(file, std::ios::binary) << contents;
  return file;
}

}  // namespace warpwhy::fuzz
