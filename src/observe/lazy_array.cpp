#include "observe/lazy_array.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "support/error.h"

namespace warpwhy::observe {
namespace {

// From here on calloc might clear used memory, where fresh pages cost nothing until they are touched.
constexpr size_t kSmallestMapping = size_t{1} << 20;

/// Each launch needs much the same shadows as the last, and clearing a page is far quicker than faulting it in.
class SpareMappings {
 public:
  static constexpr size_t kMostBytes = size_t{64} << 20;  ///< Of each kind, zeroed and not.

  void* take(size_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto found = spare_.find(bytes);
    if (found == spare_.end()) return nullptr;
    total_ -= bytes;
    return spare_.extract(found).mapped();
  }

  void give_back(void* memory, size_t bytes) {
    const std::lock_guard lock(mutex_);
    for (total_ += bytes; total_ > kMostBytes; spare_.erase(spare_.begin())) {
      munmap(spare_.begin()->second, spare_.begin()->first);
      total_ -= spare_.begin()->first;
    }
    spare_.emplace(bytes, memory);
  }

 private:
  std::mutex mutex_;
  std::multimap<size_t, void*> spare_;
  size_t total_ = 0;
};

SpareMappings& spare_mappings(bool are_zeroed) {
  static auto* const mappings = new SpareMappings[2];  // Never destroyed: a program's destructors may launch.
  return mappings[are_zeroed ? 1 : 0];
}

/// Parts that were hardly touched go without pages.
void clear_used_parts(std::byte* memory, size_t bytes) {
  constexpr size_t kPartBytes = size_t{2} << 20, kPageBytes = 4096, kPagesClearedPerFault = 8;
  for (size_t done = 0; done < bytes; done += kPartBytes) {
    const size_t part = std::min(kPartBytes, bytes - done);
    std::array<unsigned char, kPartBytes / kPageBytes> states{};
    mincore(memory + done, part, states.data());
    const size_t resident = std::ranges::count_if(states, [](unsigned char state) { return (state & 1) != 0; });
    if (kPagesClearedPerFault * resident * kPageBytes >= part) {
      std::memset(memory + done, 0, part);
    } else {
      madvise(memory + done, part, MADV_DONTNEED);
    }
  }
}

}  // namespace

/// A mapping is cleared now, when other threads mostly have work of their own. At its next use they would all wait.
void FreeArray::operator()(void* memory) const {
  if (bytes < kSmallestMapping) return std::free(memory);
  if (bytes > SpareMappings::kMostBytes) return static_cast<void>(munmap(memory, bytes));
  if (is_zeroed) clear_used_parts(static_cast<std::byte*>(memory), bytes);
  spare_mappings(is_zeroed).give_back(memory, bytes);
}

std::unique_ptr<void, FreeArray> allocate_array(size_t bytes, bool is_zeroed) {
  if (void* spare = bytes < kSmallestMapping ? nullptr : spare_mappings(is_zeroed).take(bytes))
    return {spare, {bytes, is_zeroed}};
  void* memory = bytes < kSmallestMapping
                     ? std::calloc(std::max<size_t>(bytes, 1), 1)
                     : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == nullptr || memory == MAP_FAILED) {
    fail("this computer has too little memory to check the program; `--check none` needs less");
  }
  // Page faults would take as long as the checks, and longer on several threads.
  if (bytes >= kSmallestMapping) madvise(memory, bytes, MADV_HUGEPAGE);
  return {memory, {bytes, is_zeroed}};
}

}  // namespace warpwhy::observe
