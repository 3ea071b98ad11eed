#include "observe/trace/touched_memory.h"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "observe/counters/access_costs.h"
#include "sim/lanewise.h"

namespace warpwhy::observe {
namespace {

using record::Granule;
using record::kEpochs;
using record::kGranuleBytes;

/// They and their table of 16,384 places then stay in the host's cache.
constexpr size_t kMostGranules = 8000;
constexpr size_t kFewestPlaces = 64, kFewestMergedTogether = 32;
constexpr uint16_t kEmptyPlace = UINT16_MAX;
constexpr int kMostFirstHalvings = 8;
constexpr uint64_t kGranulesInALine = kLineBytes / kGranuleBytes;

uint64_t with_neighbours_joined(uint64_t epochs) {
  uint64_t joined = 0;
  for (int epoch = 0; epoch < kEpochs / 2; ++epoch) joined |= uint64_t{((epochs >> (2 * epoch)) & 3) != 0} << epoch;
  return joined;
}

void join(const Granule& granule, Granule& known) {
  const bool is_first = std::pair(granule.first_read_at, granule.reader) < std::pair(known.first_read_at, known.reader);
  known = {granule.index,
           known.block_epochs | granule.block_epochs,
           known.instruction_epochs | granule.instruction_epochs,
           known.read_bytes | granule.read_bytes,
           known.written_bytes | granule.written_bytes,
           is_first ? granule.reader : known.reader,
           std::min(known.writer, granule.writer),
           known.readers | granule.readers,
           std::min(known.first_read_at, granule.first_read_at)};
}

}  // namespace

/// A launch of many threads mostly reads a word and writes one in each, and so begins with the sample that it would
/// come to anyway.
TouchedMemory::TouchedMemory(const record::LaunchShape& shape)
    : blocks_(shape.blocks), has_many_waves_(shape.has_many_waves()) {
  constexpr int kFewestHalvings = 4;
  const uint64_t granules = shape.blocks * shape.threads_per_block * 2 * sizeof(uint32_t) / kGranuleBytes;
  level_ = std::clamp<int>(std::bit_width(granules / kMostGranules), kFewestHalvings, kMostFirstHalvings);
}

void TouchedMemory::add(uint32_t site, sim::AccessKind kind, const sim::Pattern& pattern,
                        std::span<const sim::Visit> visits) {
  const auto add_visit = [&](auto isa, const sim::Visit& visit) {
    if (const uint32_t lanes = sampled_lanes(isa, pattern, visit.base); lanes != 0)
      add_lanes(site, kind, pattern, visit, lanes);
  };
  if (pattern.span > kLineBytes) {
    return sim::with_widest_vectors([&](auto isa) {
      for (const sim::Visit& visit : visits) add_visit(isa, visit);
    });
  }
  sim::with_widest_vectors([&](auto isa) {
#ifdef WARPWHY_AVX2
    if constexpr (std::is_same_v<decltype(isa), sim::Avx512>) {
      for (; visits.size() >= sim::kLanes; visits = visits.subspan(sim::kLanes))
        sim::for_each_lane(sampled_visits(pattern, visits.data()), [&](int at) { add_visit(isa, visits[at]); });
    }
#endif
    for (const sim::Visit& visit : visits) {
      if (is_any_sampled(visit.base + pattern.lowest, pattern.span)) add_visit(isa, visit);
    }
  });
}

#ifdef WARPWHY_AVX2
/// Tests 32 visits at once, each of at most a line's length.
[[WARPWHY_AVX512]] uint32_t TouchedMemory::sampled_visits(const sim::Pattern& pattern, const sim::Visit* visits) const {
  using Wide = uint64_t __attribute__((vector_size(64)));
  using Narrow = uint32_t __attribute__((vector_size(32)));
  static_assert(sizeof(sim::Visit) == 2 * sizeof(uint64_t));
  const __m512i bases = _mm512_set_epi64(14, 12, 10, 8, 6, 4, 2, 0);
  uint32_t sampled = 0;
#pragma GCC unroll 4
  for (int at = 0; at < sim::kLanes; at += 8) {
    const Wide first = reinterpret_cast<Wide>(_mm512_permutex2var_epi64(_mm512_loadu_si512(visits + at), bases,
                                                                        _mm512_loadu_si512(visits + at + 4))) +
                       static_cast<uint64_t>(pattern.lowest);
    const Narrow low = __builtin_convertvector(first / kLineBytes, Narrow) * kGoldenRatio;
    const Narrow high = __builtin_convertvector((first + (pattern.span - 1)) / kLineBytes, Narrow) * kGoldenRatio;
    const auto ranks = reinterpret_cast<__m256i>((low < high ? low : high) >> (32 - level_));
    sampled |= uint32_t{_mm256_testn_epi32_mask(ranks, ranks)} << at;
  }
  return sampled;
}

/// A gather's answer is hard to foresee, so the host loses all the time that it takes.
[[WARPWHY_AVX512]] uint32_t TouchedMemory::sampled_offsets(const sim::Pattern& pattern, uint32_t line,
                                                           int32_t phase) const {
  using Offsets = int32_t __attribute__((vector_size(64)));
  using Ranks = uint32_t __attribute__((vector_size(64)));
  const __m512i limit = _mm512_set1_epi32(static_cast<int>(UINT32_MAX >> level_));
  uint32_t sampled = 0;
#pragma GCC unroll 2
  for (int at = 0; at < sim::kLanes; at += sim::kLanes / 2) {
    const Offsets lines = (*reinterpret_cast<const Offsets*>(&pattern.offsets[at]) + phase) >> 7;
    const Ranks ranks = (reinterpret_cast<Ranks>(lines) + line) * kGoldenRatio;
    sampled |= uint32_t{_mm512_cmple_epu32_mask(reinterpret_cast<__m512i>(ranks), limit)} << at;
  }
  return sampled;
}
#endif

inline bool TouchedMemory::is_any_sampled(uint64_t first, uint64_t bytes) const {
  return std::max(is_sampled(first / kLineBytes), is_sampled((first + bytes - 1) / kLineBytes));
}

template <class Isa>
uint32_t TouchedMemory::sampled_lanes(Isa /*isa*/, const sim::Pattern& pattern, uint64_t base) const {
  if (pattern.span > kLineBytes && pattern.layout != sim::Pattern::Layout::kScattered && pattern.bytes <= 16) {
    int sampled_groups = 0;
    for (int first = 0; first < sim::kLanes; first += 8)
      sampled_groups +=
          static_cast<int>(is_any_sampled(base + pattern.wide_offsets[first], uint64_t{8} * pattern.bytes));
    if (sampled_groups == 0) return 0;
  }

  if (!pattern.is_compact)
    return pattern.mask &
           sim::lanes_where([&](int lane) { return is_sampled((base + pattern.wide_offsets[lane]) / kLineBytes); });
  const auto phase = static_cast<int32_t>(base % kLineBytes);
  const auto line = static_cast<uint32_t>(base / kLineBytes);
#ifdef WARPWHY_AVX2
  if constexpr (std::is_same_v<Isa, sim::Avx512>) return pattern.mask & sampled_offsets(pattern, line, phase);
#endif
  alignas(64) std::array<uint32_t, sim::kLanes> answers;
#pragma GCC unroll 4
  for (int lane = 0; lane < sim::kLanes; ++lane)
    answers[lane] = is_sampled(line + ((pattern.offsets[lane] + phase) >> 7)) ? ~0U : 0;
  return pattern.mask & Isa::top_bits(answers.data());
}

[[gnu::noinline]] void TouchedMemory::add_lanes(uint32_t site, sim::AccessKind kind, const sim::Pattern& pattern,
                                                const sim::Visit& visit, uint32_t lanes) {
  while (visit.instructions >> time_shift_ >= kEpochs) halve_time();
  Granule touch{.block_epochs = uint64_t{1} << (uint64_t{visit.block} * kEpochs / blocks_),
                .instruction_epochs = uint64_t{1} << (visit.instructions >> time_shift_)};
  if (kind != sim::AccessKind::kLoad) touch.writer = site;
  if (kind != sim::AccessKind::kStore) {
    touch.reader = site;
    touch.readers = uint64_t{1} << Granule::bit_of(site);
    touch.first_read_at = has_many_waves_ ? visit.block : visit.instructions;
  }
  uint64_t bytes = 0;
  const auto flush = [&] {
    if (bytes == 0) return;
    touch.read_bytes = touch.reader == site ? bytes : 0;
    touch.written_bytes = touch.writer == site ? bytes : 0;
    pending_.push_back(touch);
  };
  sim::for_each_lane(lanes, [&](int lane) {
    const uint64_t address = visit.base + pattern.wide_offsets[lane];
    if (address / kGranuleBytes != touch.index) {
      flush();
      touch.index = address / kGranuleBytes;
      bytes = 0;
    }
    bytes |= ((uint64_t{1} << pattern.bytes) - 1) << (address % kGranuleBytes);
  });
  flush();
  if (pending_.size() >= kFewestMergedTogether) merge_pending();
}

/// Scattered granules each miss the host's caches, and had better do so at the same time.
void TouchedMemory::merge_pending() {
  for (const Granule& touch : pending_) {
    const uint16_t place = table_.empty() ? kEmptyPlace : table_[first_place_of(touch.index)];
    if (place != kEmptyPlace) __builtin_prefetch(&granules_[place]);
  }
  for (const Granule& touch : pending_) merge(touch);
  pending_.clear();
}

/// A line's granules lie side by side.
size_t TouchedMemory::first_place_of(uint64_t index) const {
  return ((index / kGranulesInALine * 0xd6e8'feb8'6659'fd93 >> 40) * kGranulesInALine + index % kGranulesInALine) &
         (table_.size() - 1);
}

uint16_t& TouchedMemory::place_of(uint64_t index) {
  size_t at = first_place_of(index);
  while (table_[at] != kEmptyPlace && granules_[table_[at]].index != index) at = (at + 1) & (table_.size() - 1);
  return table_[at];
}

void TouchedMemory::merge(const Granule& granule) {
  if (2 * granules_.size() >= table_.size()) rebuild(std::max(kFewestPlaces, 4 * table_.size()));
  if (!is_sampled(granule.index / kGranulesInALine)) return;
  uint16_t& place = place_of(granule.index);
  if (place == kEmptyPlace) {
    place = static_cast<uint16_t>(granules_.size());
    granules_.emplace_back();
  }
  join(granule, granules_[place]);
  while (granules_.size() > kMostGranules) {
    ++level_;
    rebuild(table_.size());
  }
}

void TouchedMemory::sort() {
  merge_pending();
  if (!table_.empty()) std::ranges::sort(granules_, {}, &Granule::index);
  table_.clear();
}

void TouchedMemory::add(TouchedMemory& other) {
  while (time_shift_ < other.time_shift_) halve_time();
  while (other.time_shift_ < time_shift_) other.halve_time();
  sort();
  other.sort();
  std::vector<Granule> both;
  both.reserve(granules_.size() + other.granules_.size());
  auto own = granules_.begin();
  for (const Granule& granule : other.granules_) {
    while (own != granules_.end() && own->index <= granule.index) both.push_back(*own++);
    if (both.empty() || both.back().index != granule.index) both.emplace_back();
    join(granule, both.back());
  }
  both.insert(both.end(), own, granules_.end());
  granules_ = std::move(both);
  level_ = std::max(level_, other.level_);
  for (drop_unsampled(); granules_.size() > kMostGranules; drop_unsampled()) ++level_;
}

std::vector<Granule> TouchedMemory::take_granules(uint64_t longest_warp_instructions) {
  // The latest visit that was sampled depends on how the threads shared the blocks.
  while (longest_warp_instructions >> time_shift_ >= kEpochs) halve_time();
  sort();
  return std::exchange(granules_, {});
}

void TouchedMemory::halve_time() {
  merge_pending();
  ++time_shift_;
  for (Granule& granule : granules_) granule.instruction_epochs = with_neighbours_joined(granule.instruction_epochs);
}

void TouchedMemory::drop_unsampled() {
  std::erase_if(granules_, [this](const Granule& granule) { return !is_sampled(granule.index / kGranulesInALine); });
}

void TouchedMemory::rebuild(size_t places) {
  drop_unsampled();
  granules_.reserve(places / 2);
  table_.assign(places, kEmptyPlace);
  for (size_t at = 0; at < granules_.size(); ++at) place_of(granules_[at].index) = static_cast<uint16_t>(at);
}

}  // namespace warpwhy::observe
