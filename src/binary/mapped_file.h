#pragma once

#include <filesystem>

#include "binary/bytes.h"

namespace warpwhy::binary {

/// A file's bytes, read from the disk only where they are looked at: CUDA programs can be very large.
class MappedFile {
 public:
  /// Throws Error, naming the file, if it cannot be read.
  explicit MappedFile(const std::filesystem::path& path);
  ~MappedFile();
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  Bytes bytes() const { return {static_cast<const std::byte*>(data_), size_}; }

 private:
  void* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace warpwhy::binary
