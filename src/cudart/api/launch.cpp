// The ways to launch a kernel.
#include <array>
#include <cstring>
#include <span>

#include "cudart/call.h"
#include "cudart/host_sites.h"
#include "cudart/launch_limits.h"
#include "cudart/reshape.h"

namespace warpwhy::cudart {
namespace {

struct LaunchShape {
  dim3 grid, block;
  size_t dynamic_shared_bytes = 0;
  cudaStream_t stream = nullptr;
  bool cooperative = false;
  int carveout_percent = -1;
  int chevron_site = -1;  ///< Of the <<<>>> that gave the shape, if one did.
};

/// A <<<>>> pushes its shape, evaluates the kernel's arguments, which may launch others, then pops and launches.
struct ChevronStack {
  std::array<LaunchShape, 16> shapes;
  size_t depth = 0;
  int popped_site = -1;
};
thread_local ChevronStack chevrons;

Dim3 to_shape(dim3 shape) { return {shape.x, shape.y, shape.z}; }

std::vector<std::byte> pack_parameters(const analysis::Kernel& kernel, void* const* arguments) {
  std::vector<std::byte> bytes(kernel.parameter_bytes);
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    if (arguments == nullptr || arguments[i] == nullptr) {
      refuse(cudaErrorInvalidValue, "the pointer to argument {} of {} is null", i + 1, kernel.parameters.size());
    }
    std::memcpy(bytes.data() + kernel.parameters[i].offset, arguments[i], kernel.parameters[i].bytes);
  }
  return bytes;
}

/// Applies --block. Thrust and CUB build their block sizes into their kernels, and so keep them.
LaunchShape with_wanted_block(Runtime& runtime, const Function& function, LaunchShape shape) {
  const std::optional<Dim3>& wanted = runtime.settings().block;
  const std::string& name = function.kernel->info.name;
  const GridShape asked{to_shape(shape.grid), to_shape(shape.block), shape.dynamic_shared_bytes};
  const bool is_library = name.starts_with("cub::") || name.starts_with("thrust::");
  if (!wanted || !function.recorded || is_library || asked.grid.count() == 0 || asked.block.count() == 0) return shape;
  const GridShape changed = reshape(asked, *wanted, function.max_dynamic_shared_bytes);
  shape.grid = {changed.grid.x, changed.grid.y, changed.grid.z};
  shape.block = {changed.block.x, changed.block.y, changed.block.z};
  shape.dynamic_shared_bytes = changed.dynamic_shared_bytes;
  return shape;
}

void submit_launch(Runtime& runtime, const Function& function, const LaunchShape& asked, void* const* arguments) {
  const LaunchShape shape = with_wanted_block(runtime, function, asked);
  const std::shared_ptr<Stream> stream = runtime.stream(shape.stream);
  const Dim3 grid = to_shape(shape.grid);
  const Dim3 block = to_shape(shape.block);
  check_launch(runtime.gpu(), function, grid, block, shape.dynamic_shared_bytes);
  gpu::BlockNeeds needs =
      block_needs(runtime, function, static_cast<int>(block.count()), static_cast<int>(shape.dynamic_shared_bytes));
  if (shape.carveout_percent >= 0) needs.carveout_percent = shape.carveout_percent;
  if (shape.cooperative) check_cooperative_launch(runtime.gpu(), grid, needs);

  analysis::LaunchRequest request{.kernel = function.kernel,
                                  .grid = grid,
                                  .block = block,
                                  .dynamic_shared_bytes = static_cast<uint32_t>(shape.dynamic_shared_bytes),
                                  .carveout_percent = needs.carveout_percent,
                                  .cooperative = shape.cooperative,
                                  .parameters = pack_parameters(*function.kernel, arguments)};
  const int site = shape.chevron_site >= 0 ? shape.chevron_site : current_host_site();
  KernelLaunch launch{std::move(request), site, function.recorded};
  if (block != to_shape(asked.block)) {
    launch.asked_grid = to_shape(asked.grid);
    launch.asked_block = to_shape(asked.block);
  }
  runtime.submit(stream, std::move(launch));
}

cudaError_t launch(const void* host_function, LaunchShape shape, void* const* arguments) noexcept {
  shape.chevron_site = std::exchange(chevrons.popped_site, -1);
  const Function* function = nullptr;
  try {
    Runtime& runtime = enter_runtime();
    const TimedCall timed(runtime.timekeeper(), "cudaLaunchKernel", Needs::kContext, shape.chevron_site);
    runtime.errors().on_work_submitted();
    if (const cudaError_t sticky = repeat_sticky_error(); sticky != cudaSuccess) return sticky;
    function = &runtime.modules().function(host_function);
    submit_launch(runtime, *function, shape, arguments);
    return cudaSuccess;
  } catch (...) {
    return handle_exception("launch of " + (function != nullptr ? function->kernel->info.name : "a kernel"),
                            shape.chevron_site >= 0 ? Delivery::kOnRequest : Delivery::kReturned, shape.chevron_site);
  }
}

void apply_launch_attribute(const cudaLaunchAttribute& attribute, LaunchShape& shape) {
  const cudaLaunchAttributeValue& value = attribute.val;
  switch (attribute.id) {
    case cudaLaunchAttributeCooperative: shape.cooperative = value.cooperative != 0; break;
    case cudaLaunchAttributePreferredSharedMemoryCarveout:
      if (value.sharedMemCarveout > 100) refuse(cudaErrorInvalidValue, "a carve-out is a percentage, from 0 to 100");
      shape.carveout_percent = static_cast<int>(value.sharedMemCarveout);
      break;
    case cudaLaunchAttributeClusterDimension:
      if (Dim3{value.clusterDim.x, value.clusterDim.y, value.clusterDim.z}.count() > 1)
        unsupported("clusters of blocks");
      break;
    // Hints, which a GPU too is free to ignore.
    case cudaLaunchAttributeIgnore:
    case cudaLaunchAttributeAccessPolicyWindow:
    case cudaLaunchAttributeClusterSchedulingPolicyPreference:
    case cudaLaunchAttributeProgrammaticStreamSerialization:
    case cudaLaunchAttributePriority:
    case cudaLaunchAttributeMemSyncDomainMap:
    case cudaLaunchAttributeMemSyncDomain:
    case cudaLaunchAttributePreferredClusterDimension: break;
    default:
      unsupported(fmt::format("the launch attribute with cudaLaunchAttributeID {}", static_cast<int>(attribute.id)));
  }
}

}  // namespace

/// The launch's site is taken here: this call is on the user's own line, and the later ones are in generated code.
extern "C" unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  return query_call(
      "a launch",
      [&](Runtime&) {
        if (chevrons.depth == chevrons.shapes.size()) {
          // Only shapes left by arguments that threw get this deep, and the oldest will never be popped.
          std::move(chevrons.shapes.begin() + 1, chevrons.shapes.end(), chevrons.shapes.begin());
          --chevrons.depth;
        }
        chevrons.shapes[chevrons.depth++] = {grid, block, shared_bytes, stream, false, -1, current_host_site()};
      },
      Needs::kNothing);
}

extern "C" cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, void* stream) {
  return query_call(
      "a launch",
      [&](Runtime&) {
        if (chevrons.depth == 0) refuse(cudaErrorMissingConfiguration, "a kernel was called without <<<>>>");
        const LaunchShape& shape = chevrons.shapes[--chevrons.depth];
        *grid = shape.grid;
        *block = shape.block;
        *shared_bytes = shape.dynamic_shared_bytes;
        *static_cast<cudaStream_t*>(stream) = shape.stream;
        chevrons.popped_site = shape.chevron_site;
      },
      Needs::kNothing);
}

/// A kernel's handle is its host function, so that either serves wherever CUDA takes both.
extern "C" cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* host_function) {
  *kernel = static_cast<cudaKernel_t>(const_cast<void*>(host_function));
  return cudaSuccess;
}

extern "C" cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                                          size_t shared_bytes, cudaStream_t stream) {
  return launch(kernel, {grid, block, shared_bytes, stream}, arguments);
}

extern "C" cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  return launch(kernel, {grid, block, shared_bytes, stream}, arguments);
}

extern "C" cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                                   size_t shared_bytes, cudaStream_t stream) {
  return launch(kernel, {grid, block, shared_bytes, stream, true}, arguments);
}

extern "C" cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void** arguments) {
  LaunchShape shape;
  const cudaError_t status = query_call(
      __func__,
      [&](Runtime&) {
        shape = {required(config).gridDim, config->blockDim, config->dynamicSmemBytes, config->stream};
        if (config->numAttrs == 0) return;
        for (const cudaLaunchAttribute& attribute : std::span(&required(config->attrs), config->numAttrs)) {
          apply_launch_attribute(attribute, shape);
        }
      },
      Needs::kNothing);
  return status != cudaSuccess ? status : launch(kernel, shape, arguments);
}

}  // namespace warpwhy::cudart
