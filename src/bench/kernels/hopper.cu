// The products that only Hopper runs, or that are compiled only for it.
#include "bench/kernels/products.cuh"

namespace warpwhy::bench {
namespace {

WARPWHY_NARROW_FORM(Fp8, float, kE4m3Ones, "m16n8k32.row.col.f32.e4m3.e4m3.f32" WARPWHY_DEEP);
WARPWHY_FP64_FORM(Fp64, "m16n8k8.row.col.f64.f64.f64.f64" WARPWHY_DEEP);

constexpr int kTileWords = 256 * 128 / 4;

// A product's sums are registers that the kernel declares in PTX, and so need no operands.
#define SUMS_8(x) x "0," x "1," x "2," x "3"
#define SUMS_16(x) SUMS_8(x) "," x "4," x "5," x "6," x "7"
#define SUMS_32(x) SUMS_16(x "0") "," SUMS_16(x "1")
#define SUMS_64(x) SUMS_32(x "0") "," SUMS_32(x "1")
#define SUMS_128(x) SUMS_64(x "0") "," SUMS_64(x "1")
#define SUMS_256(x) SUMS_128(x "0") "," SUMS_128(x "1")

/// The first product of a kernel sets the sums, so that they need no other start.
#define WGMMA_FORM(Name, Sum, ONES, SUMS, FIRST, TEXT, OPTIONS, TRANSPOSE)                                       \
  struct Name {                                                                                                  \
    static constexpr uint32_t kOnes = ONES;                                                                      \
    __device__ static void declare() { asm volatile(".reg .b32 " SUMS("sum") ";"); }                             \
    template <bool kHasAInRegisters, int kAdds>                                                                  \
    __device__ static void add(uint32_t ones, uint64_t tile) {                                                   \
      if (kHasAInRegisters) {                                                                                    \
        asm volatile("wgmma.mma_async.sync.aligned.m64" TEXT " {" SUMS("sum") "}, {%0,%0,%0,%0}, %1, %2" OPTIONS \
                                                                              ";" ::"r"(ones),                   \
                     "l"(tile), "n"(kAdds));                                                                     \
      } else {                                                                                                   \
        asm volatile("wgmma.mma_async.sync.aligned.m64" TEXT " {" SUMS("sum") "}, %0, %0, %1" OPTIONS TRANSPOSE  \
                                                                              ";" ::"l"(tile),                   \
                     "n"(kAdds));                                                                                \
      }                                                                                                          \
    }                                                                                                            \
    __device__ static double value() {                                                                           \
      uint32_t bits = 0;                                                                                         \
      asm volatile("mov.b32 %0, sum" FIRST ";" : "=r"(bits));                                                    \
      return sum_in<Sum>(bits);                                                                                  \
    }                                                                                                            \
  }
#define F16_FORM(N, FIRST) \
  WGMMA_FORM(F16By##N, float, kF16Ones, SUMS_##N, FIRST, "n" #N "k16.f32.f16.f16", ", 1, 1, 0", ", 0")

F16_FORM(8, "0");
F16_FORM(16, "0");
F16_FORM(32, "00");
F16_FORM(64, "000");
F16_FORM(128, "0000");
F16_FORM(256, "00000");
WGMMA_FORM(WideF16Sums, half, kF16Ones, SUMS_64, "000", "n128k16.f16.f16.f16", ", 1, 1, 0", ", 0");
WGMMA_FORM(WideBf16, float, kBf16Ones, SUMS_128, "0000", "n128k16.f32.bf16.bf16", ", 1, 1, 0", ", 0");
WGMMA_FORM(WideTf32, float, kTf32Ones, SUMS_128, "0000", "n128k8.f32.tf32.tf32", ", 1, 1", "");
WGMMA_FORM(WideFp8, float, kE4m3Ones, SUMS_128, "0000", "n128k32.f32.e4m3.e4m3", ", 1, 1", "");
WGMMA_FORM(WideInt8, int, kInt8Ones, SUMS_128, "0000", "n128k32.s32.s8.s8", "", "");
WGMMA_FORM(WideBits, int, kBitOnes, SUMS_128, "0000", "n128k256.s32.b1.b1.and.popc", "", "");

template <int kPending>
__device__ void commit_and_wait() {
  asm volatile("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned %0;" ::"n"(kPending));
}

/// A and B are one tile, with the swizzle of 128 bytes.
template <class Form, bool kHasAInRegisters, bool kAwaitsEach = false>
__global__ void __launch_bounds__(kWgmmaThreads) add_in_warpgroups(Arguments arguments) {
  __shared__ alignas(1024) uint32_t words[kTileWords];
  const uint32_t ones = Form::kOnes * arguments.one;
  for (uint32_t at = threadIdx.x; at < kTileWords; at += blockDim.x) words[at] = ones;
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  const uint64_t tile = __cvta_generic_to_shared(words) / 16 | uint64_t{64} << 32 | uint64_t{1} << 62;
  Form::declare();
  asm volatile("wgmma.fence.sync.aligned;");
  Form::template add<kHasAInRegisters, 0>(ones, tile);
  commit_and_wait<0>();
  const double first = Form::value();
  const int64_t start = clock64();
#pragma unroll 1
  for (uint32_t round = 0; round < arguments.rounds; ++round) {
#pragma unroll
    for (int step = 0; step < kProductsPerRound; ++step) {
      if (kAwaitsEach || step == 0) asm volatile("wgmma.fence.sync.aligned;");
      Form::template add<kHasAInRegisters, 1>(ones, tile);
      if (kAwaitsEach) commit_and_wait<0>();
    }
    if (!kAwaitsEach) commit_and_wait<1>();
  }
  asm volatile("wgmma.wait_group.sync.aligned 0;");
  __syncthreads();
  leave_cycles_since(arguments, start);
  leave_result(arguments, Form::value() - first);
}

template <bool kHasAInRegisters>
std::vector<Product> products_with() {
  return {{"f16", 64, 8, 16, add_in_warpgroups<F16By8, kHasAInRegisters>},
          {"f16", 64, 16, 16, add_in_warpgroups<F16By16, kHasAInRegisters>},
          {"f16", 64, 32, 16, add_in_warpgroups<F16By32, kHasAInRegisters>},
          {"f16", 64, 64, 16, add_in_warpgroups<F16By64, kHasAInRegisters>},
          {"f16", 64, 128, 16, add_in_warpgroups<F16By128, kHasAInRegisters>},
          {"f16", 64, 256, 16, add_in_warpgroups<F16By256, kHasAInRegisters>},
          {"f16 into f16", 64, 128, 16, add_in_warpgroups<WideF16Sums, kHasAInRegisters>, 1, (1 << 15) - 16},
          {"bf16", 64, 128, 16, add_in_warpgroups<WideBf16, kHasAInRegisters>},
          {"tf32", 64, 128, 8, add_in_warpgroups<WideTf32, kHasAInRegisters>},
          {"fp8", 64, 128, 32, add_in_warpgroups<WideFp8, kHasAInRegisters>, 1, (1 << 14) - 32},
          {"int8", 64, 128, 32, add_in_warpgroups<WideInt8, kHasAInRegisters>},
          {"bits", 64, 128, 256, add_in_warpgroups<WideBits, kHasAInRegisters>}};
}

}  // namespace

std::vector<Product> hopper_mma_products() {
  return {{"fp8", 16, 8, 32, add_products<Fp8>, kMostChains}, {"f64", 16, 8, 8, add_products<Fp64>, kMostChains}};
}

std::vector<Product> wgmma_products(bool has_a_in_registers) {
  return has_a_in_registers ? products_with<true>() : products_with<false>();
}

Product awaited_wgmma_product() { return {"f16", 64, 128, 16, add_in_warpgroups<F16By128, false, true>}; }

}  // namespace warpwhy::bench
