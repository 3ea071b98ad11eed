// Keeps a warp's registers small enough for the host's L1 cache.
//
// Scratch registers never share a slot with lasting ones, so writing all of a scratch register's lanes cannot harm
// the lanes that wait elsewhere.
#include <algorithm>
#include <array>
#include <limits>
#include <queue>
#include <utility>

#include "sim/address_spaces.h"
#include "sim/lower/draft.h"

namespace warpwhy::sim {
namespace {

/// The first and the last position at which a register is live.
struct Lifetime {
  int64_t first = std::numeric_limits<int64_t>::max(), last = -1;

  void cover(int64_t position) {
    first = std::min(first, position);
    last = std::max(last, position);
  }
};

struct RegisterUse {
  Lifetime lifetime;
  std::vector<uint32_t> read_before_written, written;  ///< Segments, rising.
};

class LifetimeFinder {
 public:
  explicit LifetimeFinder(Draft& draft)
      : draft_(draft), uses_(draft.registers.size()), predecessors_(draft.segments.size()) {}

  std::vector<RegisterUse> find() {
    for (uint32_t segment = 0; segment < draft_.segments.size(); ++segment) scan(segment);
    starts_.push_back(position_);
    std::vector<size_t> live_in(draft_.segments.size(), uses_.size());
    for (size_t index = 0; index < uses_.size(); ++index) {
      draft_.registers[index].is_scratch = uses_[index].read_before_written.empty();
      if (!draft_.registers[index].is_invariant) extend_backwards(index, live_in);
    }
    return std::move(uses_);
  }

 private:
  void scan(uint32_t segment) {
    starts_.push_back(position_);
    for (const uint32_t* edge : draft_.segments[segment].edges()) predecessors_[*edge].push_back(segment);
    for (const DraftOp& op : draft_.segments[segment].ops) {
      for (const int source : op.sources) {
        RegisterUse& use = uses_[source];
        // Only a pure op may put its result where a source was.
        use.lifetime.cover(op.is_pure ? position_ : position_ + 1);
        if (use.written.empty() || use.written.back() != segment) use.read_before_written.push_back(segment);
      }
      for (const int destination : op.destinations) {
        uses_[destination].lifetime.cover(position_ + 1);
        if (!op.is_guarded) uses_[destination].written.push_back(segment);
      }
      position_ += 2;
    }
  }

  void extend_backwards(size_t index, std::vector<size_t>& live_in) {
    RegisterUse& use = uses_[index];
    std::vector<uint32_t> pending = use.read_before_written;
    while (!pending.empty()) {
      const uint32_t segment = pending.back();
      pending.pop_back();
      if (std::exchange(live_in[segment], index) == index) continue;
      use.lifetime.cover(starts_[segment]);
      for (const uint32_t predecessor : predecessors_[segment]) {
        use.lifetime.cover(starts_[predecessor + 1] - 1);
        if (!std::binary_search(use.written.begin(), use.written.end(), predecessor)) pending.push_back(predecessor);
      }
    }
  }

  Draft& draft_;
  std::vector<RegisterUse> uses_;
  std::vector<std::vector<uint32_t>> predecessors_;
  std::vector<int64_t> starts_;
  int64_t position_ = 0;
};

/// Slots of one width, handed out in order of their registers' first positions.
class SlotPool {
 public:
  Slot take(const Lifetime& lifetime, int bytes, uint32_t& register_bytes) {
    for (; !busy_.empty() && busy_.top().first < lifetime.first; busy_.pop()) free_.push_back(busy_.top().second);
    if (free_.empty()) {
      free_.push_back(static_cast<Slot>(register_bytes));
      register_bytes += bytes;
    }
    const Slot slot = free_.back();
    free_.pop_back();
    busy_.emplace(lifetime.last, slot);
    return slot;
  }

 private:
  using Tenancy = std::pair<int64_t, Slot>;
  std::priority_queue<Tenancy, std::vector<Tenancy>, std::greater<>> busy_;
  std::vector<Slot> free_;
};

}  // namespace

void assign_slots(Draft& draft) {
  const std::vector<RegisterUse> uses = LifetimeFinder(draft).find();
  std::vector<size_t> order;
  for (size_t index = 0; index < uses.size(); ++index) {
    if (!draft.registers[index].is_invariant && uses[index].lifetime.last >= 0) order.push_back(index);
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return uses[a].lifetime.first < uses[b].lifetime.first; });

  // The widest come first, which keeps every slot aligned.
  for (const Width width : {Width::k64, Width::k32, Width::kPredicate}) {
    SlotPool scratch;
    SlotPool lasting;
    for (const size_t index : order) {
      VirtualRegister& reg = draft.registers[index];
      if (reg.width != width) continue;
      reg.slot = (reg.is_scratch ? scratch : lasting).take(uses[index].lifetime, bytes_of(width), draft.register_bytes);
    }
  }
}

}  // namespace warpwhy::sim
