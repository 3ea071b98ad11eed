// Tensor maps, which describe an array in global memory to the copies of its tiles.
#include "sim/tensor_map.h"

#include <array>
#include <cstring>

#include "device/launches/launch_limits.h"
#include "preload/driver/call.h"

namespace warpwhy::driver {
namespace {

using sim::TensorElement;
using sim::TensorMap;

constexpr uint64_t kTensorAlignment = 16;

void check_range(std::string_view name, size_t index, uint64_t value, uint64_t most) {
  if (value == 0 || value > most)
    refuse(CUDA_ERROR_INVALID_VALUE, "{}[{}] must be from 1 to {}, not {}", name, index, most, value);
}

void set_tensor_address(TensorMap& map, const void* address) {
  if (address_of(address) % kTensorAlignment != 0)
    refuse(CUDA_ERROR_INVALID_VALUE, "a tensor's address must be aligned to {} bytes", kTensorAlignment);
  map.set_address(address_of(address));
}

TensorElement tensor_type(CUtensorMapDataType type) {
  // In the order of CUtensorMapDataType. The packed types that follow are Blackwell's.
  constexpr std::array kTypes{
      TensorElement::kU8,     TensorElement::kU16,  TensorElement::kU32,    TensorElement::kS32, TensorElement::kU64,
      TensorElement::kS64,    TensorElement::kF16,  TensorElement::kF32,    TensorElement::kF64, TensorElement::kBf16,
      TensorElement::kF32Ftz, TensorElement::kTf32, TensorElement::kTf32Ftz};
  if (static_cast<size_t>(type) >= kTypes.size()) unsupported("tensor maps of this CUtensorMapDataType");
  return kTypes[type];
}

void set_dimensions(TensorMap& map, uint32_t rank, const cuuint64_t* sizes, const cuuint64_t* strides,
                    const cuuint32_t* box, const cuuint32_t* steps) {
  if (rank == 0 || rank > TensorMap::kMostDimensions)
    refuse(CUDA_ERROR_INVALID_VALUE, "a tensor has from 1 to {} dimensions, not {}", TensorMap::kMostDimensions, rank);
  map.set_rank(rank);
  for (uint32_t axis = 0; axis < rank; ++axis) {
    check_range("globalDim", axis, (&required(sizes))[axis], uint64_t{1} << 32);
    check_range("boxDim", axis, (&required(box))[axis], 256);
    check_range("elementStrides", axis, (&required(steps))[axis], 8);
    map.set_size(axis, sizes[axis]);
    map.set_box(axis, box[axis]);
    map.set_step(axis, steps[axis]);
    if (axis == 0) continue;
    const uint64_t stride = (&required(strides))[axis - 1];
    if (stride % kTensorAlignment != 0 || stride >> 40 != 0) {
      refuse(CUDA_ERROR_INVALID_VALUE, "globalStrides[{}] must be a multiple of {} bytes below 2^40, and {} is not",
             axis - 1, kTensorAlignment, stride);
    }
    map.set_stride(axis, stride);
  }
}

void check_tile_rows(const TensorMap& map) {
  const uint32_t bytes = map.box(0) * ptx::size_of(map.element_type());
  if (bytes % kTensorAlignment != 0)
    refuse(CUDA_ERROR_INVALID_VALUE, "a box's rows have {} bytes, which is no multiple of {}", bytes, kTensorAlignment);
  if (map.swizzle_bytes() > kTensorAlignment && bytes > map.swizzle_bytes()) {
    refuse(CUDA_ERROR_INVALID_VALUE, "a box's rows have {} bytes, which is more than the swizzle's {}", bytes,
           map.swizzle_bytes());
  }
}

void check_tile_size(const TensorMap& map, uint64_t most) {
  uint64_t bytes = uint64_t{map.box(0)} * ptx::size_of(map.element_type());
  for (uint32_t axis = 1; axis < map.rank(); ++axis) bytes *= (map.box(axis) + map.step(axis) - 1) / map.step(axis);
  if (bytes > most)
    refuse(CUDA_ERROR_INVALID_VALUE, "a box has {} bytes, which is more than an SM's {} of shared memory", bytes, most);
}

}  // namespace

extern "C" {

CUresult cuTensorMapEncodeTiled(CUtensorMap* result, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  return driver_call(__func__, Needs::kDriver, [&](Runtime& runtime) {
    device::require_feature(runtime.gpu(), device::Feature::kClusters, "a tensor map");
    if (address_of(&required(result)) % 64 != 0)
      refuse(CUDA_ERROR_INVALID_VALUE, "a CUtensorMap must be aligned to 64 bytes");
    if (interleave != CU_TENSOR_MAP_INTERLEAVE_NONE) unsupported("interleaved tensor maps");
    if (swizzle > CU_TENSOR_MAP_SWIZZLE_128B) unsupported("tensor maps with this CUtensorMapSwizzle");
    check_enumerator(promotion, CU_TENSOR_MAP_L2_PROMOTION_L2_256B, "CUtensorMapL2promotion");
    TensorMap map;
    set_tensor_address(map, address);
    map.set_type(tensor_type(type));
    map.set_swizzle(swizzle);
    map.set_fill(check_enumerator(fill, CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA, "CUtensorMapFloatOOBfill"));
    if (map.fills_with_nan() && !ptx::is_float(map.element_type()))
      refuse(CUDA_ERROR_INVALID_VALUE, "only a floating-point tensor can be filled with NaN");
    set_dimensions(map, rank, sizes, strides, box, steps);
    check_tile_rows(map);
    check_tile_size(map, runtime.gpu().limits.shared_per_sm);
    *result = {};
    std::memcpy(result->opaque, &map, sizeof map);
  });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* result, void* address) {
  return driver_call(__func__, Needs::kDriver, [&](Runtime&) {
    TensorMap map;
    std::memcpy(static_cast<void*>(&map), required(result).opaque, sizeof map);
    set_tensor_address(map, address);
    std::memcpy(result->opaque, &map, sizeof map);
  });
}

}  // extern "C"
}  // namespace warpwhy::driver
