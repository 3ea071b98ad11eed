#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/memory.h"
#include "sim/observer.h"
#include "sim/program.h"
#include "sim/thread_pool.h"
#include "support/dim3.h"
#include "support/padded_vector.h"

namespace warpwhy::sim {

struct LaunchConfig {
  Dim3 grid, block;
  uint32_t dynamic_shared_bytes = 0;
  std::vector<std::byte> parameters;
  uint32_t sm_count = 1, warps_per_sm = 64;
  uint64_t resident_blocks = 1;  ///< How many the GPU holds at once, and so how many may wait for one another.
  uint64_t launch_id = 0;
  uint64_t start_cycle = 0;  ///< Where %clock starts.
  double clock_ghz = 1;
  uint64_t grid_workspace = 0;  ///< The address through which a cooperative launch synchronises its grid.
  /// By function: the stack that a call takes on the card; and the most that a thread may take.
  std::span<const uint32_t> frame_bytes;
  uint64_t stack_limit = ~uint64_t{0};
  /// If not 0, only this many blocks run, in short runs spread over the grid. Their `index` counts only those.
  uint64_t sampled_blocks = 0;
  bool uses_one_thread = false;    ///< Of the host, so that blocks run in the same order every time.
  std::optional<Dim3> only_block;  ///< If set, only the block at this position runs, and it may lie beyond the grid.
  Dim3 cluster;                    ///< In blocks. It divides the grid, and its count divides `sampled_blocks`.
  bool is_cluster_explicit = false;

  uint64_t block_count() const { return only_block ? 1 : sampled_blocks > 0 ? sampled_blocks : grid.count(); }
  /// The blocks of a cluster have successive indices, in the order of their ranks.
  Dim3 block_position(uint64_t index) const;
};

struct SegmentCount {
  uint64_t warps = 0, lanes = 0;
  uint64_t divergent = 0;    ///< Executions whose branch split the warp.
  uint64_t taken_lanes = 0;  ///< Lanes that took the branch.
};

/// How often each part of the program ran. Counting by segment costs next to nothing.
struct ExecutionCounts {
  PaddedVector<SegmentCount> segments;
  PaddedVector<uint64_t> guarded_off_lanes;  ///< By Program::guards.
};

enum class Turn : uint8_t {
  kRunning,
  kWaiting,  ///< Every resident block polls memory.
  kStuck,    ///< Likewise, and no register has changed since the last turn.
  kFinished,
};

struct LaunchOutput {
  std::string printed, assertions;  ///< In the order of the blocks.
};

/// One run of a program over a grid, a turn at a time.
class Launch {
 public:
  /// Called once by each host thread that takes part, possibly at the same time. The caller keeps the observers.
  using ObserverFactory = std::function<std::vector<Observer*>()>;

  Launch(const Program& program, LaunchConfig config, Memory& memory, ThreadPool& threads, ObserverFactory observe);
  ~Launch();

  /// Throws Error at an unsupported instruction, and when threads wait for one another for ever.
  Turn advance();

  uint64_t blocks_finished() const;
  uint64_t warp_instructions() const;
  std::string describe_waits() const;
  ExecutionCounts counts() const;
  Abort abort() const;
  LaunchOutput output() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpwhy::sim
