// Sorts the strongly connected components of the flow graph, and then each of them without the way back to its head.
#include <algorithm>
#include <utility>

#include "sim/lower/draft.h"
#include "support/error.h"

namespace warpwhy::sim {
namespace {

using Nodes = std::vector<uint32_t>;

class SegmentSorter {
 public:
  explicit SegmentSorter(Draft& draft)
      : draft_(draft),
        successors_(draft.segments.size()),
        predecessors_(draft.segments.size()),
        state_(draft.segments.size(), State::kUnseen) {
    for (uint32_t node = 0; node < successors_.size(); ++node) {
      for (const uint32_t* edge : draft.segments[node].edges()) {
        successors_[node].push_back(*edge);
        predecessors_[*edge].push_back(node);
      }
    }
  }

  Nodes sort() {
    place_from(0, 0);
    return std::move(order_);
  }

 private:
  enum class State : uint8_t { kUnseen, kSeen, kDone };
  static constexpr int kMaxLoopDepth = 500;

  Nodes finishing_order(uint32_t head) {
    Nodes finished;
    std::vector<std::pair<uint32_t, size_t>> stack{{head, 0}};
    state_[head] = State::kDone;
    while (!stack.empty()) {
      const uint32_t node = stack.back().first;
      if (stack.back().second == successors_[node].size()) {
        if (node != head) finished.push_back(node);
        stack.pop_back();
        continue;
      }
      const uint32_t successor = successors_[node][stack.back().second++];
      if (state_[successor] != State::kUnseen) continue;
      state_[successor] = State::kSeen;
      stack.emplace_back(successor, 0);
    }
    return finished;
  }

  Nodes take_component(uint32_t root) {
    Nodes component{root};
    state_[root] = State::kDone;
    for (size_t at = 0; at < component.size(); ++at) {  // NOLINT(modernize-loop-convert): it grows.
      for (const uint32_t predecessor : predecessors_[component[at]]) {
        if (state_[predecessor] != State::kSeen) continue;
        state_[predecessor] = State::kDone;
        component.push_back(predecessor);
      }
    }
    return component;
  }

  /// Places `head`, and then the unseen nodes that it leads to.
  void place_from(uint32_t head, int depth) {
    if (depth > kMaxLoopDepth) fail("the PTX nests loops more than {} deep", kMaxLoopDepth);
    order_.push_back(head);
    const Nodes finished = finishing_order(head);
    std::vector<Nodes> components;
    for (size_t at = finished.size(); at-- > 0;) {
      if (state_[finished[at]] == State::kSeen) components.push_back(take_component(finished[at]));
    }
    for (const Nodes& component : components) {
      if (component.size() == 1) {
        order_.push_back(component[0]);
        continue;
      }
      for (const uint32_t node : component) state_[node] = State::kUnseen;
      const size_t first = order_.size();
      place_from(component[0], depth + 1);
      close_loop(first);
    }
  }

  /// Leads every way back through the loop's last segment. Otherwise lanes that `continue` would start their next
  /// trip without the others.
  void close_loop(size_t first) {
    const uint32_t head = order_[first];
    std::vector<uint32_t*> ways_back;
    bool any_is_early = false;
    for (size_t at = first; at < order_.size(); ++at) {
      for (uint32_t* edge : draft_.segments[order_[at]].edges()) {
        if (*edge != head) continue;
        ways_back.push_back(edge);
        any_is_early = any_is_early || at + 1 < order_.size();
      }
    }
    if (!any_is_early) return;
    const auto latch = static_cast<uint32_t>(draft_.segments.size());
    for (uint32_t* edge : ways_back) *edge = latch;
    const uint32_t instruction = draft_.segments[head].segment.first_instruction;
    draft_.segments.push_back({.segment = {.next = head, .first_instruction = instruction},
                               .ops = {{.op = {.run = &stop, .instruction = instruction}}}});
    order_.push_back(latch);
  }

  Draft& draft_;
  std::vector<Nodes> successors_, predecessors_;
  std::vector<State> state_;
  Nodes order_;
};

}  // namespace

void order_segments(Draft& draft) {
  const Nodes order = SegmentSorter(draft).sort();
  Nodes position(draft.segments.size());
  for (uint32_t at = 0; at < order.size(); ++at) position[order[at]] = at;
  std::vector<DraftSegment> sorted;
  for (const uint32_t node : order) {
    for (uint32_t* edge : sorted.emplace_back(std::move(draft.segments[node])).edges()) *edge = position[*edge];
  }
  draft.segments = std::move(sorted);
}

}  // namespace warpwhy::sim
