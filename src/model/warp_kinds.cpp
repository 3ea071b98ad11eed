#include "model/warp_kinds.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "model/imbalance.h"

namespace warpwhy::model {
namespace {

class WarpChooser {
 public:
  WarpChooser(const record::KernelShape& kernel, const record::LaunchTrace& launch,
              const std::vector<uint32_t>& spinning_segments, const NodeCounts& node_counts, record::Workload& workload)
      : kernel_(kernel),
        launch_(launch),
        spinning_segments_(spinning_segments),
        node_counts_(node_counts),
        workload_(workload) {}

  void choose() {
    add_sampled_warps();
    add_longest_warp();
    if (has_real_lengths()) {
      stand_for_busiest_sm();
      workload_.tail_factor = tail_factor(launch_);
    }
    for (const Counts& kind : kinds_)
      workload_.warp_kinds.push_back(node_counts_([&](uint32_t segment) { return kind[segment]; }));
  }

 private:
  /// How often a warp runs each segment.
  using Counts = std::vector<double>;

  double executions(uint32_t segment) const { return static_cast<double>(launch_.segments[segment].warps); }

  /// How often one warp polled is an accident of the host's threads, so all that did count alike.
  std::vector<uint32_t> counts_of(const record::WarpTrace& warp) const {
    std::vector<uint32_t> counts = warp.segment_counts;
    for (const uint32_t segment : spinning_segments_) counts[segment] = std::min(counts[segment], 1U);
    return counts;
  }

  /// Whether other blocks run other code of a like length. An SM with few blocks then runs one or the other, and not a
  /// part of each.
  bool has_one_of_several_roles(const Counts& sampled, double to_launch) const {
    constexpr double kMuchUnseen = 0.25, kLikeLength = 0.75;
    const double all = length_of([this](uint32_t segment) { return executions(segment); });
    const double unseen = length_of([&](uint32_t segment) { return sampled[segment] > 0 ? 0 : executions(segment); });
    return launch_.shape.is_one_wave() && has_real_lengths() && unseen > kMuchUnseen * all &&
           length_of_warp(sampled) * to_launch > kLikeLength * all;
  }

  std::vector<std::reference_wrapper<const record::BlockTrace>> blocks_to_play() const {
    // No more are taken than one SM runs, so that those which are simulated have the launch's mean.
    const std::vector<record::BlockTrace>& all = launch_.sampled_blocks;
    const size_t count = std::min<size_t>(all.size(), launch_.shape.blocks_on_busiest_sm());
    std::vector<std::reference_wrapper<const record::BlockTrace>> blocks;
    for (size_t index = 0; index < count; ++index) blocks.emplace_back(all[index * all.size() / count]);
    // Any few of them must be like the whole, even where blocks grow longer along the grid.
    if (!launch_.shape.is_one_wave()) {
      std::ranges::stable_sort(blocks, {}, [&](const record::BlockTrace& block) {
        return block.index / launch_.shape.sm_count % launch_.shape.blocks_per_sm;
      });
    }
    return blocks;
  }

  /// Each node's counts are scaled so that the sample's mean is the launch's.
  void add_sampled_warps() {
    const std::vector<std::reference_wrapper<const record::BlockTrace>> blocks = blocks_to_play();
    std::vector<double> sampled(kernel_.segments.size());
    for (const record::BlockTrace& block : blocks) {
      for (const record::WarpTrace& warp : block.warps) {
        const std::vector<uint32_t> counts = counts_of(warp);
        for (size_t segment = 0; segment < sampled.size(); ++segment) sampled[segment] += counts[segment];
      }
    }
    const auto sampled_warps = static_cast<double>(blocks.size() * workload_.warps_per_block);
    const double all_warps = static_cast<double>(workload_.blocks) * workload_.warps_per_block;
    const bool stays_as_it_is = has_one_of_several_roles(sampled, all_warps / sampled_warps);
    std::map<std::vector<uint32_t>, uint32_t> kinds;
    for (const record::BlockTrace& block : blocks) {
      std::vector<uint32_t>& warps = workload_.sampled_blocks.emplace_back();
      for (const record::WarpTrace& warp : block.warps) {
        const auto [kind, is_new] = kinds.emplace(counts_of(warp), kinds.size());
        warps.push_back(kind->second);
        if (!is_new) continue;
        const std::vector<uint32_t>& own = kind->first;
        Counts& scaled = kinds_.emplace_back();
        for (uint32_t segment = 0; segment < own.size(); ++segment) {
          const bool is_typical = sampled[segment] > 0 && !launch_.has_work_queue;
          const double of_mean = is_typical ? own[segment] * sampled_warps / sampled[segment] : 1;
          scaled.push_back(stays_as_it_is ? own[segment] : of_mean * executions(segment) / all_warps);
        }
      }
    }
  }

  /// Only loops and calls can make a warp longer.
  bool may_repeat(uint32_t segment) const {
    const int loop = kernel_.segments[segment].loop;
    return (loop >= 0 && !is_remainder_[loop]) || segment >= kernel_.function_ends.front();
  }

  template <class Count>
  double length_of(const Count& count) const {
    double instructions = 0;
    for (uint32_t segment = 0; segment < kernel_.segments.size(); ++segment)
      instructions += count(segment) * kernel_.segments[segment].instruction_count;
    return instructions;
  }

  double length_of_warp(const Counts& counts) const {
    return length_of([&](uint32_t segment) { return counts[segment]; });
  }

  double length_of_sampled(const record::WarpTrace& warp) const {
    return length_of([&](uint32_t segment) { return static_cast<double>(warp.segment_counts[segment]); });
  }

  /// This is done to segments and not to machine code, as a longer loop may take a more unrolled translation.
  Counts lengthened(Counts counts, double factor) const {
    const double looped = length_of([&](uint32_t segment) { return may_repeat(segment) ? counts[segment] : 0; });
    if (looped == 0) return counts;
    const double more = std::max(-1.0, (factor - 1) * length_of_warp(counts) / looped);
    for (uint32_t segment = 0; segment < counts.size(); ++segment) {
      if (may_repeat(segment)) counts[segment] *= 1 + more;
    }
    return counts;
  }

  /// A block may be short because some of its warps have nothing to do. These get the work of its longest, until the
  /// block can be stretched to `wanted` with no warp longer than the launch's longest. Returns its length then.
  double wake_idle_warps(std::vector<uint32_t>& warps, const std::vector<Counts>& kinds, double wanted) const {
    const auto length = [&](uint32_t kind) { return length_of_warp(kinds[kind]); };
    double own = 0;
    for (const uint32_t kind : warps) own += length(kind);
    // A producer is short too, but far from idle.
    if (std::ranges::any_of(workload_.sites, &record::SiteTraffic::bulk_copies)) return own;
    const uint32_t longest = std::ranges::max(warps, {}, length);
    const double most = length(longest);
    for (uint32_t& kind : warps) {
      if (wanted * most <= own * static_cast<double>(launch_.longest_warp_instructions)) break;
      if (2 * length(kind) < most) own += most - length(std::exchange(kind, longest));
    }
    return own;
  }

  /// Gives the sampled blocks the lengths of the busiest SM's.
  void stand_for_busiest_sm() {
    const std::vector<double> lengths = lengths_on_busiest_sm(launch_);
    if (lengths.empty()) return;
    const double mean_block =
        length_of([this](uint32_t segment) { return executions(segment); }) / static_cast<double>(workload_.blocks);
    const std::vector<Counts> sampled_kinds = std::exchange(kinds_, {});
    const std::vector<std::vector<uint32_t>> sampled_blocks = std::exchange(workload_.sampled_blocks, {});
    for (size_t block = 0; block < lengths.size(); ++block) {
      std::vector<uint32_t> sampled = sampled_blocks[block % sampled_blocks.size()];
      const double own = wake_idle_warps(sampled, sampled_kinds, lengths[block] * mean_block);
      std::vector<uint32_t>& warps = workload_.sampled_blocks.emplace_back();
      for (const uint32_t kind : sampled) {
        warps.push_back(static_cast<uint32_t>(kinds_.size()));
        kinds_.push_back(lengthened(sampled_kinds[kind], lengths[block] * mean_block / std::max(own, 1.0)));
      }
    }
    workload_.imbalance =
        std::reduce(lengths.begin(), lengths.end()) / static_cast<double>(launch_.shape.blocks_on_busiest_sm());
  }

  /// Returns the sample's longest warp, if that is nearly as long as the launch's.
  const record::WarpTrace* sampled_warp_near_the_longest() const {
    constexpr double kNearly = 0.75;
    double longest = kNearly * static_cast<double>(launch_.longest_warp_instructions);
    const record::WarpTrace* found = nullptr;
    for (const record::BlockTrace& block : launch_.sampled_blocks) {
      for (const record::WarpTrace& warp : block.warps) {
        const double length = length_of_sampled(warp);
        if (length <= longest) continue;
        longest = length;
        found = &warp;
      }
    }
    return found;
  }

  double unseen_share_of_longest() const {
    double seen = 1000;  // Up to here, a warp is more likely to be the one with work than one on a long list.
    for (const record::BlockTrace& block : launch_.sampled_blocks) {
      for (const record::WarpTrace& warp : block.warps) seen = std::max(seen, length_of_sampled(warp));
    }
    return std::max(0.0, 1 - seen / std::max(1.0, static_cast<double>(launch_.longest_warp_instructions)));
  }

  /// Whether warps are as long on a card as they were here.
  bool has_real_lengths() const { return spinning_segments_.empty() && !launch_.has_work_queue; }

  void add_longest_warp() {
    workload_.longest_warp_position =
        static_cast<double>(launch_.longest_warp_block) / static_cast<double>(workload_.blocks);
    const record::WarpTrace* sampled = has_real_lengths() ? sampled_warp_near_the_longest() : nullptr;
    if (sampled == nullptr) {
      workload_.unseen_warp_share = has_real_lengths() ? unseen_share_of_longest() : 0;
      return guess_longest_warp();
    }
    workload_.longest_warp =
        node_counts_([&](uint32_t segment) { return static_cast<double>(sampled->segment_counts[segment]); });
  }

  /// The compiler unrolls a loop, and leaves a short copy beside it for the last few trips.
  std::vector<bool> find_remainder_loops() const {
    const auto line_and_length = [&](const record::LoopShape& loop) {
      const record::SegmentShape& last = kernel_.segments[loop.last];
      const uint32_t end = last.first_instruction + last.instruction_count;
      return std::pair(kernel_.line_of[end - 1], end - kernel_.segments[loop.head].first_instruction);
    };
    std::vector<bool> is_remainder;
    for (const record::LoopShape& loop : kernel_.loops) {
      const auto own = line_and_length(loop);
      is_remainder.push_back(own.second > 0 && std::ranges::any_of(kernel_.loops, [&](const record::LoopShape& other) {
                               const auto [line, length] = line_and_length(other);
                               return line == own.first && length > own.second &&
                                      (other.head > loop.last || other.last < loop.head);
                             }));
    }
    return is_remainder;
  }

  /// Where only its length is known, it is taken to be the mean warp with its loops and rare paths stretched.
  void guess_longest_warp() {
    const double all_warps = static_cast<double>(workload_.blocks) * workload_.warps_per_block;
    const auto stretched = [&](uint32_t segment, double factor) {
      const double mean = executions(segment) / all_warps;
      return std::min(mean * factor, may_repeat(segment) ? executions(segment) : std::max(mean, 1.0));
    };
    const auto length = [&](double factor) {
      return length_of([&](uint32_t segment) { return stretched(segment, factor); });
    };
    double low = 1;
    double high = has_real_lengths() ? all_warps : 1;
    for (int step = 0; step < 16; ++step) {
      const double middle = std::sqrt(low * high);
      (length(middle) < static_cast<double>(launch_.longest_warp_instructions) ? low : high) = middle;
    }
    workload_.longest_warp = node_counts_([&](uint32_t segment) { return stretched(segment, low); });
  }

  const record::KernelShape& kernel_;
  const record::LaunchTrace& launch_;
  const std::vector<uint32_t>& spinning_segments_;
  const NodeCounts& node_counts_;
  record::Workload& workload_;
  std::vector<bool> is_remainder_ = find_remainder_loops();
  std::vector<Counts> kinds_;
};

}  // namespace

void add_warp_kinds(const record::KernelShape& kernel, const record::LaunchTrace& launch,
                    const std::vector<uint32_t>& spinning_segments, const NodeCounts& node_counts,
                    record::Workload& workload) {
  WarpChooser(kernel, launch, spinning_segments, node_counts, workload).choose();
}

}  // namespace warpwhy::model
