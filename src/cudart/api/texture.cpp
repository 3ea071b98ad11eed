// Texture objects over linear memory.
#include "sim/texture.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "cudart/call.h"
#include "cudart/host_sites.h"
#include "cudart/transfers.h"

namespace warpwhy::cudart {
namespace {

constexpr uint64_t kTextureAlignment = 512;

sim::ChannelKind channel_kind_of(cudaChannelFormatKind kind) {
  switch (kind) {
    case cudaChannelFormatKindSigned: return sim::ChannelKind::kSigned;
    case cudaChannelFormatKindUnsigned: return sim::ChannelKind::kUnsigned;
    case cudaChannelFormatKindFloat: return sim::ChannelKind::kFloat;
    case cudaChannelFormatKindNone:
      refuse(cudaErrorInvalidChannelDescriptor, "the texels' type is not one for a texture");
    default: unsupported(fmt::format("textures with cudaChannelFormatKind {}", static_cast<int>(kind)));
  }
}

sim::Texture texel_format(const cudaChannelFormatDesc& format, const cudaTextureDesc& sampling) {
  const std::array<int, 4> bits{format.x, format.y, format.z, format.w};
  const auto channels =
      std::find_if(bits.begin(), bits.end(), [&](int size) { return size != format.x; }) - bits.begin();
  const sim::ChannelKind kind = channel_kind_of(format.f);
  const bool is_float = kind == sim::ChannelKind::kFloat;
  const bool valid_size = format.x == 32 || format.x == 16 || (format.x == 8 && !is_float);
  if (!valid_size || channels == 3 || std::count(bits.begin(), bits.end(), 0) != 4 - channels) {
    refuse(cudaErrorInvalidChannelDescriptor,
           "a texel has 1, 2 or 4 equal channels of 8, 16 or 32 bits, not {}, {}, {} and {}", format.x, format.y,
           format.z, format.w);
  }
  const bool normalized = sampling.readMode == cudaReadModeNormalizedFloat;
  if (normalized && format.x == 32) {
    refuse(cudaErrorInvalidNormSetting, "cudaReadModeNormalizedFloat needs channels of 8 or 16 bits");
  }
  if (sampling.sRGB != 0) unsupported("sRGB textures");
  return {.kind = kind,
          .channels = static_cast<uint8_t>(channels),
          .channel_bytes = static_cast<uint8_t>(format.x / 8),
          .read_normalized = normalized && !is_float};
}

sim::Texture linear_texture(Runtime& runtime, const cudaResourceDesc& resource, const cudaTextureDesc& sampling) {
  if (resource.resType != cudaResourceTypeLinear) unsupported("textures over arrays or pitched memory");
  sim::Texture texture = texel_format(resource.res.linear.desc, sampling);
  texture.address = address_of(resource.res.linear.devPtr);
  texture.width = resource.res.linear.sizeInBytes / texture.channels / texture.channel_bytes;
  if (!allocation_at(runtime, texture.address))
    refuse(cudaErrorInvalidValue, "the texture's memory is not the device's");
  if (texture.address % kTextureAlignment != 0) {
    refuse(cudaErrorInvalidValue, "a texture must start at a multiple of {} bytes", kTextureAlignment);
  }
  return texture;
}

TextureObject texture_of(Runtime& runtime, cudaTextureObject_t handle) {
  const std::optional<TextureObject> texture = runtime.context().textures.find(handle);
  if (!texture) refuse(cudaErrorInvalidValue, "the texture object was never created, or has been destroyed");
  return *texture;
}

}  // namespace

extern "C" {

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* result, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling, const cudaResourceViewDesc* view) {
  return device_call(__func__, [&](Runtime& runtime) {
    cudaTextureObject_t& handle = required(result);
    const sim::Texture texture = linear_texture(runtime, required(resource), required(sampling));
    if (view != nullptr) refuse(cudaErrorInvalidValue, "only a texture over an array can have a view");
    const std::optional<sim::Region> region = runtime.memory().allocate(sizeof texture, sim::MemoryKind::kVariable,
                                                                        "cudaCreateTextureObject", current_host_site());
    if (!region) refuse(cudaErrorMemoryAllocation, "the GPU's memory is full");
    std::memcpy(region->data, &texture, sizeof texture);
    runtime.context().textures.set(region->address, {*resource, *sampling});
    handle = region->address;
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  return device_call(__func__, [&](Runtime& runtime) {
    if (texture == 0) return;
    texture_of(runtime, texture);
    runtime.context().textures.remove(texture);
    // Programs destroy a texture straight after the launch that reads it, so it goes only after the work so far.
    runtime.submit(runtime.housekeeping_stream(), Release{texture, current_host_site()}, runtime.all_work());
  });
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t texture) {
  return device_call(__func__, [&](Runtime& runtime) { required(resource) = texture_of(runtime, texture).resource; });
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* sampling, cudaTextureObject_t texture) {
  return device_call(__func__, [&](Runtime& runtime) { required(sampling) = texture_of(runtime, texture).sampling; });
}

}  // extern "C"
}  // namespace warpwhy::cudart
