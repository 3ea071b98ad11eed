// A block's cp.async copies that nobody has waited for. On the card each may land at any time until then, so any
// access to its bytes races with it, even one by its own thread or after a barrier.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "observe/races/footprint.h"

namespace warpwhy::observe {

class PendingCopies {
 public:
  struct Copy {
    uint32_t warp = 0, base = 0, bytes = 0;
    uint16_t origin = 0;
    LaneOffsets lanes;
    uint32_t commits = 0;   ///< That its lanes have made since.
    uint32_t mbarrier = 0;  ///< The address of one that will tell of its end, plus one.
  };
  struct Overlap {
    int lane;
    uint32_t address;
    uint16_t copy_origin, copy_thread;
  };

  bool empty() const { return copies_.empty(); }
  void clear();
  void add(const Copy& copy, uint32_t shared_bytes);
  void commit(uint32_t warp, sim::Mask lanes);
  /// Returns the copies that are now complete.
  std::vector<Copy> wait(uint32_t warp, sim::Mask lanes, uint32_t groups_left);
  void arrive_at(uint32_t warp, sim::Mask lanes, uint32_t mbarrier);
  void on_phase_end(uint32_t mbarrier);

  std::optional<Overlap> find_overlap(uint64_t base, const sim::Pattern& pattern) const;

 private:
  struct Word {
    uint16_t origin = 0, thread = 0;
  };

  /// Calls `change` for the copies of these lanes, having split off those of other lanes.
  template <class Change>
  void change_copies(uint32_t warp, sim::Mask lanes, Change change);
  template <class Predicate>
  std::vector<Copy> complete(Predicate is_complete);
  void mark(const Copy& copy, bool is_pending);

  std::vector<Copy> copies_;
  std::vector<Word> words_;
  std::vector<uint64_t> pending_;  ///< A bit for each word.
};

}  // namespace warpwhy::observe
