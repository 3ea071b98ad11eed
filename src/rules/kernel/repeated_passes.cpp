// low-reuse, in its other form: a thread goes over its elements in several loops, and fetches them anew in each.

#include "rules/kernel/repeated_passes.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "rules/kernel/loops.h"

namespace warpwhy::rules {
namespace {

using record::AccessKind;

/// What one line's loads, or stores, do to an array. The compiler makes several sites of them as it unrolls.
struct Pass {
  AccessKind kind = AccessKind::kLoad;
  std::set<int> sites;
  uint32_t loop = 0;
  uint64_t offset = UINT64_MAX;
  double lane_stride = 0, bytes = 0, thread_bytes = 0;
};

/// By array, and in the order of the code: the passes that cover the same elements, each once.
std::map<int, std::vector<Pass>> find_passes(const DataView& view) {
  constexpr double kOnce = 1.3;
  const std::vector<Loop> loops = loops_of(view.workload);
  std::map<std::tuple<int, uint32_t, AccessKind>, Pass> by_line;
  for (const Site& site : view.sites) {
    const Loop* loop = loop_with(loops, site.index);
    if (site.use.array < 0 || loop == nullptr || !site.is_regular() || site.use.addressing.is_fixed) continue;
    Pass& pass = by_line[{site.use.array, site.traffic.line, site.traffic.kind}];
    if (pass.sites.empty()) pass = {.kind = site.traffic.kind, .loop = loop->node, .lane_stride = site.use.lane_stride};
    pass.sites.insert(site.index);
    pass.offset = std::min(pass.offset, site.use.offset);
    pass.bytes += site.use.bytes;
    pass.thread_bytes += site.use.bytes_per_lane * site.traffic.requests / loop->entries;
  }
  std::map<int, std::vector<Pass>> by_array;
  for (const auto& [key, pass] : by_line) {
    const record::ArrayUse& array = view.execution.data.arrays[std::get<0>(key)];
    const double times = pass.bytes / std::max(array.read_bytes, array.written_bytes);
    if (times < kOnce && times > 1 / kOnce && pass.kind != AccessKind::kAtomic)
      by_array[std::get<0>(key)].push_back(pass);
  }
  for (auto& [array, passes] : by_array) {
    std::ranges::sort(passes, {}, [](const Pass& pass) { return *pass.sites.begin(); });
    std::erase_if(passes, [first = passes.front()](const Pass& pass) {
      return pass.offset != first.offset || pass.lane_stride != first.lane_stride;
    });
  }
  return by_array;
}

struct Repeats {
  std::set<int> sites;   ///< Those that registers would replace.
  std::set<int> arrays;  ///< That are read again.
  double passes = 0, thread_bytes = 0;
};

Repeats find_repeats(const DataView& view) {
  Repeats repeats;
  for (const auto& [array, passes] : find_passes(view)) {
    const auto is_store = [](const Pass& pass) { return pass.kind == AccessKind::kStore; };
    for (auto pass = passes.begin(); pass != passes.end(); ++pass) {
      const bool is_needless =
          is_store(*pass) ? std::any_of(pass + 1, passes.end(), is_store) : pass->loop != passes.front().loop;
      if (!is_needless) continue;
      repeats.sites.insert(pass->sites.begin(), pass->sites.end());
      if (!is_store(*pass)) repeats.arrays.insert(array);
      repeats.thread_bytes = std::max(repeats.thread_bytes, pass->thread_bytes);
      ++repeats.passes;
    }
  }
  return repeats;
}

void keep_in_registers(record::Workload& workload, const std::set<int>& sites) {
  drop_ops(workload, [&](const record::MachineOp& op) { return sites.contains(op.site); });
  for (const int site : sites) workload.sites[site] = {};
}

Draft passes_finding(const Case& where, const Repeats& repeats, double bytes) {
  return {.message = Phrase("each thread loads its elements of {} again in a later loop",
                            array_words(where, *repeats.arrays.begin())),
          .evidence = {Phrase("{passes} over the same elements move {moved} that the kernel has had already.",
                              as_count(std::llround(repeats.passes), "further pass"), as_rough_size(bytes))},
          .fix = Phrase("Load each thread's {thread_bytes} into a local array once, work on that, and store only the "
                        "final values. The array stays in registers only if its loops have a constant length, so make "
                        "that a template parameter.",
                        as_count(std::llround(repeats.thread_bytes), "byte"))};
}

}  // namespace

std::vector<Candidate> find_repeated_passes(const Case& where, const DataView& view) {
  constexpr double kMostBytesInRegisters = 256;
  const Repeats repeats = find_repeats(view);
  if (repeats.arrays.empty() || repeats.thread_bytes > kMostBytesInRegisters) return {};
  double bytes = 0;
  for (const int site : repeats.sites) bytes += view.execution.data.sites[site].bytes;
  const double all_bytes = view.bytes_moved(record::Space::kGlobal, AccessKind::kLoad) +
                           view.bytes_moved(record::Space::kGlobal, AccessKind::kStore);
  return {{.source = view.busiest_line(repeats.sites),
           .extent = bytes / all_bytes,
           .what_if = [sites = repeats.sites](record::Workload& fixed) { keep_in_registers(fixed, sites); },
           .describe = [&where, repeats, bytes] { return passes_finding(where, repeats, bytes); },
           .yields_to = {"uncoalesced-access", "small-grid", "host-memory-access"}}};
}

}  // namespace warpwhy::rules
