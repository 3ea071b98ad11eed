// What the texture and the surface instructions have in common.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/exec/access.h"
#include "sim/instructions/decoder.h"
#include "sim/texture.h"

namespace warpwhy::sim {

enum class Geometry : uint8_t { k1d, k2d, k3d, kLayered1d, kLayered2d, kCube, kLayeredCube };

Geometry take_geometry(Decoder& decoder);
inline bool has_layers(Geometry geometry) { return geometry >= Geometry::kLayered1d && geometry != Geometry::kCube; }
inline bool is_cube(Geometry geometry) { return geometry >= Geometry::kCube; }
/// How many coordinates it takes, without the layer.
inline int coordinate_count(Geometry geometry) {
  constexpr std::array<int, 7> kCounts{1, 2, 3, 1, 2, 3, 3};
  return kCounts[static_cast<size_t>(geometry)];
}

/// The sources that `[handle, {layer, x, y, z}]` gives, in this order. Those that it lacks are zero.
enum PlaceSource : uint8_t { kHandleSource, kLayerSource, kXSource, kYSource, kZSource, kPlaceSources };
std::vector<Typed> take_place(Decoder& decoder, int index, Geometry geometry);

/// Throws Error, with the line, unless `handle` is a live object with this tag.
const Texture& find_object(const Step& step, uint64_t handle, uint64_t tag);
/// The allocation that holds the object's texels; empty if it has been freed.
const Region& find_texels(const Step& step, const Texture& object);
void report_bad_texel(const Step& step, int lane, uint64_t address, bool is_misaligned = false);
void announce_texels(const Step& step, const std::array<uint64_t, kLanes>& addresses, Mask lanes, uint32_t bytes);

/// Calls `visit(object, lanes)` for each of the objects that the active lanes name.
template <class Visit>
void for_each_object(const Step& step, const uint64_t* handles, uint64_t tag, Visit visit) {
  for (Mask rest = step.mask; rest != 0;) {
    const uint64_t handle = handles[std::countr_zero(rest)];
    Mask lanes = 0;
    for (int lane = 0; lane < kLanes; ++lane) lanes |= handles[lane] == handle ? kLaneBit[lane] : 0;
    visit(find_object(step, handle, tag), lanes & rest);
    rest &= ~lanes;
  }
}

/// txq and suq.
void decode_object_query(Decoder& decoder);

}  // namespace warpwhy::sim
