// Finished points, as saved runs named after all that went into them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/run/profile_program.h"

namespace warpwhy::cli {

class PointStore {
 public:
  /// An empty `chosen` means the cache. Throws Error if a chosen folder cannot be written.
  PointStore(const std::filesystem::path& chosen, const std::filesystem::path& fallback);

  const std::filesystem::path& folder() const { return folder_; }

  /// `words` are the point's command, and `digests` those of its executable and its standard input. It also depends on
  /// the GPU's file, the files that the arguments name, the working folder and warpwhy's own build.
  std::filesystem::path file_for(const RunRequest& request, std::vector<std::string> words,
                                 const std::string& digests) const;

  /// Empty for a file that is missing or damaged.
  static std::optional<profile::Profile> load(const std::filesystem::path& file);

 private:
  std::filesystem::path folder_;
};

}  // namespace warpwhy::cli
