// What happens just before a graph is launched. A kernel that is due for a replay needs memory as the nodes before it
// will leave it, so those are replayed too.
#include "observe/names.h"
#include "preload/cupti/gpu_memory.h"
#include "preload/cupti/graph_nodes.h"
#include "preload/cupti/pause.h"
#include "preload/cupti/traced_results.h"
#include "support/error.h"
#include "support/text.h"

namespace warpwhy::cupti {
namespace {

/// For the nodes that are replayed only for what they write.
constexpr uint64_t kMostCatchingUpNs = 5'000'000'000;

bool shows_bug(const record::Execution& execution) {
  return !execution.faults.empty() || !execution.aborts.empty() || !execution.races.empty() ||
         !execution.divergent_barriers.empty() || !execution.bad_masks.empty() || !execution.undefined_uses.empty() ||
         !execution.index_overflows.empty();
}

}  // namespace

/// For one launch of a graph.
class GraphReplay {
 public:
  GraphReplay(Kernels& kernels, const std::vector<const GraphNode*>& nodes, record::activity::CallRecord& call)
      : kernels_(kernels), nodes_(nodes), call_(call) {}

  /// Returns the number of the replay that stands for the node, or 0.
  uint32_t explain(size_t position) {
    const auto& kept = std::get<Kernels::KeptLaunch>(nodes_[position]->work);
    Kernels::Kernel& kernel = *kept.kernel;
    if (!kernel.is_replayable || !kept.request) return 0;
    const replay::LaunchKey key = replay::key_of(*kept.request, kernels_.uploads_);
    try {
      if (Kernels::is_due(kernel, key)) {
        if (!pause_) begin(kept);
        catch_up_with(position);
        kernel.plan.add(key, is_stale_ ? replay_on_stale_data(kept) : record_replay(run(kept)));
        next_ = position + 1;
      }
    } catch (const std::exception& error) {
      Kernels::give_up_on(kernel, split_lines(error.what()).at(0));
    }
    return kernel.plan.replay_for(key);
  }

 private:
  void begin(const Kernels::KeptLaunch& kept) {
    kernels_.wait_for_device(*kept.kernel, kept.launch, call_);
    real_.emplace(kept.launch.context);
    memory_.emplace(*real_, replay::Mirror::Limits{}.total_bytes);
    pause_.emplace();
  }

  record::activity::Replay run(const Kernels::KeptLaunch& kept) {
    record::activity::Replay replay = kernels_.run_replay(
        *kept.kernel, kernels_.completed(kept.request.value(), *kept.kernel, kept.launch), memory_.value());
    is_stale_ |= replay.sampled_blocks != 0;
    return replay;
  }

  static uint32_t record_replay(const record::activity::Replay& replay) {
    return Session::instance().writer.add_replay(replay.sampled_blocks, replay.execution);
  }

  /// Most counts do not depend on the data. But a bug that shows now may be none of the program's.
  uint32_t replay_on_stale_data(const Kernels::KeptLaunch& kept) {
    const auto remark = [&kept](const char* text) {
      Session::instance().writer.add_remark({observe::kernel_name(kept.kernel->mangled_name), text});
    };
    try {
      if (const record::activity::Replay replay = run(kept); !shows_bug(replay.execution)) {
        remark(
            "replayed without all that earlier nodes of its graph write, so counts that follow its data may be off.");
        return record_replay(replay);
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the remark below tells of it.
    }
    remark("not replayed: it needs the results of a node of its graph that could not be replayed whole.");
    return 0;
  }

  void catch_up_with(size_t position) {
    for (; next_ < position && !is_stale_; ++next_) {
      const uint64_t start = now_ns();
      try {
        std::visit([this](const auto& work) { apply(work); }, nodes_[next_]->work);
      } catch (const Error&) {
        is_stale_ = true;
      }
      catching_up_ns_ += now_ns() - start;
    }
  }

  void apply(const Kernels::KeptLaunch& kept) {
    is_stale_ = !kept.kernel->is_replayable || !kept.request || catching_up_ns_ > kMostCatchingUpNs;
    if (!is_stale_) run(kept);
  }
  void apply(const replay::RowsCopied& rows) {
    memory_.value().copy(rows);
    kernels_.note_write({rows.target, rows.width}, false);
  }
  void apply(const replay::RowsFilled& rows) {
    memory_.value().fill(rows);
    kernels_.note_write({rows.target, rows.width * rows.element_bytes}, false);
  }
  void apply(const replay::AddressRange& allocation) { memory_.value().allocate(allocation); }
  void apply(const UnknownWork& /*work*/) { is_stale_ = true; }
  void apply(const auto& /*nothing*/) {}

  Kernels& kernels_;
  const std::vector<const GraphNode*>& nodes_;
  record::activity::CallRecord& call_;
  std::optional<Pause> pause_;
  std::optional<GpuMemory> real_;
  std::optional<replay::GraphMemory> memory_;
  size_t next_ = 0;        ///< The first node whose work is not in `memory_`.
  bool is_stale_ = false;  ///< It lacks some of an earlier node's work.
  uint64_t catching_up_ns_ = 0;
};

void Kernels::before_graph_launch(const std::vector<const GraphNode*>& nodes, record::activity::CallRecord& call) {
  const std::lock_guard lock(mutex_);
  GraphReplay replay(*this, nodes, call);
  std::vector<record::activity::GraphKernel> launched;
  for (size_t position = 0; position < nodes.size(); ++position) {
    const auto* kept = std::get_if<KeptLaunch>(&nodes[position]->work);
    if (kept == nullptr) continue;
    const Kernel& kernel = *kept->kernel;
    launched.push_back(
        {kept->name, kept->launch.grid, kept->launch.block, kernel.description, replay.explain(position)});
    if (TracedResults* results = TracedResults::instance(); results != nullptr && kept->request)
      results->on_launch(observe::kernel_name(kernel.mangled_name), kept->request->parameters, kernel.stores, false);
  }
  call.graph = Session::instance().writer.add_graph(launched);
}

}  // namespace warpwhy::cupti
