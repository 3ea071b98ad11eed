#include "record/activity/tidy.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "record/activity/call_names.h"

namespace warpwhy::record::activity {
namespace {

class ProgramTime {
 public:
  ProgramTime(const std::vector<PauseRecord>& pauses, uint64_t origin) : pauses_(pauses), removed_{origin} {
    for (const PauseRecord& pause : pauses) removed_.push_back(removed_.back() + (pause.end - pause.start));
  }

  uint64_t of(uint64_t time) const {
    const auto next = std::partition_point(pauses_.begin(), pauses_.end(),
                                           [time](const PauseRecord& pause) { return pause.end <= time; });
    if (next != pauses_.end()) time = std::min(time, next->start);
    return time - std::min(time, removed_[next - pauses_.begin()]);
  }

  bool is_paused(uint64_t time) const { return of(time) == of(time + 1); }

  template <class Record>
  void shorten(Record& record) const {
    record.start = of(record.start);
    record.end = std::max(record.start, of(record.end));
  }

  /// A pause does not hold up work that another thread has given the device.
  template <class Record>
  void shift(Record& record) const {
    const uint64_t duration = record.end - record.start;
    record.start = of(record.start);
    record.end = record.start + duration;
  }

 private:
  const std::vector<PauseRecord>& pauses_;
  std::vector<uint64_t> removed_;  ///< Before each pause.
};

}  // namespace

void remove_pauses(Trace& trace, uint64_t origin) {
  const ProgramTime time(trace.pauses, origin);
  for (CallRecord& call : trace.calls) time.shorten(call);
  for (OverheadRecord& overhead : trace.overheads) time.shorten(overhead);
  for (KernelRecord& kernel : trace.kernels) time.shift(kernel);
  std::erase_if(trace.transfers, [&time](const TransferRecord& transfer) {
    return is_migration(static_cast<TransferKind>(transfer.kind)) && time.is_paused(transfer.start);
  });
  for (TransferRecord& transfer : trace.transfers) time.shift(transfer);
  for (MarkerRecord& marker : trace.markers) marker.time = time.of(marker.time);
  for (SpanRecord& span : trace.spans) {
    span.first_called = time.of(span.first_called);
    span.last_called = time.of(span.last_called);
  }
  trace.pauses.clear();
}

void fold_preparations(Trace& trace) {
  constexpr uint64_t kLongestGapNs = 1'000'000;
  std::vector<bool> prepares;
  for (const std::string& text : trace.texts) prepares.push_back(prepares_runtime_call(text));

  // Backwards, so that each thread's next call is known.
  std::map<uint32_t, CallRecord*> next_of_thread;
  std::map<uint32_t, uint32_t> folded_into;
  for (auto call = trace.calls.rbegin(); call != trace.calls.rend(); ++call) {
    const bool is_runtime = is_runtime_call(trace.text(call->name));
    CallRecord*& next = next_of_thread[call->thread];
    if (next != nullptr && prepares[call->name - 1] && next->start < call->end + kLongestGapNs) {
      next->start = call->start;
      if (next->site == 0) next->site = call->site;
      folded_into[call->correlation] = next->correlation;
      call->name = 0;
    } else {
      next = is_runtime ? &*call : nullptr;
    }
  }
  std::erase_if(trace.calls, [](const CallRecord& call) { return call.name == 0; });
  for (OverheadRecord& overhead : trace.overheads) {
    const auto found = folded_into.find(overhead.correlation);
    if (found != folded_into.end()) overhead.correlation = found->second;
  }
}

void separate_overheads(Trace& trace) {
  std::vector<OverheadRecord>& overheads = trace.overheads;
  std::sort(overheads.begin(), overheads.end(), [](const OverheadRecord& a, const OverheadRecord& b) {
    return std::tie(a.correlation, b.kind, a.start) < std::tie(b.correlation, a.kind, b.start);
  });
  // Within one call, each keeps what the ones before it have left. Kinds are in rising order of precedence.
  std::vector<OverheadRecord> separate;
  size_t first_of_call = 0;
  for (OverheadRecord overhead : overheads) {
    if (!separate.empty() && separate.back().correlation != overhead.correlation) first_of_call = separate.size();
    std::vector<OverheadRecord> taken(separate.begin() + static_cast<ptrdiff_t>(first_of_call), separate.end());
    std::sort(taken.begin(), taken.end(), [](const auto& a, const auto& b) { return a.start < b.start; });
    for (const OverheadRecord& other : taken) {
      const uint64_t end = std::min(overhead.end, other.start);
      if (overhead.start < end) separate.push_back({overhead.start, end, overhead.correlation, overhead.kind});
      overhead.start = std::max(overhead.start, other.end);
    }
    if (overhead.start < overhead.end) separate.push_back(overhead);
  }
  overheads = std::move(separate);
}

}  // namespace warpwhy::record::activity
