// A host thread's observers, and the means by which one of them asks to hear more of a warp.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "sim/exec/warp.h"
#include "sim/isa.h"

namespace warpwhy::sim {

/// A site's access leaves the fast path if its `watch` and its warp's have a bit in common.
namespace watch {
inline constexpr uint32_t kObservers = 0x7fff;  ///< A bit for each, by its place in the list. All warps have these.
inline constexpr int kSharedLoadShift = 16;     ///< The same bits again. All shared loads have these.
inline constexpr uint32_t kStepped = 1U << 15, kTraced = 1U << 31;  ///< All sites have these.
}  // namespace watch

class Observers {
 public:
  explicit Observers(std::vector<Observer*> all);

  /// Calls a member of Observer for those that hear the topic.
  template <class Event, class... Arguments>
  void tell(Topic topic, Event event, const Arguments&... arguments) {
    tell_some(hearing(topic), event, arguments...);
  }
  template <class Event, class... Arguments>
  void tell_all(Event event, const Arguments&... arguments) {
    for (Observer* observer : all_) (observer->*event)(arguments...);
  }
  /// For those whose bits are set in `some`.
  template <class Event, class... Arguments>
  void tell_some(uint32_t some, Event event, const Arguments&... arguments) {
    for_each_lane(some, [&](int index) { (all_[index]->*event)(arguments...); });
  }
  /// The bits of those among `some` that answer yes.
  template <class Question, class... Arguments>
  uint32_t ask(uint32_t some, Question question, const Arguments&... arguments) {
    uint32_t ayes = 0;
    for_each_lane(some, [&](int index) { ayes |= uint32_t{(all_[index]->*question)(arguments...)} << index; });
    return ayes;
  }
  /// For an event that orders accesses.
  template <class Event, class... Arguments>
  void tell_in_order(Event event, const Arguments&... arguments) {
    report_shared_loads();
    tell(Topic::kOrder, event, arguments...);
  }

  uint32_t everyone() const { return (1U << all_.size()) - 1; }
  uint32_t hearing(Topic topic) const { return hearing_[static_cast<size_t>(topic)]; }
  uint32_t bit_of(const Observer& observer) const;

  void report_shared_loads(bool are_last = false) {
    if (shared_loads.next != loads_.get()) hand_over_shared_loads(are_last);
  }

  /// Announces an access that is about to be made, which ends the one before it.
  void open_access(const Access& access, uint32_t watchers);
  void close_access() { tell_some(std::exchange(watchers_of_open_access_, 0), &Observer::on_access_done); }

  const Block* running_block = nullptr;
  SharedLoadLog shared_loads;

 private:
  void hand_over_shared_loads(bool are_last);

  std::vector<Observer*> all_;
  std::array<uint32_t, kTopics> hearing_{};
  uint32_t watchers_of_open_access_ = 0;
  std::unique_ptr<SharedLoad[]> loads_;  // NOLINT(*-avoid-c-arrays): a vector would zero it first.
};

/// Has every load of the block from shared memory announced to `observer`, whatever `watches` said; or no longer.
void watch_shared_loads(const Block& block, const Observer& observer, bool is_on);
/// Has each op, segment and access of the warp announced to `observer`, which makes it several times slower. It takes
/// effect after the current op.
void single_step(const Warp& warp, const Observer& observer, bool is_on);

/// Runs the ops from `op` to the end of the segment one by one, and returns the last.
const Op* step_through(const Op* op, std::byte* registers, std::byte* constants, Mask lanes, Warp& warp);

}  // namespace warpwhy::sim
