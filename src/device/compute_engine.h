// The SMs and memory of a device: they run one launch under observation, and give its entry for the profile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/device_code.h"
#include "gpu/gpu.h"
#include "observe/results/stores.h"
#include "record/execution.h"
#include "record/run_settings.h"
#include "sim/device_memory.h"

namespace warpwhy::observe {
class GlobalDefinedness;
class UseLog;
}  // namespace warpwhy::observe

namespace warpwhy::sim {
class ThreadPool;
}  // namespace warpwhy::sim

namespace warpwhy::device {

class Residency;

inline constexpr uint64_t kDefaultStackBytes = 1024;

struct Parameter {
  uint32_t offset = 0, bytes = 0;
};

/// `arguments` holds a pointer to each one's value, as both of CUDA's APIs give them.
std::vector<std::byte> pack_parameters(const std::vector<Parameter>& parameters, void* const* arguments);

/// A kernel of a loaded module.
struct Kernel {
  record::Kernel info;
  std::vector<Parameter> parameters;
  uint32_t parameter_bytes = 0;
  int max_threads = 0;  ///< From __launch_bounds__, or 0.
  std::optional<Dim3> required_block;
  std::optional<Dim3> required_cluster;  ///< From __cluster_dims__.
  bool needs_cluster = false;
  int max_cluster_blocks = 0;  ///< From __launch_bounds__, or 0.
  uint64_t module_constant_bytes = 0;
  int ptx_capability = 0, binary_capability = 0;

  struct Code;
  std::shared_ptr<Code> code;
};

/// Device code that has been loaded. Its variables live in the device's memory for as long as it does.
class Module {
 public:
  virtual ~Module() = default;

  /// By mangled name; null if there is none. Safe for several threads.
  virtual const Kernel* kernel(const std::string& name) = 0;
  virtual std::vector<std::string> kernel_names() const = 0;
  /// A __device__, __constant__ or __managed__ variable, by mangled name.
  virtual std::optional<sim::Region> variable(const std::string& name) const = 0;
};

/// Gives the place of a variable that exists already, by its mangled name and size; none to have it allocated.
using VariablePlacer = std::function<std::optional<sim::Region>(const std::string&, uint64_t)>;

/// A launch that the caller has checked against the GPU's limits.
struct LaunchRequest {
  const Kernel* kernel = nullptr;
  Dim3 grid, block;
  uint32_t dynamic_shared_bytes = 0;
  int carveout_percent = -1;
  bool cooperative = false;
  std::vector<std::byte> parameters;
  uint64_t start_ns = 0;     ///< On the simulated clock.
  uint64_t most_blocks = 0;  ///< If not 0, a larger grid runs only a sample of this many, and its counts are scaled up.
  bool is_estimate = false;  ///< The engine chooses `most_blocks`.
  int order = -1;            ///< Its place among the host's launches.
  uint64_t stack_limit = kDefaultStackBytes;   ///< cudaLimitStackSize.
  std::shared_ptr<observe::UseLog> use_log;    ///< If the bytes that it reads and writes are wanted.
  bool may_use_host_memory = false;            ///< The program has had managed, pinned or registered memory.
  std::optional<Dim3> cluster;                 ///< If none, the kernel's own, if it has one.
  bool starts_early = false;                   ///< It is a programmatic dependent launch.
  std::shared_ptr<observe::UseLog> early_log;  ///< If its accesses before griddepcontrol.wait are wanted.
};

/// What the next synchronising call must report.
enum class DeviceError : uint8_t { kNone, kIllegalAddress, kMisalignedAddress, kAssert, kTrap, kStackOverflow };

struct LaunchResult {
  record::Execution execution;
  DeviceError error = DeviceError::kNone;
  std::string output;        ///< From printf, in the order of the blocks.
  std::string error_output;  ///< From assert.
  std::vector<observe::Store> stores;
  std::vector<uint64_t> array_addresses;  ///< For its record::Launch.
};

enum class LaunchState : uint8_t {
  kRunning,  ///< It has had its turn, of a fraction of a second.
  kWaiting,  ///< It polls memory that the host or another launch may write.
  kStuck,    ///< Likewise, and nothing at all has changed since the last turn.
  kFinished,
};

class RunningLaunch {
 public:
  virtual ~RunningLaunch() = default;

  /// Runs blocks on all of the device's threads for a while. Only one launch advances at a time.
  /// Throws Error, naming the line, at an unsupported instruction or at a barrier that can never open.
  virtual LaunchState advance() = 0;
  /// Fewer than the grid has if it runs only a sample.
  virtual uint64_t blocks() const = 0;
  virtual uint64_t blocks_finished() const = 0;
  /// The lines at which warps wait, one on each line of the text.
  virtual std::string describe_waits() const = 0;
  /// Once it has finished.
  virtual LaunchResult result() = 0;
};

class ComputeEngine {
 public:
  ComputeEngine(gpu::Gpu gpu, const record::RunSettings& options);
  ~ComputeEngine();

  const gpu::Gpu& gpu() const;
  sim::DeviceMemory& memory();
  Residency& residency();
  /// For the device's thread alone.
  sim::ThreadPool& threads();
  /// To be told of copies and fills. Null with Checks::kNone.
  observe::GlobalDefinedness* definedness();

  /// Throws Error for PTX that cannot be read.
  std::unique_ptr<Module> load(binary::DeviceCode code, const VariablePlacer& place = {});
  std::unique_ptr<RunningLaunch> start(LaunchRequest request);
  /// Whatever writes to an allocation that a kernel may have used, and is no launch, must call one of these two. The
  /// end of the bytes then lies in L2, and launches that used them are no longer taken to find them unchanged.
  void note_write(uint64_t address, uint64_t bytes);
  /// Returns false if the bytes are known to have those values already.
  bool note_fill(uint64_t address, uint64_t bytes, uint32_t value, unsigned element_bytes);
  /// Those that were not executed, since they had to give what an earlier one gave.
  uint64_t repeated_launches() const;

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace warpwhy::device
