#include "gpu/catalog.h"

#include <algorithm>
#include <cctype>

#include "support/error.h"
#include "support/text.h"

namespace warpwhy::gpu {
namespace {

/// "RTX 3060-Ti" gives "rtx3060ti".
std::string letters_and_digits(std::string_view name) {
  std::string key;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::isalnum(byte) != 0) key += static_cast<char>(std::tolower(byte));
  }
  return key;
}

/// Whether `key` is the short name with its series left out ("3060ti") or with more of the full name ("a100sxm4").
/// Never less of the model: a 3060 is not a 3060 Ti.
bool is_called(const std::string& key, const std::string& id, const std::string& full_name) {
  for (const std::string series : {"rtx", "gtx", "nvs"}) {
    if (series + key == id) return true;
  }
  const std::string word = key.substr(std::min(id.size(), key.size()));
  return key.starts_with(id) &&
         (full_name.starts_with(key) || (id.starts_with('h') && (word == "sxm" || word == "sxm5")));
}

}  // namespace

std::string short_name(std::string_view name) {
  std::string key = letters_and_digits(name);
  for (const std::string_view brand : {"nvidia", "geforce", "tesla"}) {
    if (key.starts_with(brand)) key.erase(0, brand.size());
  }
  return key;
}

std::vector<std::string> list_gpus(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".json") names.push_back(entry.path().stem().string());
  }
  if (error) fail("cannot read warpwhy's GPU files in {}: {}", folder.string(), error.message());
  std::sort(names.begin(), names.end());
  return names;
}

std::filesystem::path find_gpu_file(const std::string& name_or_file, const std::filesystem::path& folder) {
  const auto file_of = [&](const std::string& name) { return std::filesystem::absolute(folder / (name + ".json")); };
  const std::vector<std::string> names = list_gpus(folder);
  const bool is_path = name_or_file.find_first_of("/.") != std::string::npos;
  const std::string key = short_name(name_or_file);

  // A shipped name wins over a file that happens to share it, such as a program called h100.
  for (const std::string& name : names) {
    if (!is_path && short_name(name) == key) return file_of(name);
  }
  std::error_code ignored;
  if (std::filesystem::exists(name_or_file, ignored)) return std::filesystem::absolute(name_or_file);
  for (const std::string& name : names) {
    if (!is_path && is_called(key, name, short_name(load_gpu(file_of(name)).name))) return file_of(name);
  }
  fail(
      "unknown GPU '{}': there is no such file, and the known names are {}\nFor another card, name a file that holds "
      "its deviceQuery output.",
      name_or_file, join(names, ", "));
}

void check_can_run_programs(const Gpu& gpu) {
  if (gpu.major >= 2) return;
  fail(
      "the {} cannot be simulated: its compute capability is {}.{}, which has none of the generic addresses, calls, "
      "IEEE "
      "floats and caches that nvcc's code and warpwhy's counters assume\n"
      "Name a card of capability 2.0 or later, such as gtx480. `warpwhy device` and `warpwhy occupancy` do take this "
      "one.",
      gpu.name, gpu.major, gpu.minor);
}

}  // namespace warpwhy::gpu
