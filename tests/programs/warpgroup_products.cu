// wgmma with every type and layout, and the instructions that come with it, against what the card gave.
// nvcc: -gencode=arch=compute_90a,code=[sm_90a,compute_90a]
#include "recording.h"

constexpr int kThreads = 128, kImageWords = 8192, kMostSums = 128, kHeld = 4 + kMostSums;

// Each thread holds 4 registers of A and then the sums, of which a form uses the first few.
#define D2 "{%0,%1}"
#define D4 "{%0,%1,%2,%3}"
#define D12 "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11}"
#define IN_REGISTERS "{%12,%13,%14,%15}"
#define IN_SHARED "%16"
#define FENCED(PRODUCT) \
  "wgmma.fence.sync.aligned; " PRODUCT "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
#define FOUR(d, i) "+r"(d[i]), "+r"(d[(i) + 1]), "+r"(d[(i) + 2]), "+r"(d[(i) + 3])

enum Values : uint8_t { kHalves, kBfloats, kFloats, kE4m3, kE5m2, kBits };

#define EITHER_A(X, FORM, D, OPTIONS, ...) \
  X(FORM, D, IN_SHARED, OPTIONS, __VA_ARGS__) X(FORM, D, IN_REGISTERS, OPTIONS, __VA_ARGS__)
#define FP8(X, SUM, D, SUMS)                                                 \
  EITHER_A(X, "n8k32." SUM ".e4m3.e4m3", D, ",1,1", kE4m3, kE4m3, SUMS)      \
  X("n8k32." SUM ".e4m3.e5m2", D, IN_SHARED, ",-1,1", kE4m3, kE5m2, SUMS)    \
  X("n8k32." SUM ".e5m2.e4m3", D, IN_REGISTERS, ",1,-1", kE5m2, kE4m3, SUMS) \
  EITHER_A(X, "n8k32." SUM ".e5m2.e5m2", D, ",1,1", kE5m2, kE5m2, SUMS)
#define TYPES(X)                                                                      \
  X("n8k16.f32.f16.f16", D4, IN_SHARED, ",1,1,0,0", kHalves, kHalves, kFloats)        \
  X("n8k16.f32.f16.f16", D4, IN_REGISTERS, ",-1,1,0", kHalves, kHalves, kFloats)      \
  X("n8k16.f16.f16.f16", D2, IN_SHARED, ",-1,-1,0,0", kHalves, kHalves, kHalves)      \
  X("n24k16.f32.bf16.bf16", D12, IN_SHARED, ",1,-1,0,0", kBfloats, kBfloats, kFloats) \
  X("n8k16.f32.bf16.bf16", D4, IN_REGISTERS, ",1,1,1", kBfloats, kBfloats, kFloats)   \
  X("n16k16.f16.f16.f16", D4, IN_REGISTERS, ",1,1,0", kHalves, kHalves, kHalves)      \
  EITHER_A(X, "n8k8.f32.tf32.tf32", D4, ",1,1", kFloats, kFloats, kFloats)            \
  FP8(X, "f32", D4, kFloats)                                                          \
  FP8(X, "f16", D2, kHalves)                                                          \
  EITHER_A(X, "n8k32.s32.s8.s8", D4, "", kBits, kBits, kBits)                         \
  X("n24k32.s32.u8.u8", D12, IN_SHARED, "", kBits, kBits, kBits)                      \
  X("n8k32.satfinite.s32.s8.u8", D4, IN_SHARED, "", kBits, kBits, kBits)              \
  X("n8k32.satfinite.s32.u8.s8", D4, IN_REGISTERS, "", kBits, kBits, kBits)           \
  EITHER_A(X, "n8k256.s32.b1.b1.and.popc", D4, "", kBits, kBits, kBits)

struct Product {
  const uint32_t* image;  ///< Of shared memory: A's half, and then B's.
  uint32_t* held;
  uint64_t a, b;  ///< Descriptors, whose starts count from the image's.
  int adds;
};

/// Returns what turns a start in the image into one in shared memory.
__device__ uint64_t load_image(const uint32_t* image) {
  __shared__ alignas(1024) uint32_t words[kImageWords];
  for (uint32_t at = threadIdx.x; at < kImageWords; at += blockDim.x) words[at] = image[at];
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  return __cvta_generic_to_shared(words) / 16;
}

__global__ void multiply(int form, Product product) {
  const uint64_t start = load_image(product.image);
  uint32_t *a = product.held + kHeld * threadIdx.x, *d = a + 4;
#define RUN_FORM(FORM, D, A, OPTIONS, ...)                                                                           \
  if (form-- == 0) {                                                                                                 \
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %18, 0;" FENCED("wgmma.mma_async.sync.aligned.m64" FORM " " D "," A \
                                                                 ",%17,p" OPTIONS) "}"                               \
                 : FOUR(d, 0), FOUR(d, 4), FOUR(d, 8)                                                                \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(product.a + start), "l"(product.b + start),       \
                   "r"(product.adds)                                                                                 \
                 : "memory");                                                                                        \
  }
  TYPES(RUN_FORM)
}

/// Wide enough to reach a second column of every swizzle. The first warpgroup gives its registers to the others, and
/// the last multiplies.
template <int TransposesA>
__global__ void __launch_bounds__(3 * kThreads, 1) multiply_wide(Product product) {
  const uint64_t start = load_image(product.image);
  if (threadIdx.x < kThreads) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    return;
  }
  asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
  if (threadIdx.x < 2 * kThreads) return;
  uint32_t* d = product.held + kHeld * (threadIdx.x % kThreads) + 4;
  asm volatile(FENCED("wgmma.mma_async.sync.aligned.m64n72k16.f32.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,"
                      "%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35},"
                      "%36,%37,1,1,1,%38,%39")
               : FOUR(d, 0), FOUR(d, 4), FOUR(d, 8), FOUR(d, 12), FOUR(d, 16), FOUR(d, 20), FOUR(d, 24), FOUR(d, 28),
                 FOUR(d, 32)
               : "l"(product.a + start), "l"(product.b + start), "n"(TransposesA), "n"(1 - TransposesA)
               : "memory");
}

/// The members of an election are all lanes, or those of each quarter that one of its lanes calls.
__global__ void elect_and_store(uint32_t* out) {
  __shared__ alignas(16) uint32_t tile[512];
  const auto elect = [&](uint32_t members, uint32_t* into) {
    asm volatile("{ .reg .pred p; elect.sync %0|p, %2; selp.b32 %1, 1, 0, p; }"
                 : "=r"(into[0]), "=r"(into[1])
                 : "r"(members));
  };
  elect(~0U, out + 4 * threadIdx.x);
  if (threadIdx.x % 8 > 2) elect(0xf8f8'f8f8, out + 4 * threadIdx.x + 2);
  for (uint32_t at = threadIdx.x; at < 512; at += 32) tile[at] = 0;
  __syncwarp();
  const uint32_t value = threadIdx.x * 0x0202'0202 + 0x0100'0000;
  asm volatile(
      "stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1}; stmatrix.sync.aligned.m8n8.x1.trans.shared.b16 [%0+16], "
      "{%2};"
      "stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0+32], {%1,%2};"
      "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0+48], {%1,%2,%3,%4};"
      :
      : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(tile + threadIdx.x * 5 % 32 * 16))), "r"(value), "r"(~value),
        "r"(3 * value), "r"(5 * value)
      : "memory");
  __syncwarp();
  for (uint32_t at = threadIdx.x; at < 512; at += 32) out[128 + at] = tile[at];
}

namespace {

void add_values(Words& words, int count, Values kind, int spread) {
  constexpr int kExponentBits[] = {5, 8, 8, 4, 5}, kWidths[] = {16, 16, 32, 8, 8};
  for (int at = 0; at < count; ++at) {
    uint32_t word = spread == 0 && at % 2 == 1 ? 0x7fff'ff00 + random_word() % 512 : random_word();
    for (int shift = 0; kind != kBits && shift < 32; shift += kWidths[kind])
      word = (shift == 0 ? 0 : word) | random_number(kExponentBits[kind], kWidths[kind], spread) << shift;
    words.push_back(word);
  }
}

Product random_product(Values a, Values b, Values sums, int spread) {
  Words image, held;
  add_values(image, kImageWords / 2, a, spread);
  add_values(image, kImageWords / 2, b, spread);
  for (int thread = 0; thread < kThreads; ++thread) {
    add_values(held, 4, a, spread);
    add_values(held, kMostSums, sums, spread);
  }
  constexpr uint64_t kPlain = 8 << 16 | uint64_t{16} << 32;
  return {to_device(image), to_device(held), kPlain, kPlain + kImageWords / 8, 1};
}

Words sums_of(const Product& product) { return digests(words_at(product.held, kHeld * kThreads), 16); }

/// Numbers of like sizes, of unlike sizes, tiny ones and zeros, and any at all; and each without the old sums.
void check_types(Recording& card, int form, const std::string& name, Values a, Values b, Values sums) {
  for (const int spread : {1, 6, -1, 0}) {
    for (const int adds : {1, 0}) {
      Product product = random_product(a, b, sums, spread);
      product.adds = adds;
      multiply<<<1, kThreads>>>(form, product);
      card.check(name + " " + std::to_string(spread) + (adds == 1 ? "+" : ""), sums_of(product));
    }
  }
}

/// In units of 16 bytes. The later starts are those of a step along K, and of a tile off the swizzle's period.
void check_layouts(Recording& card) {
  for (uint64_t swizzle = 0; swizzle < 4; ++swizzle) {
    for (const auto& [start, base_offset] :
         {std::pair<uint64_t, uint64_t>{0, 0}, {2, 0}, {24, 0}, {24, 3}, {8, 1}, {40, 5}}) {
      for (const bool transposes_a : {false, true}) {
        Product product = random_product(kHalves, kHalves, kFloats, 1);
        product.a = swizzle << 62 | base_offset << 49 | uint64_t{64} << 32 | 128 << 16 | start;
        product.b = product.a + kImageWords / 8;
        (transposes_a ? multiply_wide<1> : multiply_wide<0>)<<<1, 3 * kThreads>>>(product);
        card.check("swizzle " + std::to_string(swizzle) + " start " + std::to_string(start) + " offset " +
                       std::to_string(base_offset) + (transposes_a ? " A" : " B"),
                   sums_of(product));
      }
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  Recording card(argc, argv, __FILE__);
  int form = 0;
#define CHECK_FORM(FORM, D, A, OPTIONS, ...) check_types(card, form++, FORM " " A, __VA_ARGS__);
  TYPES(CHECK_FORM)
  check_layouts(card);
  uint32_t* out = to_device(Words(640));
  elect_and_store<<<1, 32>>>(out);
  card.check("elect", words_at(out, 128));
  card.check("stmatrix", words_at(out + 128, 512));
  return finish();
}
