// mma, wmma and the instructions that move their matrices, against what the card gave.
#include <mma.h>

#include "recording.h"

namespace wmma = nvcuda::wmma;

constexpr int kWarps = 4;
constexpr int kThreads = 32 * kWarps;

// Each thread has 8 registers of A, 4 of B and 4 of C, and a form uses the first few.
#define C2 "{%0,%1}"
#define C4 "{%0,%1,%2,%3}"
#define A1 "{%4}"
#define A2 "{%4,%5}"
#define A4 "{%4,%5,%6,%7}"
#define A8 "{%4,%5,%6,%7,%8,%9,%10,%11}"
#define B1 "{%12}"
#define B2 "{%12,%13}"
#define B4 "{%12,%13,%14,%15}"
#define MMA(R, FORM, A, B, C)                              \
  asm("mma.sync.aligned." FORM " " C "," A "," B "," C ";" \
      : "+" R(c[0]), "+" R(c[1]), "+" R(c[2]), "+" R(c[3]) \
      : R(a[0]), R(a[1]), R(a[2]), R(a[3]), R(a[4]), R(a[5]), R(a[6]), R(a[7]), R(b[0]), R(b[1]), R(b[2]), R(b[3]))

enum Values { kHalves, kBfloats, kFloats, kDoubles, kBits };

#define NARROW_FORMS(X)                                                   \
  X("m16n8k8.row.col.f32.f16.f16.f32", A2, B1, C4, kHalves, kFloats)      \
  X("m16n8k16.row.col.f32.f16.f16.f32", A4, B2, C4, kHalves, kFloats)     \
  X("m16n8k8.row.col.f16.f16.f16.f16", A2, B1, C2, kHalves, kHalves)      \
  X("m16n8k16.row.col.f16.f16.f16.f16", A4, B2, C2, kHalves, kHalves)     \
  X("m16n8k8.row.col.f32.bf16.bf16.f32", A2, B1, C4, kBfloats, kFloats)   \
  X("m16n8k16.row.col.f32.bf16.bf16.f32", A4, B2, C4, kBfloats, kFloats)  \
  X("m16n8k4.row.col.f32.tf32.tf32.f32", A2, B1, C4, kFloats, kFloats)    \
  X("m16n8k8.row.col.f32.tf32.tf32.f32", A4, B2, C4, kFloats, kFloats)    \
  X("m16n8k32.row.col.f32.e4m3.e5m2.f32", A4, B2, C4, kHalves, kFloats)   \
  X("m8n8k16.row.col.s32.s8.s8.s32", A1, B1, C2, kBits, kBits)            \
  X("m16n8k16.row.col.s32.u8.s8.s32", A2, B1, C4, kBits, kBits)           \
  X("m16n8k32.row.col.satfinite.s32.s8.u8.s32", A4, B2, C4, kBits, kBits) \
  X("m8n8k32.row.col.s32.u4.s4.s32", A1, B1, C2, kBits, kBits)            \
  X("m16n8k64.row.col.s32.s4.s4.s32", A4, B2, C4, kBits, kBits)           \
  X("m8n8k128.row.col.s32.b1.b1.s32.xor.popc", A1, B1, C2, kBits, kBits)  \
  X("m16n8k256.row.col.s32.b1.b1.s32.and.popc", A4, B2, C4, kBits, kBits)
#define WIDE_FORMS(X)                                                  \
  X("m8n8k4.row.col.f64.f64.f64.f64", A1, B1, C2, kDoubles, kDoubles)  \
  X("m16n8k4.row.col.f64.f64.f64.f64", A2, B1, C4, kDoubles, kDoubles) \
  X("m16n8k16.row.col.f64.f64.f64.f64", A8, B4, C4, kDoubles, kDoubles)

#define RUN_NARROW(FORM, A, B, C, ...) \
  if (form-- == 0) MMA("r", FORM, A, B, C);
#define RUN_WIDE(FORM, A, B, C, ...) \
  if (form-- == 0) MMA("l", FORM, A, B, C);

__global__ void multiply(int form, const uint32_t* factors, uint32_t* sums) {
  const uint32_t *a = factors + 12 * threadIdx.x, *b = a + 8;
  uint32_t* c = sums + 4 * threadIdx.x;
  NARROW_FORMS(RUN_NARROW)
}

__global__ void multiply_doubles(int form, const uint64_t* factors, uint64_t* sums) {
  const uint64_t *a = factors + 12 * threadIdx.x, *b = a + 8;
  uint64_t* c = sums + 4 * threadIdx.x;
  WIDE_FORMS(RUN_WIDE)
}

__global__ void move_matrices(uint32_t* words) {
  __shared__ alignas(16) uint32_t tile[256];
  for (unsigned at = threadIdx.x; at < 256; at += 32) tile[at] = words[at];
  __syncwarp();
  const auto row = static_cast<uint32_t>(__cvta_generic_to_shared(tile + threadIdx.x * 5 % 32 * 8));
  uint32_t* r = words + 8 * threadIdx.x;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"(row)
               : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0,%1}, [%2+16];"
               : "=r"(r[4]), "=r"(r[5])
               : "r"(row)
               : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.b16 {%0}, [%1];" : "=r"(r[6]) : "l"(tile + threadIdx.x * 4) : "memory");
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(r[7]) : "r"(r[0]));
  __syncwarp();
  asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%4], {%0,%1,%2,%3};" ::"r"(r[4]), "r"(r[5]), "r"(r[6]),
               "r"(r[7]), "r"(row)
               : "memory");
  asm volatile("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%2+16], {%0,%1};" ::"r"(r[0]), "r"(r[3]), "r"(row)
               : "memory");
  __syncwarp();
  for (unsigned at = threadIdx.x; at < 256; at += 32) words[256 + at] = tile[at];
}

constexpr int kFragmentWords = 3 * 8 * 32;

/// Also gives each lane's registers, since programs count on where the elements lie.
template <int M, int N, int K, class Use, class Stored, class Sum, class LayoutA, class LayoutB>
__global__ void multiply_fragments(const uint32_t* factors, uint32_t* sums, uint32_t* registers) {
  constexpr int kStride = K > 32 ? K : 32;
  constexpr auto kOrder = std::is_same_v<LayoutA, wmma::row_major> ? wmma::mem_row_major : wmma::mem_col_major;
  wmma::fragment<wmma::matrix_a, M, N, K, Use, LayoutA> a;
  wmma::fragment<wmma::matrix_b, M, N, K, Use, LayoutB> b;
  wmma::fragment<wmma::accumulator, M, N, K, Sum> c;
  wmma::load_matrix_sync(a, reinterpret_cast<const Stored*>(factors), kStride);
  wmma::load_matrix_sync(b, reinterpret_cast<const Stored*>(factors + 64), kStride);
  wmma::load_matrix_sync(c, reinterpret_cast<const Sum*>(sums), kOrder == wmma::mem_row_major ? N : M, kOrder);
  memcpy(registers + 24 * threadIdx.x, &a, sizeof a);
  memcpy(registers + 24 * threadIdx.x + 8, &b, sizeof b);
  memcpy(registers + 24 * threadIdx.x + 16, &c, sizeof c);
  wmma::mma_sync(c, a, b, c);
  wmma::store_matrix_sync(reinterpret_cast<Sum*>(sums), c, N, wmma::mem_row_major);
}

namespace {

/// The four warps get numbers of like sizes, of unlike sizes, tiny ones and zeros, and any at all.
Words random_values(Values kind, int count, int warps = kWarps) {
  Words words(count);
  for (int at = 0; at < count; ++at) {
    const int spread = std::vector<int>{1, 6, -1, 0}[at * warps / count];
    if (kind == kBits || (kind == kDoubles && at % 2 == 0)) {
      words[at] = spread == 0 && at % 2 == 1 ? 0x7fff'ff00 + random_word() % 512 : random_word();
    } else if (kind == kFloats || kind == kDoubles) {
      words[at] = random_number(kind == kFloats ? 8 : 11, 32, spread);
    } else {
      for (const int shift : {0, 16}) words[at] |= random_number(kind == kHalves ? 5 : 8, 16, spread) << shift;
    }
  }
  return words;
}

template <class T>
void check_form(Recording& card, void (*kernel)(int, const T*, T*), int form, const char* name, Values factor,
                Values sum) {
  constexpr int kWords = sizeof(T) / 4;
  const uint32_t* factors = to_device(random_values(factor, 12 * kWords * kThreads));
  uint32_t* sums = to_device(random_values(sum, 4 * kWords * kThreads));
  kernel<<<1, kThreads>>>(form, reinterpret_cast<const T*>(factors), reinterpret_cast<T*>(sums));
  card.check(name, words_at(sums, 4 * kWords * kThreads));
}

template <int M, int N, int K, class Use, class Stored, class Sum, class LayoutA = wmma::row_major,
          class LayoutB = wmma::col_major>
void check_fragments(Recording& card, const std::string& name, Values factor, Values sum) {
  const uint32_t* factors = to_device(random_values(factor, 1024, 2));
  uint32_t* sums = to_device(random_values(sum, 256, 2));
  uint32_t* registers = to_device(Words(kFragmentWords));
  multiply_fragments<M, N, K, Use, Stored, Sum, LayoutA, LayoutB><<<1, 32>>>(factors, sums, registers);
  card.check(name + " fragments", words_at(registers, kFragmentWords));
  card.check(name + " product", words_at(sums, 256));
}

void check_wmma(Recording& card) {
  using Rows = wmma::row_major;
  using Columns = wmma::col_major;
  using Tf32 = wmma::precision::tf32;
  using S4 = wmma::experimental::precision::s4;
  check_fragments<16, 16, 16, half, half, float>(card, "f16", kHalves, kFloats);
  check_fragments<16, 16, 16, half, half, half, Columns, Rows>(card, "f16 sums", kHalves, kHalves);
  check_fragments<32, 8, 16, half, half, float, Columns, Columns>(card, "tall f16", kHalves, kFloats);
  check_fragments<8, 32, 16, half, half, float, Rows, Rows>(card, "wide f16", kHalves, kFloats);
  check_fragments<8, 32, 16, half, half, half>(card, "wide f16 sums", kHalves, kHalves);
  check_fragments<16, 16, 16, nv_bfloat16, nv_bfloat16, float, Rows, Rows>(card, "bf16", kBfloats, kFloats);
  check_fragments<32, 8, 16, nv_bfloat16, nv_bfloat16, float>(card, "tall bf16", kBfloats, kFloats);
  check_fragments<16, 16, 8, Tf32, float, float, Columns, Rows>(card, "tf32", kFloats, kFloats);
  check_fragments<8, 8, 4, double, double, double, Rows, Rows>(card, "f64", kDoubles, kDoubles);
  check_fragments<16, 16, 16, signed char, signed char, int>(card, "s8", kBits, kBits);
  check_fragments<32, 8, 16, unsigned char, unsigned char, int, Columns, Rows>(card, "tall u8", kBits, kBits);
  check_fragments<8, 32, 16, signed char, signed char, int>(card, "wide s8", kBits, kBits);
  check_fragments<8, 8, 32, S4, void, int>(card, "s4", kBits, kBits);
}

}  // namespace

int main(int argc, char** argv) {
  Recording card(argc, argv, __FILE__);
  int form = 0;
#define CHECK_NARROW(FORM, A, B, C, FACTOR, SUM) check_form(card, multiply, form++, FORM, FACTOR, SUM);
  NARROW_FORMS(CHECK_NARROW)
  form = 0;
#define CHECK_WIDE(FORM, A, B, C, FACTOR, SUM) check_form(card, multiply_doubles, form++, FORM, FACTOR, SUM);
  WIDE_FORMS(CHECK_WIDE)

  uint32_t* words = to_device(random_values(kBits, 512, 1));
  move_matrices<<<1, 32>>>(words);
  card.check("moves", words_at(words, 512));
  check_wmma(card);
  return finish();
}
