#include "observe/streams/use_log.h"

#include <bit>
#include <utility>

#include "observe/streams/early_sites.h"

namespace warpwhy::observe {
namespace {

Use use_at(const sim::AccessSite& site) {
  if (site.kind == sim::AccessKind::kAtomic) return site.scope == sim::Scope::kSystem ? Use::kFlagWrite : Use::kAtomic;
  const bool is_plain = site.ordering == sim::Ordering::kWeak;
  if (site.kind == sim::AccessKind::kLoad) return is_plain ? Use::kRead : Use::kFlagRead;
  return is_plain ? Use::kWrite : Use::kFlagWrite;
}

/// A pattern's bytes, with those of neighbouring lanes joined.
class LaneRuns {
 public:
  struct Run {
    int64_t offset, bytes;
  };

  explicit LaneRuns(const sim::Pattern& pattern) {
    for (sim::Mask lanes = pattern.mask; lanes != 0; lanes &= lanes - 1) {
      const int64_t offset = pattern.wide_offsets[std::countr_zero(lanes)];
      Run* last = count_ > 0 ? &runs_[count_ - 1] : nullptr;
      if (last != nullptr && offset >= last->offset && offset <= last->offset + last->bytes) {
        last->bytes = std::max(last->bytes, offset - last->offset + pattern.bytes);
      } else {
        runs_[count_++] = {offset, pattern.bytes};
      }
    }
  }

  std::span<const Run> runs() const { return {runs_.data(), count_}; }

 private:
  std::array<Run, sim::kLanes> runs_;
  size_t count_ = 0;
};

}  // namespace

class UseLog::ThreadObserver final : public sim::Observer {
 public:
  ThreadObserver(UseLog& log, const sim::Program& program)
      : Observer({sim::Topic::kVisits, log.blocks_ == UINT64_MAX ? sim::Topic::kAccesses : sim::Topic::kRequests,
                  sim::Topic::kOrder}),
        log_(log),
        program_(program),
        is_logged_(log.ends_at_dependency_wait ? sites_before_dependency_wait(program)
                                               : std::vector<bool>(program.sites.size(), true)) {}

  void on_visits(uint32_t site_index, const sim::Pattern& pattern, std::span<const sim::Visit> visits) override {
    if (!is_logged_[site_index]) return;
    const sim::AccessSite& site = program_.sites[site_index];
    const Use use = use_at(site);
    if (site.ordering > sim::Ordering::kRelaxed) note_fence();
    const bool wants_host_memory = use != Use::kRead || log_.wants_host_reads.load(std::memory_order_relaxed);
    std::optional<LaneRuns> lanes;
    for (const sim::Visit& visit : visits) {
      if (visit.block >= log_.blocks_ && !(wants_host_memory && log_.memory_.is_host_address(visit.base))) continue;
      if (!lanes) lanes.emplace(pattern);
      add(*lanes, visit.base, use);
    }
  }

  // Constant memory has no visits. Where only some blocks are logged, its requests will do, which leave out repeats.
  bool watches(uint32_t /*site*/, sim::Space space, const sim::Region& region) override {
    return space == sim::Space::kConstant && log_.memory_.is_device_address(region.address);
  }
  void on_access(const sim::Access& access) override { on_request(access); }
  void on_request(const sim::Access& request) override {
    if (request.space == sim::Space::kConstant && is_logged_[request.site] && log_.blocks_ > 0 &&
        log_.memory_.is_device_address(request.base)) {
      add(LaneRuns(request.pattern), request.base, Use::kRead);
    }
  }

  void on_fence(const sim::Warp& /*warp*/, sim::Mask /*lanes*/, sim::Scope scope) override {
    if (scope != sim::Scope::kBlock) note_fence();
  }

 private:
  void note_fence() {
    if (!log_.has_fenced_.load(std::memory_order_relaxed)) log_.has_fenced_ = true;
  }

  void add(const LaneRuns& lanes, uint64_t base, Use use) {
    for (const LaneRuns::Run& run : lanes.runs()) {
      for_each_page(base + run.offset, run.bytes, [&](uint64_t page, uint32_t begin, uint32_t end) {
        PageBytes::Bitmap& bitmap = bitmap_for(page, use);
        PageBytes::for_each_word(begin, end, [&](uint32_t index, uint64_t bits) {
          const std::atomic_ref word(bitmap[index]);
          if (bits == ~uint64_t{0}) {
            word.store(bits, std::memory_order_relaxed);
          } else if ((word.load(std::memory_order_relaxed) & bits) != bits) {
            word.fetch_or(bits, std::memory_order_relaxed);
          }
        });
      });
    }
  }

  PageBytes::Bitmap& bitmap_for(uint64_t page, Use use) {
    const uint64_t key = page - page % kChunkBytes + static_cast<uint64_t>(use);
    KnownChunk& known = known_[(page / kChunkBytes + static_cast<uint64_t>(use) * known_.size() / 5) % known_.size()];
    if (known.chunk == nullptr || known.key != key) known = {key, &log_.chunk(key)};
    std::atomic<PageBytes::Bitmap*>& place = (*known.chunk)[page % kChunkBytes / PageBytes::kPageBytes];
    PageBytes::Bitmap* bitmap = place.load(std::memory_order_acquire);
    return *(bitmap != nullptr ? bitmap : log_.fill(place));
  }

  struct KnownChunk {
    uint64_t key = 0;
    Chunk* chunk = nullptr;
  };

  UseLog& log_;
  const sim::Program& program_;
  std::vector<bool> is_logged_;           ///< By site.
  std::array<KnownChunk, 1024> known_{};  ///< Spares the log's lock.
};

std::unique_ptr<sim::Observer> UseLog::make_observer(const sim::Program& program) {
  return std::make_unique<ThreadObserver>(*this, program);
}

UseLog::Chunk& UseLog::chunk(uint64_t key) {
  const std::lock_guard lock(mutex_);
  return chunks_[key];
}

PageBytes::Bitmap* UseLog::fill(std::atomic<PageBytes::Bitmap*>& place) {
  const std::lock_guard lock(mutex_);
  if (place == nullptr) place.store(&bitmaps_.emplace_back(), std::memory_order_release);
  return place;
}

UseLog::Contents UseLog::contents() {
  collect();
  return {blocks_, wants_host_reads, has_fenced_, *collected_};
}

bool UseLog::can_take(const Contents& other, bool uses_host_memory) const {
  if (!uses_host_memory) return blocks_ == other.blocks || blocks_ == 0;
  return blocks_ == other.blocks && (other.has_host_reads || !wants_host_reads);
}

void UseLog::fill_from(const Contents& other) {
  collected_ = blocks_ == other.blocks ? other.used : UsedBytes{};
  has_fenced_ = other.has_fenced;
}

UsedBytes UseLog::take() {
  collect();
  return *std::exchange(collected_, std::nullopt);
}

void UseLog::collect() {
  if (collected_) return;
  UsedBytes& used = collected_.emplace();
  used.reserve(bitmaps_.size());
  for (const auto& [key, pages] : chunks_) {
    for (uint64_t index = 0; index < pages.size(); ++index) {
      const PageBytes::Bitmap* bitmap = pages[index].load(std::memory_order_relaxed);
      if (bitmap == nullptr) continue;
      used.push_back(
          {page_of(key) + index * PageBytes::kPageBytes, static_cast<Use>(key - page_of(key)), PageBytes(*bitmap)});
    }
  }
  chunks_.clear();
  bitmaps_.clear();
  std::stable_sort(used.begin(), used.end(), comes_before);
}

}  // namespace warpwhy::observe
