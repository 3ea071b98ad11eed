#include "support/temp_folder.h"

#include <cerrno>
#include <cstdlib>
#include <string>
#include <utility>

#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"

namespace warpwhy {

TempFolder::TempFolder() : TempFolder(environment_variable("TMPDIR").value_or("/tmp")) {}

TempFolder::TempFolder(const std::filesystem::path& parent) {
  std::string name = std::filesystem::absolute(parent / "warpwhy-XXXXXX");
  if (::mkdtemp(name.data()) == nullptr) {
    fail("cannot make a temporary folder in {}: {}", parent.string(), system_message(errno));
  }
  path_ = name;
}

TempFolder::TempFolder(TempFolder&& other) noexcept : path_(std::exchange(other.path_, {})) {}

TempFolder& TempFolder::operator=(TempFolder&& other) noexcept {
  path_.swap(other.path_);
  return *this;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
}

}  // namespace warpwhy
