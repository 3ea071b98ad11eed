#include "observe/data/data_use.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "support/wording.h"

namespace warpwhy::observe {
namespace {

using record::ArrayUse;
using record::Operation;
using record::SiteUse;

/// Pointers that are closer than this, such as those to the rows of a stencil, are into the same array.
constexpr uint64_t kLeastArrayBytes = 64 << 10;
/// The sample of the memory can miss an array of about this size.
constexpr double kUnseenBytes = 2048;

int64_t usual_stride(const AccessTally& tally) {
  std::vector<int64_t> strides;
  for (size_t lane = 1; lane < tally.example_addresses.size(); ++lane) {
    if ((tally.example_mask >> (lane - 1) & 3) == 3)
      strides.push_back(static_cast<int64_t>(tally.example_addresses[lane] - tally.example_addresses[lane - 1]));
  }
  std::ranges::sort(strides);
  return strides.empty() ? 0 : strides[strides.size() / 2];
}

class DataUseBuilder {
 public:
  explicit DataUseBuilder(const FinishedLaunch& launch)
      : launch_(launch),
        rising_pointers_(launch.pointers),
        to_grid_(ratio(launch.trace.shape.grid_blocks, launch.trace.shape.blocks)) {
    std::ranges::sort(rising_pointers_);
  }

  std::vector<uint64_t> build(record::Execution& execution) {
    for (size_t site = 0; site < launch_.accesses.size(); ++site) add_site(site);
    add_granules();
    const double distinct_bytes = unlisted_bytes_ + settle_arrays();
    add_operations();
    execution.least_work = least_work(execution.totals, distinct_bytes);
    execution.data = std::move(data_);
    return std::move(addresses_);
  }

 private:
  /// Returns its index, or -1 for a bad address or where the list is full.
  int array_at(uint64_t address) {
    for (size_t at = 0; at < addresses_.size(); ++at) {
      if (address - addresses_[at] < data_.arrays[at].bytes) return static_cast<int>(at);
    }
    if (addresses_.size() == record::DataUse::kMostArrays) return -1;
    const sim::Region region = launch_.memory.find(address);
    if (!region.holds(address, 1)) return -1;
    uint64_t first = region.address, end = region.address + region.bytes;
    for (const uint64_t pointer : rising_pointers_) {
      if (pointer >= first + kLeastArrayBytes && pointer < end) (pointer <= address ? first : end) = pointer;
    }
    ArrayUse& array = data_.arrays.emplace_back(
        ArrayUse{.bytes = end - first, .is_host_visible = launch_.memory.is_host_address(first)});
    const auto points_here = [&](uint64_t pointer) { return pointer >= first && pointer < end; };
    if (std::ranges::count_if(launch_.pointers, points_here) == 1) {
      array.parameter =
          static_cast<int>(std::ranges::find_if(launch_.pointers, points_here) - launch_.pointers.begin());
    } else if (const auto near = launch_.memory.nearest(address); near && near->kind == sim::MemoryKind::kVariable) {
      array.variable = near->name;
    }
    addresses_.push_back(first);
    return static_cast<int>(addresses_.size()) - 1;
  }

  void add_site(size_t site) {
    const record::Space space = launch_.trace.sites[site].space;
    const AccessTally& tally = launch_.accesses[site][static_cast<size_t>(space)];
    const uint32_t width =
        std::max(launch_.kernel.program->sites[site].bytes(), launch_.kernel.machine_code.merges[site].bytes);
    SiteUse& use = data_.sites.emplace_back(SiteUse{.addressing = launch_.kernel.addressing[site],
                                                    .bytes_per_lane = static_cast<int>(width),
                                                    .bytes = static_cast<double>(tally.lanes) * width * to_grid_});
    if (tally.example_mask == 0) return;
    use.lane_stride = static_cast<double>(usual_stride(tally));
    const uint64_t first = tally.example_addresses[std::countr_zero(tally.example_mask)];
    if (space == record::Space::kGlobal) use.array = array_at(first);
    if (use.array >= 0) use.offset = first - addresses_[use.array];
  }

  void add_granules() {
    const double scale = launch_.trace.granule_scale * to_grid_;
    for (const record::Granule& granule : launch_.trace.granules) {
      const double read = scale * std::popcount(granule.read_bytes),
                   written = scale * std::popcount(granule.written_bytes);
      const int array = array_at(granule.index * record::kGranuleBytes +
                                 std::countr_zero(granule.read_bytes | granule.written_bytes));
      if (array < 0) {
        unlisted_bytes_ += read + written;
      } else {
        data_.arrays[array].read_bytes += read;
        data_.arrays[array].written_bytes += written;
      }
    }
  }

  /// Holds the sample's estimates to what was counted, and returns their sum.
  double settle_arrays() {
    std::vector<double> loaded(addresses_.size()), stored(addresses_.size());
    std::vector<bool> is_stored_first(addresses_.size());
    for (size_t site = 0; site < data_.sites.size(); ++site) {
      const SiteUse& use = data_.sites[site];
      const sim::AccessKind kind = launch_.kernel.program->sites[site].kind;
      if (use.array >= 0 && kind == sim::AccessKind::kStore && loaded[use.array] == 0)
        is_stored_first[use.array] = true;
      if (use.array >= 0 && kind != sim::AccessKind::kStore) loaded[use.array] += use.bytes;
      if (use.array >= 0 && kind != sim::AccessKind::kLoad) stored[use.array] += use.bytes;
    }
    double total = 0;
    for (size_t at = 0; at < addresses_.size(); ++at) {
      ArrayUse& array = data_.arrays[at];
      const auto settle = [&](double& distinct, double accessed) {
        if (accessed > 0) distinct = std::min(distinct > 0 ? distinct : kUnseenBytes, accessed);
        distinct = std::min(distinct, static_cast<double>(array.bytes));
        total += distinct;
      };
      settle(array.read_bytes, loaded[at]);
      settle(array.written_bytes, stored[at]);
      // What a kernel reads back of its own output need never have left it.
      if (is_stored_first[at]) total -= std::min(array.read_bytes, array.written_bytes);
    }
    return total;
  }

  void add_operations() {
    std::map<std::pair<uint32_t, Operation>, record::OperationCount> counts;
    for (const auto& [segment, line, operation, times] : launch_.kernel.operations) {
      const record::SegmentTrace& ran = launch_.trace.segments[segment];
      if (ran.warps == 0) continue;
      record::OperationCount& count =
          counts.try_emplace({line, operation}, record::OperationCount{line, operation}).first->second;
      count.warps += static_cast<double>(ran.warps) * times * to_grid_;
      count.lanes += static_cast<double>(ran.lanes) * times * to_grid_;
    }
    for (const auto& [key, count] : counts) data_.operations.push_back(count);
  }

  record::LeastWork least_work(const record::Counters& totals, double distinct_bytes) const {
    // About how many floating-point operations the accurate routines make.
    constexpr double kInPowf = 58, kInExpf = 11, kInLogf = 27, kInSinf = 16;
    std::map<Operation, double> lanes;
    for (const record::OperationCount& count : data_.operations) lanes[count.operation] += count.lanes;
    const double fp16 = to_grid_ * static_cast<double>(totals.fp16_operations);
    const double widened = std::max(0.0, 2 * lanes[Operation::kHalfProduct] - 2 * fp16);
    const double fp32 = to_grid_ * static_cast<double>(totals.fp32_operations) - widened -
                        kInPowf * lanes[Operation::kPowf] - kInExpf * lanes[Operation::kExpf] -
                        kInLogf * lanes[Operation::kLogf] - kInSinf * lanes[Operation::kSinf];
    // powf and expf have such an instruction in them already.
    const double special = lanes[Operation::kSpecial] + lanes[Operation::kFloatDivision] +
                           lanes[Operation::kFloatRoot] + lanes[Operation::kLogf] + lanes[Operation::kSinf];
    const auto whole = [](double count) { return static_cast<uint64_t>(std::llround(std::max(count, 0.0))); };
    return {whole(distinct_bytes), whole(fp16 + widened), whole(fp32), whole(lanes[Operation::kIntegerValue]),
            whole(special)};
  }

  const FinishedLaunch& launch_;
  std::vector<uint64_t> rising_pointers_, addresses_;
  double to_grid_;
  double unlisted_bytes_ = 0;
  record::DataUse data_;
};

}  // namespace

std::vector<uint64_t> describe_data_use(const FinishedLaunch& launch, record::Execution& execution) {
  return DataUseBuilder(launch).build(execution);
}

}  // namespace warpwhy::observe
