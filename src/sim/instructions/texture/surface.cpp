// suld and sust. The slots are a load's elements and then the place, or the place and then a store's elements.
#include <algorithm>
#include <cstring>

#include "sim/instructions/families.h"
#include "sim/instructions/many_operands.h"
#include "sim/instructions/texture/objects.h"
#include "sim/lower/function_builder.h"

namespace warpwhy::sim {
namespace {

enum class Boundary : uint8_t { kTrap, kClamp, kZero };

struct SurfaceForm {
  Geometry geometry;
  Boundary boundary;
  uint8_t element_bytes, elements;
};

/// Each active lane's bytes on the host; null for one that is outside the surface.
using SurfacePointers = std::array<std::byte*, kLanes>;

void locate_on_surface(const Step& step, int place, const Texture& surface, Mask lanes, SurfacePointers& pointers) {
  const Region& memory = find_texels(step, surface);
  if (memory.bytes == 0)
    return for_each_lane(lanes, [&](int lane) { report_bad_texel(step, lane, surface.levels[0].address); });
  const auto form = std::bit_cast<SurfaceForm>(step.op->flags);
  const Image& image = surface.levels[0];
  const int32_t bytes = form.element_bytes * form.elements;
  const auto row_bytes = static_cast<int32_t>(image.width * surface.format.bytes());
  const std::array<int32_t, 3> last{std::max(row_bytes / bytes - 1, 0) * bytes, static_cast<int32_t>(image.height) - 1,
                                    static_cast<int32_t>(image.slices) - 1};
  const std::array<const int32_t*, 3> given{
      lanes_of<int32_t>(step, place + kXSource), lanes_of<int32_t>(step, place + kYSource),
      lanes_of<int32_t>(step, place + (has_layers(form.geometry) ? kLayerSource : kZSource))};
  std::array<uint64_t, kLanes> addresses{};
  Mask inside = 0;
  for_each_lane(lanes, [&](int lane) {
    const std::array<int32_t, 3> wanted{given[0][lane], given[1][lane], given[2][lane]};
    std::array<int32_t, 3> at{};
    for (size_t axis = 0; axis < at.size(); ++axis) at[axis] = std::clamp(wanted[axis], 0, last[axis]);
    if (has_layers(form.geometry) && wanted[2] < 0) at[2] = last[2];  // A layer has no sign.
    const bool is_misaligned = (wanted[0] & (bytes - 1)) != 0;
    if (is_misaligned || (at != wanted && form.boundary == Boundary::kTrap)) {
      // A place outside the surface has no address, so the nearest outside the array stands for it.
      const uint64_t outside =
          wanted < at ? image.address - bytes : image.address + image.offset_of(0, 0, image.slices);
      const uint64_t address = is_misaligned ? image.address + image.offset_of(wanted[0], at[1], at[2]) : outside;
      report_bad_texel(step, lane, address, is_misaligned);
    } else if (at == wanted || form.boundary == Boundary::kClamp) {
      pointers[lane] = memory.at(image.address + image.offset_of(at[0], at[1], at[2]));
      addresses[lane] = image.address_on_card(at[0], at[1], at[2]);
      inside |= kLaneBit[lane];
    }
  });
  announce_texels(step, addresses, inside, bytes);
}

template <class T, AccessKind Kind>
struct SurfaceBody {
  template <class Isa>
  static void run(const Step& step) {
    const int elements = std::bit_cast<SurfaceForm>(step.op->flags).elements;
    const int place = Kind == AccessKind::kLoad ? elements : 0;
    SurfacePointers pointers{};
    for_each_object(step, step.in<uint64_t>(place), Texture::kSurfaceTag, [&](const Texture& surface, Mask lanes) {
      locate_on_surface(step, place, surface, lanes, pointers);
    });
    for (int element = 0; element < elements; ++element) {
      auto* values = lanes_of<LaneBits<T>>(step, Kind == AccessKind::kLoad ? element : kPlaceSources + element);
      for_each_lane(step.mask, [&](int lane) {
        if constexpr (Kind == AccessKind::kLoad) values[lane] = 0;
        if (pointers[lane] == nullptr) return;
        std::byte* at = pointers[lane] + element * sizeof(T);
        Kind == AccessKind::kLoad ? std::memcpy(&values[lane], at, sizeof(T))
                                  : std::memcpy(at, &values[lane], sizeof(T));
      });
    }
  }
};

template <AccessKind Kind>
Handlers surface_handlers(int element_bytes) {
  switch (element_bytes) {
    case 1: return scalar_handlers<SurfaceBody<uint8_t, Kind>>();
    case 2: return scalar_handlers<SurfaceBody<uint16_t, Kind>>();
    case 4: return scalar_handlers<SurfaceBody<uint32_t, Kind>>();
    default: return scalar_handlers<SurfaceBody<uint64_t, Kind>>();
  }
}

void decode_surface_access(Decoder& decoder) {
  const bool is_load = decoder.opcode() == "suld";
  if (!decoder.take("b")) decoder.unsupported("formatted access to a surface");
  decoder.take_one_of({"ca", "cg", "cs", "cv", "wb", "wt"});
  const ptx::Type type = decoder.take_type();
  const SurfaceForm form{take_geometry(decoder),
                         static_cast<Boundary>(decoder.take_one_of({"trap", "clamp", "zero"}).value_or(0)),
                         static_cast<uint8_t>(ptx::size_of(type)),
                         static_cast<uint8_t>(1 << (decoder.take_one_of({"v2", "v4"}).value_or(-1) + 1))};
  if (form.element_bytes * form.elements > 16) decoder.unsupported();
  std::vector<Typed> results;
  std::vector<Typed> sources = take_place(decoder, is_load ? 1 : 0, form.geometry);
  for (int element = 0; element < form.elements; ++element) {
    (is_load ? results : sources).push_back({decoder.part(is_load ? 0 : 1, element), form_of(type)});
  }
  decoder.counts_as(Work::kTexture);
  const uint32_t site = decoder.builder().add_site({.kind = is_load ? AccessKind::kLoad : AccessKind::kStore,
                                                    .space = ptx::StateSpace::kGlobal,
                                                    .element_bytes = form.element_bytes,
                                                    .elements = form.elements});
  decoder.builder().emit({.handlers = is_load ? surface_handlers<AccessKind::kLoad>(form.element_bytes)
                                              : surface_handlers<AccessKind::kStore>(form.element_bytes),
                          .destinations = results,
                          .sources = sources,
                          .flags = std::bit_cast<uint32_t>(form)},
                         site);
}

constexpr std::array<Opcode, 3> kSurfaceOpcodes{
    {{"suld", decode_surface_access}, {"sust", decode_surface_access}, {"suq", decode_object_query}}};

}  // namespace

std::span<const Opcode> surface_opcodes() { return kSurfaceOpcodes; }

}  // namespace warpwhy::sim
