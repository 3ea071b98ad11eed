// mma by type and shape.
#include "bench/kernels/products.cuh"

namespace warpwhy::bench {
namespace {

WARPWHY_NARROW_FORM(ShallowF16, float, kF16Ones, "m16n8k8.row.col.f32.f16.f16.f32" WARPWHY_SHALLOW);
WARPWHY_NARROW_FORM(F16, float, kF16Ones, "m16n8k16.row.col.f32.f16.f16.f32" WARPWHY_DEEP);
WARPWHY_NARROW_FORM(F16Sums, half, kF16Ones,
                    "m16n8k16.row.col.f16.f16.f16.f16 {%0,%1}, {%4,%4,%4,%4}, {%4,%4}, {%0,%1}");
WARPWHY_NARROW_FORM(Bf16, float, kBf16Ones, "m16n8k16.row.col.f32.bf16.bf16.f32" WARPWHY_DEEP);
WARPWHY_NARROW_FORM(ShallowTf32, float, kTf32Ones, "m16n8k4.row.col.f32.tf32.tf32.f32" WARPWHY_SHALLOW);
WARPWHY_NARROW_FORM(Tf32, float, kTf32Ones, "m16n8k8.row.col.f32.tf32.tf32.f32" WARPWHY_DEEP);
WARPWHY_NARROW_FORM(ShallowInt8, int, kInt8Ones, "m16n8k16.row.col.s32.s8.s8.s32" WARPWHY_SHALLOW);
WARPWHY_NARROW_FORM(Int8, int, kInt8Ones, "m16n8k32.row.col.s32.s8.s8.s32" WARPWHY_DEEP);
WARPWHY_NARROW_FORM(Int4, int, kInt4Ones, "m16n8k64.row.col.s32.s4.s4.s32" WARPWHY_DEEP);
WARPWHY_NARROW_FORM(Bits, int, kBitOnes, "m16n8k256.row.col.s32.b1.b1.s32.and.popc" WARPWHY_DEEP);
WARPWHY_FP64_FORM(SmallFp64, "m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%4}, {%4}, {%0,%1}");

}  // namespace

std::vector<Product> mma_products() {
  return {{"f16", 16, 8, 8, add_products<ShallowF16>, kMostChains},
          {"f16", 16, 8, 16, add_products<F16>, kMostChains},
          {"f16 into f16", 16, 8, 16, add_products<F16Sums>, kMostChains, 1 << 15},
          {"bf16", 16, 8, 16, add_products<Bf16>, kMostChains},
          {"tf32", 16, 8, 4, add_products<ShallowTf32>, kMostChains},
          {"tf32", 16, 8, 8, add_products<Tf32>, kMostChains},
          {"int8", 16, 8, 16, add_products<ShallowInt8>, kMostChains},
          {"int8", 16, 8, 32, add_products<Int8>, kMostChains},
          {"int4", 16, 8, 64, add_products<Int4>, kMostChains},
          {"bits", 16, 8, 256, add_products<Bits>, kMostChains},
          {"f64", 8, 8, 4, add_products<SmallFp64>, kMostChains}};
}

}  // namespace warpwhy::bench
