// Fetches from textures over linear memory. The slots are four results, the handle and the index.
#include <algorithm>
#include <cstring>

#include "sim/exec/access.h"
#include "sim/instructions/arithmetic/narrow_float.h"
#include "sim/instructions/families.h"
#include "sim/lower/function_builder.h"
#include "sim/texture.h"
#include "support/error.h"

namespace warpwhy::sim {
namespace {

constexpr int kTexelChannels = 4;

uint32_t read_channel(const Texture& texture, const std::byte* at) {
  uint32_t bits = 0;
  std::memcpy(&bits, at, texture.channel_bytes);
  const int unused = 32 - 8 * texture.channel_bytes;
  if (texture.kind == ChannelKind::kFloat) return unused == 0 ? bits : to_lane(arithmetic::F16::widen(bits));
  if (texture.kind == ChannelKind::kUnsigned) {
    return texture.read_normalized ? to_lane(static_cast<float>(bits) / static_cast<float>(~0U >> unused)) : bits;
  }
  const int32_t value = static_cast<int32_t>(bits << unused) >> unused;
  if (!texture.read_normalized) return value;
  return to_lane(std::max(-1.F, static_cast<float>(value) / static_cast<float>(~0U >> (unused + 1))));
}

Texture find_texture(const Step& step, uint64_t handle) {
  Grid& grid = step.warp->core->grid;
  Region& region = step.warp->sites[step.op->site].region;
  if (!region.holds(handle, sizeof(Texture))) region = grid.memory.find(handle);
  Texture texture{.tag = 0};
  if (region.holds(handle, sizeof texture)) std::memcpy(&texture, region.at(handle), sizeof texture);
  if (texture.tag != Texture::kTag) {
    fail("the kernel fetches from {:#x}, which is no texture object or a destroyed one, at {}", handle,
         grid.program.describe_position(step.op->instruction));
  }
  return texture;
}

void fetch_from(const Step& step, const Texture& texture, Mask lanes) {
  Warp& warp = *step.warp;
  const uint32_t texel_bytes = uint32_t{texture.channels} * texture.channel_bytes;
  Region& memory = warp.sites[step.op->site].texels;
  if (!memory.holds(texture.address, texel_bytes)) memory = warp.core->grid.memory.find(texture.address);
  std::array<uint64_t, kLanes> addresses{};
  Mask inside = 0;
  for_each_lane(lanes, [&](int lane) {
    // An index outside the texture is no error: it gives zero.
    const uint32_t index = step.in<uint32_t>(kTexelChannels + 1)[lane];
    addresses[lane] = texture.address + uint64_t{index} * texel_bytes;
    if (index < texture.width && memory.holds(addresses[lane], texel_bytes)) {
      inside |= kLaneBit[lane];
    } else if (index < texture.width) {
      warp.observer->on_bad_access(warp, step.op->site, {Space::kTexture, false, lane, addresses[lane]});
    }
  });
  if (inside != 0) {
    const uint64_t first = update_pattern<Portable>(warp, step.op->site, addresses.data(), inside, texel_bytes);
    announce(warp, step.op->site, Space::kTexture, first);
  }
  for_each_lane(lanes, [&](int lane) {
    const int present = (inside & kLaneBit[lane]) != 0 ? texture.channels : 0;
    for (int channel = 0; channel < kTexelChannels; ++channel) {
      const uint64_t address = addresses[lane] + uint64_t{texture.channel_bytes} * channel;
      step.out<uint32_t>(channel)[lane] = channel < present ? read_channel(texture, memory.at(address)) : 0;
    }
  });
}

struct FetchBody {
  template <class Isa>
  static void run(const Step& step) {
    const auto* handles = step.in<uint64_t>(kTexelChannels);
    for (Mask rest = step.mask; rest != 0;) {
      const uint64_t handle = handles[std::countr_zero(rest)];
      Mask lanes = 0;
      for_each_lane(rest, [&](int lane) { lanes |= handles[lane] == handle ? kLaneBit[lane] : 0; });
      fetch_from(step, find_texture(step, handle), lanes);
      rest &= ~lanes;
    }
  }
};

void decode_tex(Decoder& decoder) {
  const bool is_linear_fetch = decoder.take("1d") && decoder.take("v4") && ptx::size_of(decoder.take_type()) == 4 &&
                               decoder.take("s32") && decoder.operand_count() == 2;
  const ptx::Operand& place = *decoder.operand(1).operand;
  if (!is_linear_fetch || place.parts.size() != 2) decoder.unsupported("textures other than over linear memory");
  std::array<Typed, kTexelChannels> results;
  for (int channel = 0; channel < kTexelChannels; ++channel) {
    results[channel] = {decoder.part(0, channel), Form::kUnsigned32};
  }
  const ptx::Operand& index = place.parts[1].parts.empty() ? place.parts[1] : place.parts[1].parts[0];
  const std::array<Typed, 2> sources{{{{place.parts.data()}, Form::kBits64}, {{&index}, Form::kSigned32}}};
  decoder.counts_as(Work::kTexture);
  FunctionBuilder& builder = decoder.builder();
  builder.emit({.handlers = scalar_handlers<FetchBody>(), .destinations = results, .sources = sources},
               builder.add_site({.space = ptx::StateSpace::kGlobal}));
}

constexpr std::array<Opcode, 1> kTextureOpcodes{{{"tex", decode_tex}}};

}  // namespace

std::span<const Opcode> texture_opcodes() { return kTextureOpcodes; }

}  // namespace warpwhy::sim
