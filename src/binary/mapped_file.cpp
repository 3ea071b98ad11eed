#include "binary/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace warpwhy::binary {

MappedFile::MappedFile(const std::filesystem::path& path) {
  std::error_code error;
  size_ = std::filesystem::file_size(path, error);
  if (error) fail("cannot read {}: {}", path.string(), error.message());
  if (size_ == 0) return;

  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  data_ = file < 0 ? MAP_FAILED : mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file, 0);
  error.assign(errno, std::generic_category());
  if (file >= 0) close(file);
  if (data_ == MAP_FAILED) fail("cannot read {}: {}", path.string(), error.message());
}

MappedFile::~MappedFile() {
  if (data_ != nullptr) munmap(data_, size_);
}

}  // namespace warpwhy::binary
