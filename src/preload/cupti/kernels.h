// The device code that the program has loaded, and the replay of its launches.
#pragma once

#include <cuda.h>

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "binary/code_image.h"
#include "record/activity/records.h"
#include "replay/replay_plan.h"
#include "replay/replayer.h"

namespace warpwhy::cupti {

/// A launch, as the driver is given it.
struct DriverLaunch {
  CUfunction function = nullptr;
  CUcontext context = nullptr;
  uint32_t context_id = 0;
  Dim3 grid, block;
  uint32_t dynamic_shared_bytes = 0;
  bool cooperative = false;
  std::optional<Dim3> cluster;
  void** arguments = nullptr;
  void** extra = nullptr;

  void set(CUlaunchAttributeID attribute, const CUlaunchAttributeValue& value) {
    if (attribute == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) cooperative = value.cooperative != 0;
    if (attribute != CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) return;
    const Dim3 blocks{value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
    if (blocks.count() > 0) cluster = blocks;
  }
};

struct GraphNode;
class GraphReplay;

/// Safe for several threads.
class Kernels {
 public:
  struct Code {
    void* handle = nullptr;
    bool is_library = false;
    binary::CodeImage image;
    std::optional<replay::ReplayModule> loaded;
    uint32_t context_id = 0;  ///< In which its variables were looked up.
  };

  struct Kernel {
    std::shared_ptr<Code> code;  ///< Null if its loading was not seen.
    std::string mangled_name;
    CUkernel library_kernel = nullptr;
    replay::ReplayPlan plan{0};
    bool is_examined = false, is_recorded = false, is_replayable = false;
    uint32_t description = 0;
    std::vector<device::Parameter> parameters;
    uint32_t parameter_bytes = 0;
    std::vector<observe::Store> stores;  ///< Of its latest replay.
  };

  static Kernels& instance();

  // `code` is a CUlibrary or a CUmodule, and `handle` a CUkernel or a CUfunction. The runtime's are the former.
  void add_code(void* code, bool is_library, binary::CodeImage image);
  void add_module_of_library(CUmodule module, CUlibrary library);
  void remove_code(void* code);
  void add_kernel(void* handle, bool is_library_kernel, void* code, const char* name);
  void add_function_of_kernel(CUfunction function, CUkernel kernel);

  /// The host has copied into device memory, or set it.
  void note_write(replay::AddressRange range, bool is_upload);

  /// Replays the launch if it is due, and fills in the call's `description`, `replay` and `waited`.
  void before_launch(const DriverLaunch& launch, record::activity::CallRecord& call);
  /// For a launch that the driver took. Returns whether the kernel is one that --kernel asks for.
  bool after_launch(CUfunction function, const char* mangled_name);

  /// A launch that a graph keeps. Its arguments have been copied into `request`, if the kernel can be replayed.
  struct KeptLaunch {
    std::shared_ptr<Kernel> kernel;
    DriverLaunch launch;
    std::optional<device::LaunchRequest> request;
    uint32_t name = 0;  ///< The number of the kernel's mangled name in the trace.
  };

  KeptLaunch keep_launch(const DriverLaunch& launch, record::activity::CallRecord& call);
  /// Replays the nodes that are due, and fills in the call's `graph` and `waited`.
  void before_graph_launch(const std::vector<const GraphNode*>& nodes, record::activity::CallRecord& call);

 private:
  friend class GraphReplay;

  std::shared_ptr<Kernel> kernel_of_node(CUfunction function);
  /// Adds it if its loading was not seen.
  const std::shared_ptr<Kernel>& known_kernel(CUfunction function, const char* mangled_name);
  static void begin_examining(Kernel& kernel);
  static void give_up_on(Kernel& kernel, std::string_view reason);
  void examine(Kernel& kernel, const DriverLaunch& launch, record::activity::CallRecord& call);
  /// Returns whether it replayed all of the launch.
  bool replay_if_due(Kernel& kernel, const DriverLaunch& launch, record::activity::CallRecord& call);
  static device::LaunchRequest request_for(const Kernel& kernel, const DriverLaunch& launch);
  /// Throws Error if the run has no time left for a launch that no earlier replay can stand for.
  static bool is_due(const Kernel& kernel, replay::LaunchKey key);
  /// With the kernel's code, and with what the program has set for it through the driver.
  device::LaunchRequest completed(device::LaunchRequest request, const Kernel& kernel, const DriverLaunch& launch);
  record::activity::Replay run_replay(Kernel& kernel, device::LaunchRequest request, replay::RealMemory& memory);
  const device::Kernel& load(const Kernel& kernel, const DriverLaunch& launch);
  void wait_for_device(const Kernel& kernel, const DriverLaunch& launch, record::activity::CallRecord& call);
  const gpu::Gpu& traced_gpu();
  replay::Replayer& replayer();

  std::recursive_mutex mutex_;
  std::map<void*, std::shared_ptr<Code>> codes_;
  std::unordered_map<void*, std::shared_ptr<Kernel>> kernels_;
  std::optional<gpu::Gpu> gpu_;
  std::optional<replay::Replayer> replayer_;
  std::vector<replay::AddressRange> writes_;  ///< Since the last replay.
  uint64_t uploads_ = 0;
  std::chrono::milliseconds patience_{5000};
};

}  // namespace warpwhy::cupti
