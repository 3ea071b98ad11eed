#pragma once

#include <filesystem>

namespace warpwhy {

/// A new private folder, which is removed with its contents when this object ends.
class TempFolder {
 public:
  /// In $TMPDIR, or else /tmp.
  TempFolder();
  explicit TempFolder(const std::filesystem::path& parent);
  TempFolder(TempFolder&& other) noexcept;
  TempFolder& operator=(TempFolder&& other) noexcept;
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  /// Absolute.
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace warpwhy
