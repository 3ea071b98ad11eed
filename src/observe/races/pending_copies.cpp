#include "observe/races/pending_copies.h"

#include <algorithm>

#include "sim/isa.h"

namespace warpwhy::observe {

void PendingCopies::mark(const Copy& copy, bool is_pending) {
  sim::for_each_lane(copy.lanes.mask, [&](int lane) {
    const Word word{copy.origin, static_cast<uint16_t>(copy.warp * sim::kLanes + lane)};
    const uint32_t first = (copy.base + copy.lanes.offsets[lane]) / 4, count = copy.bytes / 4;
    std::fill_n(&words_[first], count, word);
    const uint64_t bits = ((uint64_t{1} << count) - 1) << first % 64;
    pending_[first / 64] = is_pending ? pending_[first / 64] | bits : pending_[first / 64] & ~bits;
  });
}

template <class Change>
void PendingCopies::change_copies(uint32_t warp, sim::Mask lanes, Change change) {
  for (size_t index = 0, count = copies_.size(); index < count; ++index) {
    const sim::Mask all = copies_[index].lanes.mask;
    if (copies_[index].warp != warp || (all & lanes) == 0) continue;
    if ((all & ~lanes) != 0) {
      copies_[index].lanes.layout = sim::Pattern::Layout::kScattered;
      copies_.push_back(copies_[index]);
      copies_.back().lanes.mask &= ~lanes;
      copies_[index].lanes.mask &= lanes;
    }
    change(copies_[index]);
  }
}

template <class Predicate>
std::vector<PendingCopies::Copy> PendingCopies::complete(Predicate is_complete) {
  std::vector<Copy> completed;
  std::copy_if(copies_.begin(), copies_.end(), std::back_inserter(completed), is_complete);
  std::erase_if(copies_, is_complete);
  for (const Copy& copy : completed) mark(copy, false);
  return completed;
}

void PendingCopies::clear() {
  complete([](const Copy& /*copy*/) { return true; });
}

void PendingCopies::add(const Copy& copy, uint32_t shared_bytes) {
  words_.resize(shared_bytes / 4 + 1);
  pending_.resize(words_.size() / 64 + 1);
  mark(copies_.emplace_back(copy), true);
}

void PendingCopies::commit(uint32_t warp, sim::Mask lanes) {
  change_copies(warp, lanes, [](Copy& copy) { ++copy.commits; });
}

std::vector<PendingCopies::Copy> PendingCopies::wait(uint32_t warp, sim::Mask lanes, uint32_t groups_left) {
  change_copies(warp, lanes, [](Copy& /*copy*/) {});
  return complete([&](const Copy& copy) {
    return copy.warp == warp && (copy.lanes.mask & lanes) != 0 && copy.commits > groups_left;
  });
}

void PendingCopies::arrive_at(uint32_t warp, sim::Mask lanes, uint32_t mbarrier) {
  change_copies(warp, lanes, [&](Copy& copy) {
    if (copy.mbarrier == 0) copy.mbarrier = mbarrier + 1;
  });
}

void PendingCopies::on_phase_end(uint32_t mbarrier) {
  complete([&](const Copy& copy) { return copy.mbarrier == mbarrier + 1; });
}

std::optional<PendingCopies::Overlap> PendingCopies::find_overlap(uint64_t base, const sim::Pattern& pattern) const {
  // Most accesses are to another stage of the pipeline altogether.
  const auto lowest = static_cast<uint32_t>(base + pattern.lowest);
  if (std::all_of(&pending_[lowest / 256], &pending_[(lowest + pattern.span - 1) / 256] + 1, std::logical_not<>()))
    return std::nullopt;
  for (sim::Mask rest = pattern.mask; rest != 0; rest &= rest - 1) {
    const int lane = std::countr_zero(rest);
    const auto first = static_cast<uint32_t>(base + pattern.offsets[lane]);
    for (uint32_t address = first; address < first + pattern.bytes; address += 4) {
      const Word& word = words_[address / 4];
      if ((pending_[address / 256] >> address / 4 % 64 & 1) != 0)
        return Overlap{lane, address, word.origin, word.thread};
    }
  }
  return std::nullopt;
}

}  // namespace warpwhy::observe
