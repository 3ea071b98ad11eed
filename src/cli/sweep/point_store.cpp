#include "cli/sweep/point_store.h"

#include <unistd.h>

#include <chrono>

#include "cli/compile/cache.h"
#include "cli/installation.h"
#include "gpu/catalog.h"
#include "profile/saved_run.h"
#include "support/digest.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace warpwhy::cli {
namespace {

namespace fs = std::filesystem;

bool make_writable_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  return !error && ::access(folder.c_str(), W_OK | X_OK) == 0;
}

/// Sweeps that were never resumed would otherwise stay for ever.
void remove_abandoned_points(const fs::path& folder) {
  constexpr std::chrono::hours kLongestKept(24 * 30);
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const fs::file_time_type written = entry.last_write_time(error);
    if (!error && written < fs::file_time_type::clock::now() - kLongestKept) fs::remove_all(entry.path(), error);
  }
}

/// Its size and time, which serve for a data file of any size. Empty if there is no such file.
std::string stamp_of(const fs::path& file) {
  std::error_code error;
  const uintmax_t bytes = fs::file_size(file, error);
  return error ? "" : fmt::format("{} {}", bytes, fs::last_write_time(file, error).time_since_epoch().count());
}

}  // namespace

PointStore::PointStore(const fs::path& chosen, const fs::path& fallback) : folder_(fallback) {
  if (!chosen.empty()) {
    if (!make_writable_folder(chosen)) fail("--keep {}: that is not a folder that can be written", chosen.string());
    folder_ = fs::absolute(chosen);
  } else if (const fs::path cache = cache_folder(); !cache.empty() && make_writable_folder(cache / "sweeps")) {
    folder_ = fs::absolute(cache / "sweeps");
    remove_abandoned_points(folder_);
  }
}

fs::path PointStore::file_for(const RunRequest& request, std::vector<std::string> words,
                              const std::string& digests) const {
  words.insert(words.end(), {digests, fs::current_path(), read_file(gpu::find_gpu_file(request.gpu, gpu_folder())),
                             stamp_of("/proc/self/exe"), stamp_of(stand_in_runtime(kCudaMajor))});
  for (const std::string& argument : request.arguments) {
    words.push_back(stamp_of(argument) + stamp_of(argument.substr(argument.find('=') + 1)));
  }
  return folder_ / (digest_of(join(words, {"\0", 1})) + ".json");
}

std::optional<profile::Profile> PointStore::load(const fs::path& file) {
  try {
    return profile::from_json(read_file(file), file.native());
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace warpwhy::cli
