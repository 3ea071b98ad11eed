// Host code against the portable handlers, on random programs. The conformance tests do that for single instructions.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "sim/kernel_runner.h"

namespace warpwhy::sim {
namespace {

constexpr int kRegistersOfAKind = 24, kThreads = 141;

// R, W and P stand for any register of 32 bits, of 64 bits, and any predicate. N is a small number.
constexpr auto kStatements = std::to_array<std::string_view>({"add.u32 R, R, R",
                                                              "sub.u32 R, R, N",
                                                              "mad.lo.u32 R, R, R, R",
                                                              "mul.hi.s32 R, R, R",
                                                              "mul.hi.u32 R, R, R",
                                                              "xor.b32 R, R, R",
                                                              "not.b32 R, R",
                                                              "lop3.b32 R, R, R, R, N",
                                                              "shl.b32 R, R, N",
                                                              "shr.s32 R, R, N",
                                                              "min.s32 R, R, R",
                                                              "neg.s32 R, R",
                                                              "mov.b32 R, R",
                                                              "popc.b32 R, R",
                                                              "selp.b32 R, R, R, P",
                                                              "add.rn.f32 R, R, R",
                                                              "mul.f32 R, R, R",
                                                              "sub.f32 R, R, R",
                                                              "fma.rn.f32 R, R, R, R",
                                                              "fma.rm.f32 R, R, R, R",
                                                              "div.rn.f32 R, R, R",
                                                              "sqrt.rn.f32 R, R",
                                                              "neg.f32 R, R",
                                                              "add.sat.f32 R, R, R",
                                                              "cvt.rn.f32.s32 R, R",
                                                              "cvt.rn.f32.u32 R, R",
                                                              "add.u64 W, W, W",
                                                              "mul.lo.u64 W, W, W",
                                                              "mul.wide.s32 W, R, R",
                                                              "mad.wide.u32 W, R, N, W",
                                                              "shr.u64 W, W, N",
                                                              "max.u64 W, W, W",
                                                              "cvt.s64.s32 W, R",
                                                              "cvt.u32.u64 R, W",
                                                              "mov.b64 W, {R, R}",
                                                              "mov.b64 {R, _}, W",
                                                              "mov.b64 {_, R}, W",
                                                              "selp.b64 W, W, W, P",
                                                              "sub.rn.f64 W, W, W",
                                                              "fma.rn.f64 W, W, W, W",
                                                              "abs.f64 W, W",
                                                              "cvt.f64.f32 W, R",
                                                              "cvt.rn.f32.f64 R, W",
                                                              "setp.lt.s32 P, R, R",
                                                              "setp.geu.f32 P, R, R",
                                                              "setp.le.u64 P, W, W",
                                                              "setp.gt.u32 P, R, R",
                                                              "setp.ne.s64 P, W, W",
                                                              "setp.gt.or.f64 P, W, W, P",
                                                              "xor.pred P, P, P",
                                                              "not.pred P, P",
                                                              "@P add.u32 R, R, R",
                                                              "@!P mul.f32 R, R, R",
                                                              "@P add.u64 W, W, W",
                                                              "ld.global.u32 R, [in + 4]",
                                                              "ld.global.u32 R, [in_line + 4]",
                                                              "ld.global.u32 R, [in_groups]",
                                                              "st.global.u32 [in_line], R",
                                                              "st.global.u32 [in_line + 1024], R",
                                                              "@P st.global.u32 [in_line + 2048], R",
                                                              "ld.shared.u32 R, [in_a_row + 8]",
                                                              "ld.shared.u32 R, [alike]",
                                                              "ld.shared.u32 R, [apart + 4]",
                                                              "@P ld.shared.u32 R, [in_a_row]"});

class RandomKernel {
 public:
  explicit RandomKernel(unsigned seed) : random_(seed) {}

  /// Only half of the registers are stored, so that the others' values end within a segment.
  std::string text() {
    std::string body;
    for (int index = 0; index < kRegistersOfAKind; ++index) {
      body +=
          fmt::format("ld.global.u32 r{0}, [in + {1}]; ld.global.u64 w{0}, [in + {2}]; setp.lt.s32 p{0}, r{0}, 0;\n",
                      index, 16 * index, 16 * index + 8);
    }
    for (int part = 0; part < 6; ++part) {
      body += statements();
      body += fmt::format("@p{} bra after{};\n", pick(kRegistersOfAKind), part) + statements();
      body += fmt::format("after{}:\n", part);
    }
    for (int index = 0; index < kRegistersOfAKind / 2; ++index) {
      body += fmt::format(
          "selp.u32 t, 1, 0, p{0}; st.global.v2.u32 [in + {1}], {{r{0}, t}}; st.global.u64 [in + {2}], w{0};\n", index,
          16 * index, 16 * index + 8);
    }
    return fmt::format(R"(.version 8.0 .target sm_90 .address_size 64
      .entry test(.param .u64 data) {{
        .reg .b32 r<{0}>, t, in_a_row, alike, apart; .reg .b64 w<{0}>, in, in_line, in_groups; .reg .pred p<{0}>;
        ld.param.u64 in, [data]; mov.u32 t, %tid.x; add.u64 in_groups, in, {3};
        mad.wide.u32 in_line, t, 4, in_groups; mad.wide.u32 in, t, {1}, in;
        .shared .b32 tile[512];
        mov.u32 alike, tile; mad.lo.u32 in_a_row, t, 4, alike; mad.lo.u32 apart, t, 12, alike;
        st.shared.u32 [in_a_row], apart; bar.sync 0; shr.u32 t, t, 3; mad.lo.u32 alike, t, 32, alike;
        mad.wide.u32 in_groups, t, 32, in_groups; {2} ret; }})",
                       kRegistersOfAKind, 16 * kRegistersOfAKind, body, 16 * kRegistersOfAKind * kThreads);
  }

  /// A third are NaNs or infinities, as floats and as the top of doubles.
  std::vector<uint32_t> data() {
    std::vector<uint32_t> words(size_t{4} * kRegistersOfAKind * kThreads + 1024);
    for (uint32_t& word : words) word = random_() | (pick(3) == 0 ? 0x7ff0'0000 : 0);
    return words;
  }

 private:
  size_t pick(size_t choices) { return random_() % choices; }

  std::string statements() {
    std::string text;
    for (size_t count = pick(60); count > 0; --count) {
      std::string_view form = kStatements.at(pick(kStatements.size()));
      for (const char letter : form) {
        const bool is_register = letter == 'R' || letter == 'W' || letter == 'P';
        text += is_register     ? fmt::format("{}{}", static_cast<char>(std::tolower(letter)), pick(kRegistersOfAKind))
                : letter == 'N' ? std::to_string(pick(70))
                                : std::string(1, letter);
      }
      text += ";\n";
    }
    return text;
  }

  std::mt19937 random_;
};

TEST(HostCode, GivesTheBitsOfThePortableHandlers) {
  if (host_vectors() == Vectors::kPortable) GTEST_SKIP() << "this host has no AVX2";
  for (unsigned seed = 0; seed < 300; ++seed) {
    RandomKernel kernel(seed);
    const std::string text = kernel.text();
    const std::vector<uint32_t> data = kernel.data();
    const auto results = [&](Vectors vectors) {
      KernelRunner runner(text, {.vectors = vectors});
      const Region region = runner.upload(data);
      runner.run("test", {1}, {kThreads}, {region.address});
      return KernelRunner::download<uint32_t>(region);
    };
    const std::vector<uint32_t> expected = results(Vectors::kPortable);
    ASSERT_NE(expected, data);
    ASSERT_EQ(results(Vectors::kAvx2), expected) << "seed " << seed;
    ASSERT_EQ(results(host_vectors()), expected) << "seed " << seed;
  }
}

}  // namespace
}  // namespace warpwhy::sim
