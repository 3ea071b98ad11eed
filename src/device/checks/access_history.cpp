#include "device/checks/access_history.h"

#include "support/digest.h"

namespace warpwhy::device {
namespace {

using observe::PageBytes;
using observe::Use;
using observe::UsedPage;
using record::Deed;
using record::StreamRaceKind;

/// A page's records may take twice its size. Beyond that the oldest go.
constexpr size_t kRecordBudget = 2 * PageBytes::kPageBytes, kRecordBytes = 128;

Deed deed_of(Use use) { return is_writing(use) ? Deed::kWrites : Deed::kReads; }

enum class Meeting : uint8_t { kHarmless, kSignal, kRace };

/// What it means that two operations which nothing orders use the same byte.
Meeting meeting_of(Use a, Use b, bool either_fenced) {
  const auto [weaker, stronger] = std::minmax(a, b);
  if (!is_writing(stronger)) return Meeting::kHarmless;
  if (weaker == Use::kFlagRead || (weaker == Use::kRead && stronger == Use::kFlagWrite)) return Meeting::kSignal;
  if (weaker == Use::kRead || stronger == Use::kWrite) return Meeting::kRace;
  return either_fenced ? Meeting::kSignal : Meeting::kHarmless;  // With a fence, atomics make a lock or a flag.
}

}  // namespace

/// What one operation has met.
class AccessHistory::RacesFound {
 public:
  RacesFound(const sim::DeviceMemory& memory, const WorkLabel& own) : memory_(memory), own_(own) {}

  bool has_signal = false;
  bool has_sent_signal = false;

  void add(StreamRaceKind kind, Deed own_deed, const WorkLabel& other, Deed other_deed, uint64_t address) {
    const auto [entry, is_new] = races_.try_emplace(other.id.number);
    record::StreamRace& race = entry->second;
    if (!is_new && (race.kind != StreamRaceKind::kSameValue || kind == race.kind)) return;
    race = {kind, other.doing(other_deed), own_.doing(own_deed)};
    if (other.id.number > own_.id.number) std::swap(race.earlier, race.later);
    for (const int launch : {other.launch, own_.launch}) {
      if (launch >= 0) race.launches.push_back(launch);
    }
    place_race(memory_, address, race);
  }

  Races take_races() {
    Races races;
    for (auto& entry : races_) races.push_back(std::move(entry.second));
    return races;
  }

 private:
  const sim::DeviceMemory& memory_;
  const WorkLabel& own_;
  std::map<uint64_t, record::StreamRace> races_;  ///< By the other operation's number.
};

AccessHistory::Races AccessHistory::add(const Work& work) {
  RacesFound found_races(memory_, work.label);
  for (const UsedPage& page : work.used) {
    compare_with_lifetime(work, page, found_races);
    compare(work, page, found_races);
  }
  // A flag orders work that streams and events do not, and which work that is cannot be told.
  const bool is_excused = found_races.has_signal || work.has_host_flag;
  if (is_excused) {
    for (auto& entry : pages_)
      std::erase_if(entry.second, [](const Record& record) { return !is_for_flag(record.use); });
    std::erase_if(pages_, [](const auto& entry) { return entry.second.empty(); });
    lifetimes_.clear();
  }
  const auto actor = std::make_shared<const Actor>(Actor{work.label, work.has_fenced});
  const bool guards_its_data = found_races.has_sent_signal || work.has_host_flag;
  for (const UsedPage& page : work.used) {
    // Kernels share the heap's addresses, in an order that malloc and free see to.
    if (!guards_its_data && !memory_.is_heap_address(page.address + page.bytes.first()))
      remember(work.point, actor, page);
  }
  return is_excused ? Races{} : found_races.take_races();
}

void AccessHistory::compare(const Work& work, const UsedPage& page, RacesFound& found_races) {
  const auto found = pages_.find(page.address);
  if (found == pages_.end()) return;
  for (const Record& record : found->second) {
    const Meeting meeting = meeting_of(page.use, record.use, work.has_fenced || record.actor->has_fenced);
    if (meeting == Meeting::kHarmless || work.point.follows(record.actor->label.id)) continue;
    const std::optional<uint32_t> byte = page.bytes.first_in_common(record.bytes);
    if (!byte) continue;
    if (meeting == Meeting::kSignal) {
      // A reader that had finished before the writer began has learnt nothing from it.
      if (!is_writing(record.use) && !work.has_overlapped) continue;
      found_races.has_signal = true;
      found_races.has_sent_signal |= is_writing(page.use);
      continue;
    }
    const bool is_same =
        record.use == Use::kWrite && is_writing(page.use) && record.digest == digest_of(page.address, record.bytes);
    found_races.add(is_same ? StreamRaceKind::kSameValue : StreamRaceKind::kConflict, deed_of(page.use),
                    record.actor->label, deed_of(record.use), page.address + *byte);
  }
}

void AccessHistory::compare_with_lifetime(const Work& work, const UsedPage& page, RacesFound& found_races) const {
  auto found = lifetimes_.lower_bound(page.address + PageBytes::kPageBytes);
  if (found == lifetimes_.begin()) return;
  const auto& [address, lifetime] = *--found;
  const bool follows = work.point.follows(lifetime.label.id);
  if (page.address >= address + lifetime.bytes || (follows && !lifetime.has_ended)) return;
  const uint64_t first = page.address + page.bytes.first();
  found_races.add(follows ? StreamRaceKind::kAfterFree : StreamRaceKind::kConflict, deed_of(page.use), lifetime.label,
                  lifetime.has_ended ? Deed::kFrees : Deed::kAllocates, first);
}

void AccessHistory::remember(const OrderPoint& point, const std::shared_ptr<const Actor>& actor, const UsedPage& page) {
  std::vector<Record>& records = pages_[page.address];
  for (Record& record : records) {
    const bool is_replaced = (page.use == record.use || page.use == Use::kWrite) && record.actor != actor &&
                             point.follows(record.actor->label.id);
    if (is_replaced && record.bytes.subtract(page.bytes) && record.use == Use::kWrite) {
      record.digest = digest_of(page.address, record.bytes);
    }
  }
  records.push_back({actor, page.use, page.bytes, page.use == Use::kWrite ? digest_of(page.address, page.bytes) : 0});

  size_t bytes = 0;
  for (size_t index = records.size(); index-- > 0;) {
    PageBytes& kept = records[index].bytes;
    if (!kept.empty()) bytes += kRecordBytes + (kept.has_bitmap() ? sizeof(PageBytes::Bitmap) : 0);
    if (bytes > kRecordBudget) kept = {};
  }
  std::erase_if(records, [](const Record& record) { return record.bytes.empty(); });
}

size_t AccessHistory::digest_of(uint64_t page, const PageBytes& bytes) {
  size_t digest = 0;
  sim::Region region;
  bytes.for_each_run([&](uint32_t begin, uint32_t end) {
    if (!region.holds(page + begin, end - begin)) region = memory_.find(page + begin);
    if (!region.holds(page + begin, end - begin)) return;
    digest = digest * 31 + wide_digest_of({region.at(page + begin), end - begin})[0];
  });
  return digest;
}

void AccessHistory::allocate(const WorkLabel& label, const sim::Region& region) {
  forget(region);
  lifetimes_[region.address] = {region.bytes, label};
}

AccessHistory::Races AccessHistory::free(const WorkLabel& label, const OrderPoint& point, const sim::Region& region) {
  RacesFound found_races(memory_, label);
  const auto end = pages_.lower_bound(region.address + region.bytes);
  for (auto page = pages_.lower_bound(observe::page_of(region.address)); page != end; ++page) {
    for (const Record& record : page->second) {
      if (point.follows(record.actor->label.id)) continue;
      found_races.add(StreamRaceKind::kConflict, Deed::kFrees, record.actor->label, deed_of(record.use),
                      page->first + record.bytes.first());
    }
  }
  forget(region);
  lifetimes_[region.address] = {region.bytes, label, true};
  return found_races.take_races();
}

void AccessHistory::forget(const sim::Region& region) {
  pages_.erase(pages_.lower_bound(observe::page_of(region.address)), pages_.lower_bound(region.address + region.bytes));
  lifetimes_.erase(region.address);
}

}  // namespace warpwhy::device
