#include "model/caches/reuse.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "model/share.h"

namespace warpwhy::model {
namespace {

/// The blocks of a wave run in step, so only a wave's first touch counts.
std::vector<uint64_t> first_touches_of_waves(const record::LaunchTrace& launch) {
  const int wave = std::max(1, static_cast<int>(record::kEpochs * launch.shape.first_wave_share()));
  const uint64_t whole_wave = ~uint64_t{0} >> (record::kEpochs - wave);
  std::vector<uint64_t> all;
  all.reserve(launch.granules.size());
  for (const record::Granule& granule : launch.granules) {
    uint64_t& firsts = all.emplace_back();
    for (uint64_t left = granule.block_epochs; left != 0; left &= ~(whole_wave << std::countr_zero(left)))
      firsts |= uint64_t{1} << std::countr_zero(left);
  }
  return all;
}

/// L2 keeps whole lines, so a granule takes more room if its wave uses the other half of its line at other times.
double room_factor(const std::vector<record::Granule>& granules, size_t at) {
  constexpr double kAloneFactor = 1.2;
  const uint64_t own = granules[at].instruction_epochs;
  const record::Granule* other = other_half(granules, at);
  if (other == nullptr) return 1;
  return std::lerp(1.0, kAloneFactor, share(std::popcount(own & ~other->instruction_epochs), std::popcount(own)));
}

/// A granule takes room in as many of the waves as touch it.
Timeline timeline_of_a_wave(const record::LaunchTrace& launch, std::vector<double> bytes, const Timeline& waves) {
  const double each = launch.shape.first_wave_share();
  std::vector<uint64_t> epochs;
  epochs.reserve(bytes.size());
  for (size_t at = 0; at < bytes.size(); ++at) {
    epochs.push_back(launch.granules[at].instruction_epochs);
    bytes[at] *= room_factor(launch.granules, at) * std::min(1.0, each * std::popcount(waves.epochs_of(at)));
  }
  return {std::move(epochs), bytes};
}

}  // namespace

const record::Granule* other_half(const std::vector<record::Granule>& granules, size_t at) {
  const size_t beside = granules[at].index % 2 == 0 ? at + 1 : at - 1;
  return beside < granules.size() && granules[beside].index == (granules[at].index ^ 1) ? &granules[beside] : nullptr;
}

double l2_miss_chance(double bytes_since, const gpu::Timing& timing) {
  if (timing.l2_usable_bytes <= 0) return 1;
  const double first = timing.l2_first_miss_share;
  return std::clamp((bytes_since / timing.l2_usable_bytes - first) / (2 - 2 * first), 0.0, 1.0);
}

Timeline::Timeline(std::vector<uint64_t> epochs, const std::vector<double>& bytes) : epochs_(std::move(epochs)) {
  for (size_t at = 0; at < epochs_.size(); ++at) {
    // A touch counts in the spans that hold it and not the touch before it. These are the corners of their rectangle.
    int last = 0;
    for (uint64_t left = epochs_[at]; left != 0; left &= left - 1) {
      const int next = std::countr_zero(left) + 1;
      spans_[std::exchange(last, next)][next] += bytes[at];
      spans_[next][next] -= bytes[at];
    }
  }
  for (auto& row : spans_) std::partial_sum(row.begin(), row.end(), row.begin());
  for (size_t from = 1; from < spans_.size(); ++from)
    std::ranges::transform(spans_[from], spans_[from - 1], spans_[from].begin(), std::plus<>());
}

Reuse::Reuse(const record::LaunchTrace& launch, const std::vector<double>& bytes, double other_bytes,
             const gpu::Timing& timing)
    : timing_(timing),
      other_bytes_(other_bytes),
      has_many_waves_(launch.shape.has_many_waves()),
      across_waves_(first_touches_of_waves(launch), bytes),
      within_wave_(timeline_of_a_wave(launch, bytes, across_waves_)) {}

int Reuse::touches(size_t granule) const {
  return std::max(std::popcount(across_waves_.epochs_of(granule)), std::popcount(within_wave_.epochs_of(granule)));
}

/// Touches at different times of a wave may be those of different waves, and so only the surplus counts as well.
double Reuse::later_misses(size_t granule) const {
  const int all = touches(granule), within = all - std::popcount(across_waves_.epochs_of(granule));
  return misses_along(across_waves_, granule) +
         (within > 0 ? misses_along(within_wave_, granule) * within / (all - 1) : 0);
}

double Reuse::misses_along(const Timeline& timeline, size_t granule) const {
  uint64_t left = timeline.epochs_of(granule);
  double misses = 0;
  for (int previous = std::countr_zero(left); (left &= left - 1) != 0;) {
    const int epoch = std::countr_zero(left);
    misses += l2_miss_chance(timeline.between(std::exchange(previous, epoch), epoch) + other_bytes_, timing_);
  }
  return misses;
}

}  // namespace warpwhy::model
