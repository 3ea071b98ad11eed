// wgmma against plain sums. The matrices are laid out as the PTX manual's table of canonical layouts says.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "sim/instructions/arithmetic/narrow_float.h"
#include "sim/kernels.h"

namespace warpwhy::sim {
namespace {

constexpr int kImageBytes = 48 << 10, kStartOfB = 16 << 10, kStartOfImage = 1024;

struct Layout {
  int swizzle = 16;  ///< In bytes; 16 for none.
  bool is_transposed = false;

  int leading() const { return swizzle == 16 ? 128 : 16 * swizzle; }
  int stride() const { return swizzle == 16 ? 256 : 8 * swizzle; }
  uint64_t descriptor(int start) const {
    const uint64_t mode = swizzle == 128 ? 1 : swizzle == 64 ? 2 : swizzle == 32 ? 3 : 0;
    return mode << 62 | uint64_t{1} * stride() / 16 << 32 | leading() / 16 << 16 | (kStartOfImage + start) / 16;
  }
  /// Of a byte along K.
  int offset(int line, int byte) const {
    int plain = line / 8 * stride() + line % 8 * swizzle + (swizzle == 16 ? byte / 16 * leading() + byte % 16 : byte);
    if (is_transposed) {
      const int across = 2 * line / swizzle, along = byte / 16;
      plain = (swizzle == 16 ? across * stride() + along * leading() : across * leading() + along * stride()) +
              byte / 2 % 8 * swizzle + 2 * line % swizzle + byte % 2;
    }
    return plain ^ (plain / 128 % (swizzle / 16) * 16);
  }
};

struct WgmmaForm {
  std::string sums = "f32", a = "f16", b = "f16";
  int columns = 24;
  Layout of_a, of_b;
  bool has_a_in_registers = false, adds = true, saturates = false;
  int sign_of_a = 1;

  int bits() const { return a == "b1" ? 1 : a == "tf32" ? 32 : a.ends_with("16") ? 16 : 8; }
  int depth() const { return 256 / bits(); }
  int sum_registers() const { return columns / (sums == "f16" ? 4 : 2); }
};

uint32_t encoded(double value, const std::string& type) {
  using arithmetic::NarrowFormat;
  if (type == "f16") return arithmetic::narrow(value, NarrowFormat::kF16);
  if (type == "bf16") return arithmetic::narrow(value, NarrowFormat::kBf16);
  if (type == "e4m3") return arithmetic::narrow(value, NarrowFormat::kE4m3);
  if (type == "e5m2") return arithmetic::narrow(value, NarrowFormat::kE5m2);
  if (type == "f32" || type == "tf32") return std::bit_cast<uint32_t>(static_cast<float>(value));
  return static_cast<uint32_t>(static_cast<int32_t>(value));
}

/// Each thread's registers, A's four and then the sums, are in `held` before and after.
std::string wgmma_kernel(const WgmmaForm& form) {
  std::string loads, stores, sums;
  const int count = 4 + form.sum_registers();
  for (int at = 0; at < count; ++at) {
    loads += fmt::format("ld.global.b32 r{}, [x+{}];\n", at, 4 * at);
    stores += fmt::format("st.global.b32 [x+{}], r{};\n", 4 * at, at);
    if (at >= 4) sums += fmt::format("{}r{}", at > 4 ? "," : "", at);
  }
  std::string options = form.sums == "s32" ? "" : fmt::format(", {}, 1", form.sign_of_a);
  if (form.bits() == 16 && !form.has_a_in_registers) options += form.of_a.is_transposed ? ", 1" : ", 0";
  if (form.bits() == 16) options += form.of_b.is_transposed ? ", 1" : ", 0";
  return fmt::format(
      R"(.version 8.0
.target sm_90a
.address_size 64
.entry test(.param .u64 image, .param .u64 held) {{
  .shared .align 1024 .b8 tiles[{0}];  .reg .b32 t, at, v, r<132>;  .reg .b64 x, y;  .reg .pred p;
  setmaxnreg.inc.sync.aligned.u32 232;
  mov.u32 t, %tid.x;  ld.param.u64 x, [image];  mul.lo.u32 at, t, 4;
copy:
  mad.wide.u32 y, at, 1, x;  ld.global.b32 v, [y];  st.shared.b32 [at+{1}], v;
  add.u32 at, at, 512;  setp.lt.u32 p, at, {0};  @p bra copy;
  bar.sync 0;
  ld.param.u64 x, [held];  mad.wide.u32 x, t, {2}, x;  setp.ne.u32 p, {3}, 0;
  {4}
  wgmma.fence.sync.aligned;
  wgmma.mma_async.sync.aligned.m64n{5}k{6}.{7}.{8}.{9}{10} {{{11}}}, {12}, {13}, p{14};
  wgmma.commit_group.sync.aligned;  wgmma.wait_group.sync.aligned 0;
  {15}
}})",
      kImageBytes, kStartOfImage, 4 * count, form.adds ? 1 : 0, loads, form.columns, form.depth(), form.sums, form.a,
      form.b,
      form.a == "b1"   ? ".and.popc"
      : form.saturates ? ".satfinite"
                       : "",
      sums, form.has_a_in_registers ? "{r0,r1,r2,r3}" : fmt::format("{:#x}", form.of_a.descriptor(0)),
      fmt::format("{:#x}", form.of_b.descriptor(kStartOfB)), options, stores);
}

/// The first index is A's row or B's column.
using Matrix = std::vector<std::vector<double>>;

void place(const WgmmaForm& form, const Matrix& matrix, const std::string& type, Layout layout, uint8_t* image) {
  for (int line = 0; line < std::ssize(matrix); ++line) {
    for (int bit = 0; bit < 256; ++bit) {
      const uint32_t set = encoded(matrix[line][bit / form.bits()], type) >> bit % form.bits() & 1;
      image[layout.offset(line, bit / 8)] |= set << bit % 8;
    }
  }
}

std::vector<uint32_t> registers_of(const WgmmaForm& form, const std::vector<uint8_t>& image, const Matrix& sums) {
  std::vector<uint32_t> held;
  for (int thread = 0; thread < 128; ++thread) {
    const int row = thread / 32 * 16 + thread % 32 / 4;
    for (int at = 0; at < 4; ++at)
      std::memcpy(&held.emplace_back(), &image[form.of_a.offset(row + at % 2 * 8, at / 2 * 16 + thread % 4 * 4)], 4);
    for (int at = 0; at < form.columns / 2; ++at) {
      const uint32_t sum = encoded(sums[row + at / 2 % 2 * 8][at / 4 * 8 + thread % 4 * 2 + at % 2], form.sums);
      if (form.sums == "f16" && at % 2 == 1) {
        held.back() |= sum << 16;
      } else {
        held.push_back(sum);
      }
    }
  }
  return held;
}

void expect_sums(const WgmmaForm& form, const Matrix& a, const Matrix& b, const Matrix& before, const Matrix& after) {
  std::vector<uint8_t> image(kImageBytes);
  place(form, a, form.a, form.of_a, image.data());
  place(form, b, form.b, form.of_b, &image[kStartOfB]);
  for (const Vectors vectors : {Vectors::kPortable, host_vectors()}) {
    KernelRunner runner(wgmma_kernel(form), {.vectors = vectors});
    const Region held = runner.upload(registers_of(form, image, before));
    EXPECT_TRUE(runner.run("test", {1}, {128}, {runner.upload(image).address, held.address}).bad_accesses.empty());
    EXPECT_TRUE(KernelRunner::download<uint32_t>(held) == registers_of(form, image, after))
        << form.sums << "." << form.a << "." << form.b << " with " << form.columns << " columns";
  }
}

/// With small whole numbers, whose sums every type holds exactly.
void expect_product(const WgmmaForm& form) {
  std::mt19937 random(form.columns);
  const auto some = [&](int lines, int length, const std::string& type) {
    const int lowest = type == "b1" ? 0 : type == "u8" ? 125 : -4;
    Matrix matrix(lines, std::vector<double>(length));
    for (std::vector<double>& line : matrix) {
      for (double& value : line) value = lowest + static_cast<int>(random() % (type == "b1" ? 2 : 9));
    }
    return matrix;
  };
  const Matrix a = some(64, form.depth(), form.a), b = some(form.columns, form.depth(), form.b);
  const Matrix before = some(64, form.columns, form.sums);
  Matrix after = form.adds ? before : Matrix(64, std::vector<double>(form.columns));
  for (int row = 0; row < 64; ++row) {
    for (int column = 0; column < form.columns; ++column) {
      for (int k = 0; k < form.depth(); ++k) after[row][column] += form.sign_of_a * a[row][k] * b[column][k];
    }
  }
  expect_sums(form, a, b, before, after);
}

void expect_uniform(const WgmmaForm& form, double a, double b, double before, double after) {
  const auto all = [](int lines, int length, double value) { return Matrix(lines, std::vector(length, value)); };
  expect_sums(form, all(64, form.depth(), a), all(form.columns, form.depth(), b), all(64, form.columns, before),
              all(64, form.columns, after));
}

TEST(Wgmma, MultipliesEveryTypeWithAFromEitherPlace) {
  const std::vector<WgmmaForm> forms{{"f32", "f16", "f16"},   {"f16", "f16", "f16"},   {"f32", "bf16", "bf16"},
                                     {"f32", "tf32", "tf32"}, {"f32", "e4m3", "e5m2"}, {"f16", "e5m2", "e4m3"},
                                     {"s32", "s8", "u8"},     {"s32", "u8", "s8"},     {"s32", "b1", "b1"}};
  for (WgmmaForm form : forms) {
    expect_product(form);
    form.has_a_in_registers = true;
    form.sign_of_a = form.sums == "s32" ? 1 : -1;
    expect_product(form);
  }
}

TEST(Wgmma, FollowsEverySwizzleAlongKAndAcrossIt) {
  for (const int swizzle : {16, 32, 64, 128}) {
    for (const bool is_transposed : {false, true}) {
      SCOPED_TRACE(fmt::format("{} {}", swizzle, is_transposed));
      expect_product({.columns = 136, .of_a = {swizzle, is_transposed}, .of_b = {swizzle, !is_transposed}});
    }
  }
}

TEST(Wgmma, HasEveryWidthAndCanDropTheOldSums) {
  expect_product({.columns = 8});
  expect_product({.columns = 256, .adds = false});
}

TEST(Wgmma, RoundsAsTheTensorCoreDoes) {
  expect_uniform({}, 0x1p-12, 0x1p-14, 1, 1);  // Each product is cut off, though together they would count.
  expect_uniform({}, 0x1p-12, 0x1p-13, 1, 1 + 0x1p-21);
  expect_uniform({"f32", "e4m3", "e4m3"}, 1, 1, 0x1p14, 0x1p14);
  expect_uniform({"f32", "e4m3", "e4m3"}, 1, 1, 0x1p13, 0x1p13 + 32);
  expect_uniform({"f32", "bf16", "bf16"}, 0x1p100, 0x1p-99, 1, 33);
  expect_uniform({.sums = "s32", .a = "s8", .b = "s8", .saturates = true}, 1, 1, INT32_MAX - 1, INT32_MAX);
}

TEST(Wgmma, NeedsAWholeWarpgroup) {
  const std::string product = "wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {a,b,c,d}, 64, 64, 0;";
  EXPECT_NE(failure_of(product, {.threads = 96}).find("all four warps"), std::string::npos);
}

// The first warp would otherwise run to its end, and clear B before the others have read it.
TEST(Wgmma, AWaitCoversTheWholeWarpgroup) {
  const Outcome outcome = run_body(R"(.shared .align 128 .b32 tile[32];
      shl.b32 a, t, 2;  and.b32 a, a, 127;  st.shared.b32 [a+1024], 0x01010101;  bar.sync 0;
      wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {v,b,c,d}, 64, 64, 0;
      wgmma.commit_group.sync.aligned;  wgmma.wait_group.sync.aligned 0;
      st.shared.b32 [a+1024], 0;)",
                                   {.threads = 128});
  EXPECT_EQ(outcome.values, std::vector<uint32_t>(128, 32));
}

}  // namespace
}  // namespace warpwhy::sim
