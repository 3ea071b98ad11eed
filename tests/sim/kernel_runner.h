// Runs PTX text on the simulator, with no host program.
#pragma once

#include <cstring>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "sim/device_memory.h"
#include "sim/isa.h"
#include "sim/launch.h"
#include "sim/lower/lower.h"
#include "support/error.h"

namespace warpwhy::sim {

struct RunnerOptions {
  Vectors vectors = Vectors::kAvx512;  ///< At most.
  int jobs = 1;
  Dim3 cluster;
};

struct KernelRun {
  ExecutionCounts counts;
  LaunchOutput output;
  Abort abort = Abort::kNone;
  std::vector<BadAccess> bad_accesses;
};

class KernelRunner {
 public:
  explicit KernelRunner(std::string text, RunnerOptions options = {})
      : options_(options),
        threads_(options.jobs),
        module_({ptx::parse_module(std::move(text))},
                [this](const ptx::Variable& variable) { return allocate(variable.bytes); }) {}

  /// Zeroed. The region's `data` is the host's view of it.
  Region allocate(uint64_t bytes) { return memory_.allocate(bytes, MemoryKind::kDevice, "test").value(); }

  template <class T>
  Region upload(const std::vector<T>& values) {
    const Region region = allocate(values.size() * sizeof(T));
    std::memcpy(region.data, values.data(), region.bytes);
    return region;
  }

  template <class T>
  static std::vector<T> download(const Region& region) {
    std::vector<T> values(region.bytes / sizeof(T));
    std::memcpy(values.data(), region.data, values.size() * sizeof(T));
    return values;
  }

  /// Each argument is cut to its parameter's size. Throws Error if the launch is stuck.
  KernelRun run(const std::string& kernel, Dim3 grid, Dim3 block, const std::vector<uint64_t>& arguments,
                uint32_t dynamic_shared_bytes = 0) {
    const Symbol* symbol = module_.find(kernel);
    if (symbol == nullptr) fail("no kernel {}", kernel);
    const auto program = lower(module_, *symbol, {.vectors = std::min(options_.vectors, host_vectors())});
    LaunchConfig config{.grid = grid, .block = block, .dynamic_shared_bytes = dynamic_shared_bytes};
    config.cluster = options_.cluster;
    config.resident_blocks = kResidentBlocks;
    const std::vector<FrameRange> layout = kernel_parameter_layout(*symbol->function);
    for (size_t index = 0; index < layout.size(); ++index) {
      config.parameters.resize(layout[index].offset + layout[index].bytes);
      std::memcpy(&config.parameters[layout[index].offset], &arguments.at(index), layout[index].bytes);
    }

    BadAccessLog log;
    Launch launch(*program, config, memory_, threads_, [&] { return std::vector<Observer*>{&log}; });
    for (Turn turn = Turn::kRunning; turn != Turn::kFinished; turn = launch.advance()) {
      if (turn == Turn::kStuck) fail("stuck:\n{}", launch.describe_waits());
    }
    return {launch.counts(), launch.output(), launch.abort(), log.accesses};
  }

 private:
  static constexpr uint64_t kResidentBlocks = 256;

  struct BadAccessLog : Observer {
    void on_bad_access(const Warp& /*warp*/, uint32_t /*site*/, const BadAccess& access) override {
      const std::lock_guard lock(mutex);
      accesses.push_back(access);
    }
    std::mutex mutex;
    std::vector<BadAccess> accesses;
  };

  RunnerOptions options_;
  DeviceMemory memory_{uint64_t{1} << 32};
  ThreadPool threads_;
  Module module_;
};

}  // namespace warpwhy::sim
