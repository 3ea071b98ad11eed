#include "bench/streamer.h"

#include <algorithm>
#include <numeric>

namespace warpwhy::bench {
namespace {

constexpr uint32_t kFillSalt = 1, kWriteSalt = 77;

StreamPass once_through(uint64_t bytes) { return {bytes, bytes, {.tiles_per_block = 1}}; }

uint64_t sum_bytes(const StreamPass& pass) { return pass.blocks() * pass.shape.threads / 32 * sizeof(uint32_t); }

}  // namespace

uint64_t StreamPass::blocks() const {
  const uint64_t block_bytes = shape.tile_bytes() * shape.tiles_per_block;
  return (volume + block_bytes - 1) / block_bytes;
}

Streamer::Streamer(const Harness& harness, uint64_t bytes) : harness_(harness), buffer_(bytes) { fill(); }

Arguments Streamer::arguments_of(const StreamPass& pass) const {
  return {
      .data = buffer_.data(), .size = pass.working_set / pass.shape.tile_bytes(), .rounds = pass.shape.tiles_per_block};
}

void Streamer::fill() {
  const StreamPass pass = once_through(buffer_.bytes());
  Arguments arguments = arguments_of(pass);
  arguments.salt = kFillSalt;
  launch(write_kernel(), pass.blocks(), pass.shape.threads, arguments);
}

void Streamer::expect_sums(const StreamPass& pass, const Buffer& sums, uint32_t salt) const {
  const std::vector<uint32_t> of_warps = sums.read<uint32_t>();
  const uint64_t warps = pass.shape.threads / 32;
  const uint64_t words = pass.shape.tile_bytes() / sizeof(uint32_t);
  const Arguments arguments = arguments_of(pass);
  const uint64_t blocks = pass.blocks();
  for (uint64_t block = 0; block < blocks; ++block) {
    uint64_t expected = 0;
    for (uint32_t round = 0; round < arguments.rounds; ++round) {
      const uint64_t first_word = (block * arguments.rounds + round) % arguments.size * words;
      expected += (words * first_word + words * (words - 1) / 2) * kWordFactor + words * salt;
    }
    const uint32_t* first = &of_warps[block * warps];
    expect_result(std::accumulate(first, first + warps, 0U) == static_cast<uint32_t>(expected),
                  "a pass through memory");
  }
}

void Streamer::expect_contents(uint64_t bytes, uint32_t salt) const {
  const StreamPass pass = once_through(bytes);
  const Buffer sums(sum_bytes(pass));
  Arguments arguments = arguments_of(pass);
  arguments.results = sums.data();
  launch(read_kernel(false), pass.blocks(), pass.shape.threads, arguments);
  expect_sums(pass, sums, salt);
}

Statistic Streamer::read(const StreamPass& pass, bool through_l1) const {
  const Buffer sums(sum_bytes(pass));
  Arguments arguments = arguments_of(pass);
  arguments.results = sums.data();
  const Statistic seconds =
      harness_.time([&] { launch(read_kernel(through_l1), pass.blocks(), pass.shape.threads, arguments); });
  expect_sums(pass, sums, kFillSalt);
  return divided_into(pass.bytes_moved() / 1e9, seconds);
}

Statistic Streamer::write(const StreamPass& pass) {
  Arguments arguments = arguments_of(pass);
  arguments.salt = kWriteSalt;
  const Statistic seconds =
      harness_.time([&] { launch(write_kernel(), pass.blocks(), pass.shape.threads, arguments); });
  expect_contents(pass.working_set, kWriteSalt);
  fill();
  return divided_into(pass.bytes_moved() / 1e9, seconds);
}

Statistic Streamer::copy(const StreamPass& pass) {
  const uint64_t distance = buffer_.bytes() - pass.working_set;
  Arguments arguments = arguments_of(pass);
  arguments.source = buffer_.data() + distance;
  check(cudaMemset(buffer_.data(), 0, pass.working_set), "cudaMemset");
  const Statistic seconds = harness_.time([&] { launch(copy_kernel(), pass.blocks(), pass.shape.threads, arguments); });
  expect_contents(pass.working_set, kFillSalt + distance / sizeof(uint32_t) * kWordFactor);
  fill();
  return divided_into(2 * pass.bytes_moved() / 1e9, seconds);
}

}  // namespace warpwhy::bench
