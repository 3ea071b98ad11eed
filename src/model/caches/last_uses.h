#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace warpwhy::model {

/// Counts the distinct lines that were used after a given one. Time passes in generations, each a small part of the
/// cache.
class LastUses {
 public:
  explicit LastUses(uint64_t capacity) : generation_size_(std::max<uint64_t>(capacity / kGenerations, 1)) {}

  /// These two return the present generation.
  size_t add() {
    if (lines_.back() == generation_size_) lines_.push_back(0);
    ++lines_.back();
    return lines_.size() - 1;
  }

  size_t renew(size_t generation) {
    --lines_[generation];
    return add();
  }

  bool has_more_since(size_t generation, uint64_t limit) const {
    if ((lines_.size() - generation) * generation_size_ < limit) return false;
    uint64_t lines = lines_[generation] / 2;
    for (size_t later = lines_.size() - 1; later > generation && lines < limit; --later) lines += lines_[later];
    return lines >= limit;
  }

 private:
  static constexpr uint64_t kGenerations = 16;

  uint64_t generation_size_;
  std::vector<uint64_t> lines_{0};  ///< For each generation, the lines that were last used in it.
};

}  // namespace warpwhy::model
