#include "model/imbalance.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <span>
#include <utility>

#include "support/wording.h"

namespace warpwhy::model {
namespace {

/// Blocks that differ by less than this factor are taken to be alike.
constexpr double kLeastImbalance = 1.03;

/// The blocks of a single wave go to the SMs in turn, and a last round that is not full is spread over them.
std::vector<double> blocks_of_busiest_sm(const std::vector<double>& lengths, size_t sm_count) {
  std::vector<double> totals(sm_count), own;
  const auto sm_of = [&](size_t block) {
    const size_t place = block % sm_count;
    return place * sm_count / std::min(sm_count, lengths.size() - (block - place));
  };
  for (size_t block = 0; block < lengths.size(); ++block) totals[sm_of(block)] += lengths[block];
  const size_t busiest = std::ranges::max_element(totals) - totals.begin();
  for (size_t block = 0; block < lengths.size(); ++block) {
    if (sm_of(block) == busiest) own.push_back(lengths[block]);
  }
  return own;
}

/// As multiples of their mean. Empty if they are alike or not known.
std::vector<double> relative_lengths(const record::LaunchTrace& launch) {
  const std::vector<uint64_t>& counted = launch.block_lengths;
  if (counted.empty() || launch.shape.blocks < launch.shape.grid_blocks) return {};
  const double mean = ratio(std::reduce(counted.begin(), counted.end()), counted.size());
  if (static_cast<double>(std::ranges::max(counted)) / mean < kLeastImbalance) return {};
  std::vector<double> lengths(counted.begin(), counted.end());
  for (double& length : lengths) length /= mean;
  return lengths;
}

/// A block of length 1 takes this long beside `blocks` - 1 others, where it takes 1 on a full SM.
double pace_among(size_t blocks, const record::LaunchShape& shape) {
  constexpr double kSaturatingWarps = 16;
  const auto pace = [&](double count) { return std::hypot(kSaturatingWarps, count * shape.warps_per_block); };
  return pace(static_cast<double>(blocks)) / pace(shape.blocks_per_sm);
}

/// Each block takes the first place that is free. Once the last has started, those that are left speed up.
double time_of_grid(const std::vector<double>& lengths, const record::LaunchShape& shape) {
  using Place = std::pair<double, size_t>;  // When it is free, and its number.
  std::priority_queue<Place, std::vector<Place>, std::greater<>> places;
  const size_t count = size_t{shape.blocks_per_sm} * shape.sm_count;
  for (size_t block = 0; block < count; ++block) places.emplace(lengths[block], block);
  double last_start = 0;
  for (const double length : std::span(lengths).subspan(count)) {
    const auto [free_at, place] = places.top();
    places.pop();
    places.emplace(free_at + length, place);
    last_start = free_at;
  }
  struct Sm {
    size_t blocks;
    double done, time;
  };
  std::vector<Sm> sms(shape.sm_count, {shape.blocks_per_sm, last_start, last_start});
  for (; !places.empty(); places.pop()) {
    const auto [free_at, place] = places.top();
    Sm& sm = sms[place % shape.sm_count];
    sm.time += (free_at - std::exchange(sm.done, free_at)) * pace_among(sm.blocks--, shape);
  }
  return std::ranges::max(sms, {}, &Sm::time).time;
}

}  // namespace

std::vector<double> lengths_on_busiest_sm(const record::LaunchTrace& launch) {
  if (!launch.shape.is_one_wave()) return {};
  const std::vector<double> lengths = relative_lengths(launch);
  return lengths.empty() ? lengths : blocks_of_busiest_sm(lengths, launch.shape.sm_count);
}

double tail_factor(const record::LaunchTrace& launch) {
  if (launch.shape.is_one_wave()) return 1;
  const std::vector<double> lengths = relative_lengths(launch);
  if (lengths.empty()) return 1;
  const double even = time_of_grid(std::vector<double>(lengths.size(), 1), launch.shape);
  return std::max(1.0, time_of_grid(lengths, launch.shape) / even);
}

}  // namespace warpwhy::model
