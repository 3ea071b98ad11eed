// Choosing, describing, configuring and resetting the device.
#include <algorithm>
#include <cstdio>

#include "cudart/call.h"
#include "cudart/device_description.h"

namespace warpwhy::cudart {
namespace {

const DeviceDescription& description_of(Runtime& runtime, int device) {
  check_device(device);
  static const auto* const description = new DeviceDescription(describe_device(runtime.gpu()));
  return *description;
}

/// As an H100 with CUDA 13 gives them.
size_t default_limit(const gpu::Gpu& gpu, cudaLimit limit) {
  switch (limit) {
    case cudaLimitStackSize: return 1024;
    case cudaLimitPrintfFifoSize: return static_cast<size_t>(gpu.sm_count) * gpu.limits.threads_per_sm * 32;
    case cudaLimitMallocHeapSize: return sim::DeviceMemory::kDefaultHeapBytes;
    case cudaLimitDevRuntimeSyncDepth:
      if (gpu.capability() >= 90)
        refuse(cudaErrorUnsupportedLimit, "kernels on this GPU cannot wait for their children");
      return 2;
    case cudaLimitDevRuntimePendingLaunchCount: return 2048;
    case cudaLimitMaxL2FetchGranularity: return 64;
    case cudaLimitPersistingL2CacheSize: return gpu.persisting_l2_bytes * 3 / 10;
    default: refuse(cudaErrorInvalidValue, "{} is not a cudaLimit", static_cast<int>(limit));
  }
}

void set_device_flags(Runtime& runtime, unsigned flags) {
  check_flags(flags, cudaDeviceMask);
  runtime.context().device_flags = flags;
}

}  // namespace

extern "C" {

cudaError_t cudaGetDeviceCount(int* count) {
  return query_call(__func__, [&](Runtime&) { required(count) = 1; });
}

cudaError_t cudaGetDevice(int* device) {
  return query_call(__func__, [&](Runtime&) { required(device) = 0; });
}

cudaError_t cudaSetDevice(int device) {
  return query_call(
      __func__, [&](Runtime&) { check_device(device); }, Needs::kContext);
}

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* /*wishes*/) {
  return query_call(__func__, [&](Runtime&) { required(device) = 0; });
}

cudaError_t cudaSetValidDevices(int* devices, int count) {
  return query_call(__func__, [&](Runtime&) {
    for (int i = 0; i < count; ++i) check_device((&required(devices))[i]);
  });
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  return query_call(
      __func__,
      [&](Runtime& runtime) {
        check_device(device);
        check_flags(flags, cudaInitDeviceFlagsAreValid);
        if (flags != 0) set_device_flags(runtime, device_flags);
      },
      Needs::kContext);
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return query_call(__func__, [&](Runtime& runtime) { set_device_flags(runtime, flags); });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return query_call(__func__,
                    [&](Runtime& runtime) { required(flags) = runtime.context().device_flags | cudaDeviceMapHost; });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return query_call(__func__,
                    [&](Runtime& runtime) { required(properties) = description_of(runtime, device).properties; });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return query_call(__func__, [&](Runtime& runtime) {
    const std::map<cudaDeviceAttr, int>& attributes = description_of(runtime, device).attributes;
    const int number = static_cast<int>(attribute);
    if (number <= 0 || number >= cudaDevAttrMax) refuse(cudaErrorInvalidValue, "{} is not a cudaDeviceAttr", number);
    required(value) = attributes.contains(attribute) ? attributes.at(attribute) : 0;
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int length, int device) {
  return query_call(__func__, [&](Runtime& runtime) {
    const cudaDeviceProp& properties = description_of(runtime, device).properties;
    std::snprintf(&required(text), std::max(length, 0), "%04X:%02X:%02X.0", properties.pciDomainID, properties.pciBusID,
                  properties.pciDeviceID);
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* can_access, int device, int peer) {
  return query_call(__func__, [&](Runtime&) {
    check_device(device);
    check_device(peer);
    required(can_access) = 0;  // No device is its own peer.
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned /*flags*/) {
  return query_call(
      __func__, [&](Runtime&) { refuse(cudaErrorInvalidDevice, "device {} is no peer: there is only one GPU", peer); });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return device_call(__func__, [&](Runtime& runtime) {
    required(value) = runtime.context().limits.find(limit).value_or(default_limit(runtime.gpu(), limit));
  });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return device_call(__func__, [&](Runtime& runtime) {
    default_limit(runtime.gpu(), limit);  // Refuses a limit that this GPU lacks.
    if (limit == cudaLimitMallocHeapSize) {
      runtime.wait(runtime.all_work());
      if (!runtime.memory().set_heap_bytes(value)) {
        refuse(cudaErrorInvalidValue, "the heap cannot change its size once a kernel has used it");
      }
    }
    runtime.context().limits.set(limit, value);
  });
}

cudaError_t cudaDeviceSynchronize() {
  return device_call(__func__, [](Runtime& runtime) {
    runtime.captures().check_device_wait();
    runtime.synchronize(runtime.all_work());
  });
}

cudaError_t cudaDeviceReset() {
  return query_call(__func__, [](Runtime& runtime) { runtime.reset(); });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return query_call(__func__, [&](Runtime&) { required(version) = CUDART_VERSION; });
}

cudaError_t cudaDriverGetVersion(int* version) {
  return query_call(__func__, [&](Runtime&) { required(version) = CUDART_VERSION; });
}

// warpwhy records the whole run, as NVIDIA's profilers do unless they are told to wait for these calls.
cudaError_t cudaProfilerStart() {
  return device_call(__func__, [](Runtime&) {});
}

cudaError_t cudaProfilerStop() {
  return device_call(__func__, [](Runtime&) {});
}

}  // extern "C"
}  // namespace warpwhy::cudart
