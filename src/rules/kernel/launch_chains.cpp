#include "rules/kernel/launch_chains.h"

#include <algorithm>

#include "rules/kernel/data_view.h"
#include "rules/kernel/launch_shape.h"

namespace warpwhy::rules {
namespace {

/// By the index of the array. Empty for a launch whose threads work together, as they may then swap elements.
std::vector<Pass> passes_of(const Case& where) {
  constexpr double kOnce = 1.3;
  const std::optional<DataView> view = DataView::of(where);
  const std::vector<record::ArrayUse>& arrays = where.execution.data.arrays;
  if (!view || where.execution.totals.shared_requests > 0 || arrays.size() == record::DataUse::kMostArrays ||
      where.kernel.source.file.empty() || where.kernel.is_library() || where.kernel.debug_build) {
    return {};
  }
  std::vector<Pass> passes;
  passes.reserve(arrays.size());
  for (int array = 0; array < std::ssize(arrays); ++array) {
    passes.push_back({.reads = arrays[array].read_bytes > 0,
                      .writes = arrays[array].written_bytes > 0,
                      .is_elementwise = view->reads_of(array) < kOnce && view->writes_of(array) < kOnce,
                      .bytes = std::max(arrays[array].read_bytes, arrays[array].written_bytes)});
  }
  for (const Site& site : view->sites) {
    if (site.use.array < 0) continue;
    Pass& pass = passes[site.use.array];
    pass.is_elementwise =
        pass.is_elementwise && site.is_consecutive() && site.traffic.kind != record::AccessKind::kAtomic;
    pass.offset = std::min(pass.offset, site.use.offset);
    pass.width = site.use.bytes_per_lane;
  }
  return passes;
}

}  // namespace

ChainFinder::ChainFinder(const Run& run) : profile_(run.profile), passes_(run.profile.executions.size()) {
  for (const Case& where : run.cases) {
    if (where.launch.execution >= 0) passes_[where.launch.execution] = passes_of(where);
  }
  for (const record::Transfer& transfer : profile_.transfers) breaks_.push_back(transfer.called_ns);
  for (const record::LibraryCall& call : profile_.library_calls) breaks_.push_back(call.called_ns);
  for (const record::TimedSpan& span : profile_.timed_spans)
    breaks_.insert(breaks_.end(), {span.first_called_ns, span.last_called_ns});
  for (const record::Call& call : profile_.calls) {
    if (call.follows_timer) breaks_.push_back(call.start_ns);
  }
  std::ranges::sort(breaks_);
}

std::map<std::vector<int>, std::vector<Chain>> ChainFinder::find() const {
  std::map<std::vector<int>, std::vector<Chain>> chains;
  for (Chain chain; chain.first < std::ssize(profile_.launches); chain.first = chain.end) {
    std::vector<int> kernels{profile_.launches[chain.first].kernel};
    for (chain.end = chain.first + 1; chain.end < std::ssize(profile_.launches) && can_grow(chain); ++chain.end)
      kernels.push_back(profile_.launches[chain.end].kernel);
    if (kernels.size() > 1) chains[kernels].push_back(chain);
  }
  return chains;
}

const Pass* ChainFinder::pass_of(int position, uint64_t address) const {
  const record::Launch& launch = profile_.launches[position];
  const auto array =
      static_cast<size_t>(std::ranges::find(launch.array_addresses, address) - launch.array_addresses.begin());
  return array < launch.array_addresses.size() && is_plain(launch) ? &passes_[launch.execution][array] : nullptr;
}

bool ChainFinder::is_plain(const record::Launch& launch) const {
  return !launch.array_addresses.empty() && !passes_[launch.execution].empty();
}

/// A copy between two launches needs them apart, and so does a program that times them one by one.
bool ChainFinder::can_grow(const Chain& chain) const {
  const record::Launch &last = profile_.launches[chain.end - 1], &next = profile_.launches[chain.end];
  const auto later = std::ranges::upper_bound(breaks_, last.called_ns);
  if (!is_plain(last) || !is_plain(next) || last.grid != next.grid || last.block != next.block ||
      last.stream != next.stream || last.process != next.process ||
      (later != breaks_.end() && *later <= next.called_ns)) {
    return false;
  }
  bool takes_output = false;
  for (int member = chain.first; member < chain.end; ++member) {
    if (profile_.launches[member].kernel == next.kernel) return false;
    for (const uint64_t address : next.array_addresses) {
      const Pass *before = pass_of(member, address), *after = pass_of(chain.end, address);
      if (before == nullptr || (!before->writes && !after->writes)) continue;
      if (!before->matches(*after)) return false;
      takes_output = takes_output || (before->writes && after->reads);
    }
  }
  return takes_output;
}

}  // namespace warpwhy::rules
