#include "preload/cupti/gpu_memory.h"

#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "preload/cupti/session.h"
#include "support/descriptor.h"
#include "support/error.h"

namespace warpwhy::cupti {
namespace {

sim::TexelFormat real_format(CUarray_format format, unsigned channel_count) {
  using sim::ChannelKind;
  const auto channels = static_cast<uint8_t>(channel_count);
  switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8: return {ChannelKind::kUnsigned, channels, 1};
    case CU_AD_FORMAT_UNSIGNED_INT16: return {ChannelKind::kUnsigned, channels, 2};
    case CU_AD_FORMAT_UNSIGNED_INT32: return {ChannelKind::kUnsigned, channels, 4};
    case CU_AD_FORMAT_SIGNED_INT8: return {ChannelKind::kSigned, channels, 1};
    case CU_AD_FORMAT_SIGNED_INT16: return {ChannelKind::kSigned, channels, 2};
    case CU_AD_FORMAT_SIGNED_INT32: return {ChannelKind::kSigned, channels, 4};
    case CU_AD_FORMAT_HALF: return {ChannelKind::kFloat, channels, 2};
    case CU_AD_FORMAT_FLOAT: return {ChannelKind::kFloat, channels, 4};
    default: fail("its texture has a packed or compressed format");
  }
}

sim::Texture texture_over(const CUDA_RESOURCE_DESC& resource) {
  if (resource.resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto& linear = resource.res.linear;
    sim::Texture texture{.format = real_format(linear.format, linear.numChannels), .is_linear_memory = true};
    texture.levels[0] = {.address = linear.devPtr,
                         .width = static_cast<uint32_t>(linear.sizeInBytes / texture.format.bytes())};
    return texture;
  }
  if (resource.resType != CU_RESOURCE_TYPE_PITCH2D) fail("it uses a texture or a surface over an array");
  const auto& rows = resource.res.pitch2D;
  sim::Texture texture{.format = real_format(rows.format, rows.numChannels)};
  texture.levels[0] = {.address = rows.devPtr,
                       .pitch = rows.pitchInBytes,
                       .width = static_cast<uint32_t>(rows.width),
                       .height = static_cast<uint32_t>(rows.height)};
  return texture;
}

sim::Sampling real_sampling(const CUDA_TEXTURE_DESC& given, const sim::Texture& texture) {
  const bool is_short_integer = texture.format.kind != sim::ChannelKind::kFloat && texture.format.channel_bytes < 4;
  sim::Sampling sampling{.read_normalized = is_short_integer && (given.flags & CU_TRSF_READ_AS_INTEGER) == 0};
  if (texture.is_linear_memory) return sampling;
  const auto is_coloured = [](float channel) { return channel != 0; };
  if ((given.flags & CU_TRSF_SRGB) != 0 ||
      std::any_of(std::begin(given.borderColor), std::end(given.borderColor), is_coloured)) {
    fail("its texture is sRGB or has a coloured border");
  }
  sampling.is_linear = given.filterMode == CU_TR_FILTER_MODE_LINEAR;
  sampling.normalized_coordinates = (given.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0;
  for (size_t axis = 0; axis < sampling.address_modes.size(); ++axis) {
    const bool applies = sampling.normalized_coordinates || given.addressMode[axis] == CU_TR_ADDRESS_MODE_BORDER;
    sampling.address_modes[axis] =
        applies ? static_cast<sim::AddressMode>(given.addressMode[axis]) : sim::AddressMode::kClamp;
  }
  return sampling;
}

bool is_managed(uint64_t address) {
  unsigned managed = 0;
  Session::instance().try_driver("cuPointerGetAttribute", &managed, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                 CUdeviceptr{address});
  return managed != 0;
}

/// Those that the host can read without a fault, by Linux's table of this process's pages.
std::vector<replay::AddressRange> mapped_parts(replay::AddressRange range) {
  constexpr uint64_t kPageBytes = 4096, kPresent = uint64_t{1} << 63;
  const uint64_t end = range.address + range.bytes;
  const uint64_t first_page = range.address / kPageBytes;
  std::vector<uint64_t> entries((end + kPageBytes - 1) / kPageBytes - first_page);
  const Descriptor table(::open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC));
  if (::pread(table.get(), entries.data(), entries.size() * sizeof(uint64_t),
              static_cast<off_t>(first_page * sizeof(uint64_t))) < 0)
    return {};
  std::vector<replay::AddressRange> parts;
  uint64_t at = range.address;
  for (const uint64_t entry : entries) {
    const uint64_t from = std::exchange(at, std::min(end, (at / kPageBytes + 1) * kPageBytes));
    if ((entry & kPresent) == 0) continue;
    if (parts.empty() || parts.back().address + parts.back().bytes != from) parts.push_back({from, 0});
    parts.back().bytes += at - from;
  }
  return parts;
}

}  // namespace

GpuMemory::GpuMemory(CUcontext context) : context_(context) {
  Session::instance().call_driver("cuStreamCreate", &stream_, unsigned{CU_STREAM_NON_BLOCKING});
}

GpuMemory::~GpuMemory() { Session::instance().try_driver("cuStreamDestroy_v2", stream_); }

// Each function may be called by a thread of the simulator's, which has no context yet.
std::optional<replay::AddressRange> GpuMemory::allocation_at(uint64_t address) {
  const Session& session = Session::instance();
  session.call_driver("cuCtxSetCurrent", context_);
  CUdeviceptr start = 0;
  size_t bytes = 0;
  if (session.try_driver("cuMemGetAddressRange_v2", &start, &bytes, CUdeviceptr{address}) != CUDA_SUCCESS)
    return std::nullopt;
  const replay::AddressRange range{start, bytes};
  return range.holds(address) ? std::optional(range) : std::nullopt;
}

void GpuMemory::read(replay::AddressRange range, std::byte* into) {
  const Session& session = Session::instance();
  session.call_driver("cuCtxSetCurrent", context_);
  const auto copy = [&](uint64_t from, uint64_t to) {
    if (from == to) return;
    session.call_driver("cuMemcpyAsync", reinterpret_cast<CUdeviceptr>(into + (from - range.address)),
                        CUdeviceptr{from}, size_t{to - from}, stream_);
  };
  // The driver's copy would move managed pages to the device, and so spare the launch its faults.
  const std::vector<replay::AddressRange> on_host =
      is_managed(range.address) ? mapped_parts(range) : decltype(on_host){};
  for (const replay::AddressRange& part : on_host)
    std::memcpy(into + (part.address - range.address), reinterpret_cast<const void*>(part.address), part.bytes);
  uint64_t next = range.address;
  for (const replay::AddressRange& part : on_host) copy(std::exchange(next, part.address + part.bytes), part.address);
  copy(next, range.address + range.bytes);
  session.call_driver("cuStreamSynchronize", stream_);
}

std::optional<sim::Texture> GpuMemory::texture(uint64_t handle) {
  constexpr uint64_t kMostTextures = 1 << 21;  // A handle is a position in the driver's table.
  const Session& session = Session::instance();
  CUDA_RESOURCE_DESC resource{};
  CUDA_TEXTURE_DESC description{};
  const auto describes = [&](const char* call) {
    return session.try_driver(call, &resource, CUtexObject{handle}) == CUDA_SUCCESS;
  };
  if (handle == 0 || handle >= kMostTextures) return std::nullopt;
  if (!describes("cuTexObjectGetResourceDesc") && !describes("cuSurfObjectGetResourceDesc")) return std::nullopt;
  sim::Texture texture = texture_over(resource);
  session.call_driver("cuTexObjectGetTextureDesc", &description, CUtexObject{handle});
  texture.sampling = real_sampling(description, texture);
  return texture;
}

}  // namespace warpwhy::cupti
