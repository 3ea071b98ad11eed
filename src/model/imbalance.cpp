#include "model/imbalance.h"

#include <algorithm>
#include <numeric>

namespace warpwhy::model {
namespace {

/// Blocks that differ by less than this factor are taken to be alike.
constexpr double kLeastImbalance = 1.03;

/// The blocks of a single wave go to the SMs in turn.
std::vector<double> blocks_of_busiest_sm(const std::vector<double>& lengths, size_t sm_count) {
  std::vector<double> totals(sm_count), own;
  for (size_t block = 0; block < lengths.size(); ++block) totals[block % sm_count] += lengths[block];
  for (size_t block = std::ranges::max_element(totals) - totals.begin(); block < lengths.size(); block += sm_count)
    own.push_back(lengths[block]);
  return own;
}

}  // namespace

std::vector<double> lengths_on_busiest_sm(const record::LaunchTrace& launch) {
  const record::LaunchShape& shape = launch.shape;
  std::vector<double> lengths(launch.block_lengths.begin(), launch.block_lengths.end());
  if (lengths.empty() || shape.blocks > uint64_t{shape.blocks_per_sm} * shape.sm_count ||
      shape.blocks < shape.grid_blocks)
    return {};
  const double mean = std::reduce(lengths.begin(), lengths.end()) / static_cast<double>(lengths.size());
  for (double& length : lengths) length /= mean;
  if (std::ranges::max(lengths) < kLeastImbalance) return {};
  return blocks_of_busiest_sm(lengths, shape.sm_count);
}

}  // namespace warpwhy::model
