#include "cli/workspace.h"

namespace warpwhy::cli {

bool is_plain_path(const std::filesystem::path& path) {
  return path.native().find_first_of(" \t\n:;,$`\\\"'") == std::string::npos;
}

TempFolder make_workspace() {
  TempFolder folder;
  return is_plain_path(folder.path()) ? std::move(folder) : TempFolder("/tmp");
}

}  // namespace warpwhy::cli
