#include "record/activity/to_profile.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <queue>
#include <tuple>
#include <utility>

#include "record/activity/api_errors.h"
#include "record/activity/call_names.h"
#include "record/activity/migrations.h"
#include "record/activity/tidy.h"
#include "record/indices.h"
#include "record/journal_format.h"
#include "record/merger.h"

namespace warpwhy::record::activity {
namespace {

using record::CallKind;
using record::Decoder;

template <class Enum>
Enum checked_enum(uint32_t value) {
  Decoder::check(value < enum_names(record::Type<Enum>{}).size());
  return static_cast<Enum>(value);
}

/// Pairs the kernels that one launch of a graph ran with its nodes. Those of one name and shape start in their order.
class GraphNodes {
 public:
  GraphNodes() = default;
  explicit GraphNodes(const std::vector<GraphKernel>& nodes) {
    for (const GraphKernel& node : nodes)
      waiting_[{node.mangled_name, node.grid.x, node.grid.y, node.grid.z, node.block.count()}].push(node);
  }

  /// One with no description and no replay, if the tracer did not see the node.
  GraphKernel take(const KernelRecord& record) {
    std::queue<GraphKernel>& alike = waiting_[{record.mangled_name, record.grid_x, record.grid_y, record.grid_z,
                                               Dim3{record.block_x, record.block_y, record.block_z}.count()}];
    if (alike.empty()) return {};
    const GraphKernel node = alike.front();
    alike.pop();
    return node;
  }

 private:
  std::map<std::array<uint64_t, 5>, std::queue<GraphKernel>> waiting_;
};

/// Converts the tidied trace of one process.
class ProcessConverter {
 public:
  explicit ProcessConverter(Trace& trace) : trace_(trace), by_correlation_(trace.calls.size()) {
    std::iota(by_correlation_.begin(), by_correlation_.end(), 0);
    std::stable_sort(by_correlation_.begin(), by_correlation_.end(),
                     [&](uint32_t a, uint32_t b) { return trace.calls[a].correlation < trace.calls[b].correlation; });
  }

  record::Profile convert() {
    profile_.host_sites = std::move(trace_.sites);
    profile_.remarks = std::move(trace_.remarks);
    profile_.results = std::move(trace_.results);
    profile_.api_errors = find_api_errors(trace_);
    for (Replay& replay : trace_.replays) profile_.executions.push_back(std::move(replay.execution));
    add_calls();
    add_launches();
    add_transfers();
    add_migrations(trace_, profile_);
    find_waits();
    add_overheads();
    add_ranges();
    for (const SpanRecord& span : trace_.spans) {
      profile_.timed_spans.push_back({span.first_called, span.last_called, span.elapsed, position_of(span.site)});
    }
    if (!trace_.end) {
      profile_.remarks.push_back(
          {"", "A process ended abruptly, so up to a fifth of a second of its record is missing."});
    } else if (trace_.end->stopped != 0) {
      profile_.ending = record::Ending::kStopped;
    }
    record::check_indices(profile_);
    return std::move(profile_);
  }

 private:
  std::optional<size_t> call_of(uint32_t correlation) const {
    const auto found = std::partition_point(by_correlation_.begin(), by_correlation_.end(),
                                            [&](uint32_t at) { return trace_.calls[at].correlation < correlation; });
    if (found == by_correlation_.end() || trace_.calls[*found].correlation != correlation) return std::nullopt;
    return *found;
  }

  int thread_number(uint32_t thread) { return threads_.try_emplace(thread, threads_.size()).first->second; }

  void add_calls() {
    std::map<std::tuple<uint32_t, uint32_t, uint32_t>, int> origins;
    profile_.calls.reserve(trace_.calls.size());
    for (const CallRecord& call : trace_.calls) {
      const auto [origin, is_new] = origins.try_emplace({call.name, call.site, call.thread}, origins.size());
      if (is_new) {
        const std::string& name = trace_.text(call.name);
        profile_.call_origins.push_back(
            {name, kind_of_call(name), position_of(call.site), 0, thread_number(call.thread)});
      }
      profile_.calls.push_back({origin->second, call.start, call.end - call.start, call.waited, call.bytes});
    }
  }

  /// A launch that has no description of its own takes that of a kernel with their name.
  record::Kernel describe_kernel(const KernelRecord& record, uint32_t description) const {
    const std::vector<record::Kernel>& known = trace_.descriptions;
    Decoder::check(description <= known.size());
    record::Kernel kernel{.name = trace_.text(record.name), .mangled_name = trace_.text(record.mangled_name)};
    const auto is_namesake = [&](const record::Kernel& other) { return other.mangled_name == kernel.mangled_name; };
    const auto found = description > 0 ? known.begin() + position_of(description)
                                       : std::find_if(known.begin(), known.end(), is_namesake);
    if (found != known.end()) kernel = *found;
    kernel.registers_per_thread = record.registers;
    kernel.static_shared_bytes = record.static_shared_bytes;
    return kernel;
  }

  void add_launches() {
    std::map<std::tuple<uint32_t, uint32_t, int, int>, int> kernels;
    profile_.launches.reserve(trace_.kernels.size());
    std::sort(trace_.kernels.begin(), trace_.kernels.end(), [](const KernelRecord& a, const KernelRecord& b) {
      return std::tie(a.correlation, a.start) < std::tie(b.correlation, b.start);
    });
    GraphNodes nodes;
    uint32_t call_of_nodes = 0;
    // Each record is dropped once it has been read, so that a long run is not in memory twice.
    for (; !trace_.kernels.empty(); trace_.kernels.pop_front()) {
      const KernelRecord& record = trace_.kernels.front();
      const std::optional<size_t> at = call_of(record.correlation);
      CallRecord call = at ? trace_.calls[*at] : CallRecord{.start = record.start};
      if (call.graph != 0) {
        Decoder::check(call.graph <= trace_.graphs.size());
        if (std::exchange(call_of_nodes, call.correlation) != call.correlation)
          nodes = GraphNodes(trace_.graphs[call.graph - 1]);
        const GraphKernel node = nodes.take(record);
        call.description = node.description;
        call.replay = node.replay;
      }
      const auto [kernel, is_new] = kernels.try_emplace(
          {record.mangled_name, call.description, record.registers, record.static_shared_bytes}, kernels.size());
      if (is_new) profile_.kernels.push_back(describe_kernel(record, call.description));
      Decoder::check(call.replay <= trace_.replays.size());
      profile_.launches.push_back(
          {.kernel = kernel->second,
           .grid = {record.grid_x, record.grid_y, record.grid_z},
           .block = {record.block_x, record.block_y, record.block_z},
           .dynamic_shared_bytes = record.dynamic_shared_bytes,
           .carveout_percent = record.carveout_percent,
           .stream = record.stream,
           .host_site = position_of(call.site),
           .execution = position_of(call.replay),
           .called_ns = call.start,
           .start_ns = record.start,
           .measured_ns = std::max<uint64_t>(record.end - record.start, 1),
           .sampled_blocks = call.replay > 0 ? trace_.replays[call.replay - 1].sampled_blocks : 0});
      work_ends_.emplace_back(record.end, call.start);
    }
  }

  /// The copies that fetch memory for a replay belong to a launch, or to no call of the program's.
  void add_transfers() {
    for (const TransferRecord& record : trace_.transfers) {
      const auto kind = checked_enum<record::TransferKind>(record.kind);
      const std::optional<size_t> at = call_of(record.correlation);
      if (!at || is_migration(kind)) continue;
      const record::Call& call = profile_.calls[*at];
      const record::CallOrigin& origin = profile_.call_origins[call.origin];
      if (origin.kind == CallKind::kLaunch && record.is_of_graph == 0) continue;
      profile_.transfers.push_back({kind, record.pageable != 0, record.bytes, call.start_ns, record.start,
                                    record.end - record.start, record.stream, origin.host_site});
      work_ends_.emplace_back(record.end, call.start_ns);
    }
  }

  /// A call that can block has waited until the last earlier work that ended during it.
  void find_waits() {
    std::sort(work_ends_.begin(), work_ends_.end());
    for (record::Call& call : profile_.calls) {
      const record::CallOrigin& origin = profile_.call_origins[call.origin];
      const bool blocks = origin.kind == CallKind::kWait || origin.kind == CallKind::kFree ||
                          origin.kind == CallKind::kUnpin ||
                          (origin.kind == CallKind::kCopy && !origin.name.ends_with("Async"));
      if (!blocks) continue;
      auto work = std::lower_bound(work_ends_.begin(), work_ends_.end(), std::pair(call.end_ns() + 1, uint64_t{0}));
      while (call.waited_ns == 0 && work != work_ends_.begin() && (--work)->first > call.start_ns) {
        if (work->second < call.start_ns) call.waited_ns = work->first - call.start_ns;
      }
    }
  }

  void add_overheads() {
    for (const OverheadRecord& record : trace_.overheads) {
      if (const std::optional<size_t> at = call_of(record.correlation)) {
        const record::Call& payer = profile_.calls[*at];
        profile_.overheads.push_back({checked_enum<record::OverheadKind>(record.kind),
                                      std::max(record.start, payer.start_ns), record.end - record.start, payer.origin});
      }
    }
  }

  void add_ranges() {
    std::map<uint32_t, uint64_t> ends;
    for (const MarkerRecord& marker : trace_.markers) {
      if (marker.is_end != 0) ends[marker.id] = marker.time;
    }
    for (const MarkerRecord& marker : trace_.markers) {
      const auto end = ends.find(marker.id);
      if (marker.is_end != 0 || end == ends.end() || end->second < marker.time) continue;
      profile_.ranges.push_back(
          {trace_.text(marker.name), marker.time, end->second - marker.time, 0, thread_number(marker.thread)});
    }
  }

  Trace& trace_;
  record::Profile profile_;
  std::vector<uint32_t> by_correlation_;  ///< Positions among the calls.
  std::map<uint32_t, int> threads_;
  std::deque<std::pair<uint64_t, uint64_t>> work_ends_;  ///< With the start of the call that asked for the work.
};

uint64_t first_moment(const Trace& trace) {
  uint64_t first = std::numeric_limits<uint64_t>::max();
  for (const CallRecord& call : trace.calls) first = std::min(first, call.start);
  return first;
}

}  // namespace

record::Profile to_profile(std::vector<Trace> traces) {
  std::vector<std::pair<uint64_t, Trace*>> in_order;
  in_order.reserve(traces.size());
  for (Trace& trace : traces) in_order.emplace_back(first_moment(trace), &trace);
  std::sort(in_order.begin(), in_order.end());

  record::ProfileMerger merger;
  for (const auto& entry : in_order) {
    Trace trace = std::move(*entry.second);
    remove_pauses(trace, in_order.front().first);
    fold_preparations(trace);
    separate_overheads(trace);
    merger.add(ProcessConverter(trace).convert());
  }
  record::Profile profile = merger.take();
  profile.backend = "gpu";
  return profile;
}

std::vector<Trace> read_traces(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == kTraceExtension) files.push_back(entry.path());
  }
  std::vector<Trace> traces(files.size());  // Growing it would copy them: a deque's move may throw.
  std::transform(files.begin(), files.end(), traces.begin(), read_trace);
  return traces;
}

}  // namespace warpwhy::record::activity
