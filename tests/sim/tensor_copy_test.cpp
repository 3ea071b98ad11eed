// tests/programs/bulk_copies.cu has the same against a card's results.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <numeric>

#include "sim/kernels.h"
#include "sim/tensor_map.h"

namespace warpwhy::sim {
namespace {

constexpr uint32_t kTileWords = 256, kTensorWords = 4096;

TensorMap map_of(TensorElement type, const std::vector<uint32_t>& sizes, const std::vector<uint32_t>& strides,
                 const std::vector<uint32_t>& box) {
  TensorMap map;
  map.set_type(type);
  map.set_rank(sizes.size());
  for (uint32_t axis = 0; axis < sizes.size(); ++axis) {
    map.set_size(axis, sizes[axis]);
    map.set_box(axis, box[axis]);
    if (axis > 0) map.set_stride(axis, strides[axis - 1]);
  }
  return map;
}

struct Copied {
  std::vector<uint32_t> tile, tensor;
};

/// One thread runs `body` with the map at `g`. The tensor's words count from 0, and the tile's from 10000.
Copied run_copy(TensorMap map, const std::string& body) {
  const std::string text = R"(
    .shared .align 1024 .b8 tile[1024];  .shared .align 128 .b8 draft[128];  .shared .b64 gate;
    mov.u32 a, tile;  mad.lo.u32 a, t, 4, a;  add.u32 b, t, 10000;  st.shared.u32 [a], b;  bar.sync 0;
    setp.ne.u32 p, t, 0;  @p bra done;  mbarrier.init.shared.b64 [gate], 1;
  )" + body + "\ndone: bar.sync 0;  ld.shared.u32 v, [a];";
  KernelRunner runner(kernel_text(text));
  std::vector<uint32_t> words(kTensorWords);
  std::iota(words.begin(), words.end(), 0);
  const Region tensor = runner.upload(words), out = runner.allocate(uint64_t{4} * kTileWords);
  map.set_address(tensor.address);
  const Region maps = runner.upload(std::vector{map, TensorMap()});
  EXPECT_TRUE(runner.run("test", {1}, {kTileWords}, {out.address, maps.address}).bad_accesses.empty());
  return {KernelRunner::download<uint32_t>(out), KernelRunner::download<uint32_t>(tensor)};
}

std::string load(int rank, const std::string& corner, int bytes) {
  return fmt::format(R"(
    mbarrier.arrive.expect_tx.shared.b64 _, [gate], {};
    cp.async.bulk.tensor.{}d.shared::cluster.global.tile.mbarrier::complete_tx::bytes [tile], [g, {{{}}}], [gate];
    wait: mbarrier.try_wait.parity.shared.b64 p, [gate], 0;  @!p bra wait;)",
                     bytes, rank, corner);
}

TEST(TensorCopy, FillsWhatLiesBeyondEachEdge) {
  const Copied copied = run_copy(map_of(TensorElement::kU32, {6, 3}, {32}, {16, 16}), load(2, "-4, -1", 1024));
  EXPECT_EQ(copied.tile, for_threads(kTileWords, [](uint32_t at) {
              const uint32_t x = at % 16 - 4, y = at / 16 - 1;
              return x < 6 && y < 3 ? 8 * y + x : 0;
            }));
}

TEST(TensorCopy, FillsFloatsWithNan) {
  TensorMap map = map_of(TensorElement::kF32, {5}, {}, {8});
  map.set_fill(1);
  const Copied copied = run_copy(map, load(1, "0", 32));
  EXPECT_EQ(copied.tile[4], 4);
  EXPECT_TRUE(std::isnan(std::bit_cast<float>(copied.tile[5])));
  EXPECT_EQ(copied.tile[8], 10008);
}

TEST(TensorCopy, WalksFiveDimensionsWithSteps) {
  TensorMap map = map_of(TensorElement::kU32, {8, 4, 4, 4, 4}, {32, 128, 512, 2048}, {4, 3, 2, 2, 2});
  map.set_step(1, 2);
  const Copied copied = run_copy(map, load(5, "4, 1, 0, 2, 1", 256));
  EXPECT_EQ(copied.tile, for_threads(kTileWords, [](uint32_t at) {
              if (at >= 64) return 10000 + at;
              return 4 + at % 4 + 8 * (1 + at / 4 % 2 * 2) + 32 * (at / 8 % 2) + 128 * (2 + at / 16 % 2) +
                     512 * (1 + at / 32);
            }));
}

TEST(TensorCopy, SwizzlesPiecesByTheirLine) {
  for (uint32_t mode = 1; mode <= 3; ++mode) {
    const uint32_t width = 4 << mode;
    TensorMap map = map_of(TensorElement::kU32, {width, 64}, {4 * width}, {width, kTileWords / width});
    map.set_swizzle(mode);
    EXPECT_EQ(run_copy(map, load(2, "0, 0", 1024)).tile,
              for_threads(kTileWords, [&](uint32_t at) { return at ^ (at / 32 % (1 << mode) * 4); }));
  }
}

TEST(TensorCopy, StoresAndReducesOnlyThePiecesThatStartWithinTheTensor) {
  const TensorMap map = map_of(TensorElement::kU32, {10, 3}, {64}, {8, 2});
  const auto expected = [](uint32_t old_share) {
    return for_threads(kTensorWords,
                       [=](uint32_t at) { return at >= 36 && at < 44 ? 9964 + at + old_share * at : at; });
  };
  EXPECT_EQ(run_copy(map, "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [g, {4, 2}], [tile];").tensor,
            expected(0));
  EXPECT_EQ(
      run_copy(map, "cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [g, {4, 2}], [tile];").tensor,
      expected(1));
}

TEST(TensorCopy, ARangeCanBeReduced) {
  const Copied copied = run_copy(
      {}, "ld.global.u64 x, [g];  cp.reduce.async.bulk.global.shared::cta.bulk_group.xor.b32 [x+16], [tile], 32;");
  EXPECT_EQ(copied.tensor,
            for_threads(kTensorWords, [](uint32_t at) { return at >= 4 && at < 12 ? at ^ (9996 + at) : at; }));
}

TEST(TensorCopy, UsesAMapThatTheKernelHasMade) {
  std::string body =
      "ld.global.u64 x, [g];  tensormap.replace.tile.global_address.shared::cta.b1024.b64 [draft], x;"
      "tensormap.replace.tile.global_stride.shared::cta.b1024.b64 [draft], 0, 256;";
  for (const auto& [field, operands] : std::vector<std::pair<std::string, std::string>>{{"rank", "1"},
                                                                                        {"elemtype", "2"},
                                                                                        {"global_dim", "0, 64"},
                                                                                        {"global_dim", "1, 7"},
                                                                                        {"box_dim", "0, 32"},
                                                                                        {"box_dim", "1, 8"}}) {
    body += fmt::format("tensormap.replace.tile.{}.shared::cta.b1024.b32 [draft], {};", field, operands);
  }
  body +=
      "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [g], [draft], 128;"
      "fence.proxy.tensormap::generic.acquire.gpu [g], 128;";
  EXPECT_EQ(run_copy({}, body + load(2, "0, 0", 1024)).tile,
            for_threads(kTileWords, [](uint32_t at) { return at < 224 ? at / 32 * 64 + at % 32 : 0; }));
}

TEST(TensorCopy, StopsWhereACardWouldFail) {
  const TensorMap map = map_of(TensorElement::kU32, {16, 16}, {64}, {4, 4});
  for (const auto& [body, phrase] : std::vector<std::pair<std::string, std::string>>{
           {load(1, "0", 64), "has a map of 2"},
           {load(2, "1, 0", 64), "no multiple of 16 bytes"},
           {load(2, "0, 0", 80), "lacks 16 expected bytes"},
           {load(2, "0, 0", 48), "16 bytes more than it expects"},
           {"cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [g, {0, -1}], [tile];", "negative coordinate"},
           {"cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [g, {0, 0}], [tile+16];", "aligned to 128"}}) {
    std::string message;
    try {
      run_copy(map, body);
    } catch (const Error& error) {
      message = error.what();
    }
    EXPECT_NE(message.find(phrase), std::string::npos) << body << " gave: " << message;
  }
}

}  // namespace
}  // namespace warpwhy::sim
