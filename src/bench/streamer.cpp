#include "bench/streamer.h"

namespace warpwhy::bench {
namespace {

constexpr uint32_t kFillSalt = 1, kWriteSalt = 77;

StreamPass once_through(uint64_t bytes) { return {bytes, bytes, {.tiles_per_block = 1}}; }

}  // namespace

uint64_t StreamPass::blocks() const {
  const uint64_t block_bytes = shape.tile_bytes() * shape.tiles_per_block;
  return (volume + block_bytes - 1) / block_bytes;
}

Streamer::Streamer(const Harness& harness, uint64_t bytes)
    : harness_(harness), buffer_(bytes), sums_(sizeof(uint32_t) * kSumCount * kSumSpacing) {
  fill();
}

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

double Streamer::seconds_to_sum(const StreamPass& pass, bool through_l1) const {
  Arguments arguments = arguments_of(pass);
  arguments.results = sums_.data();
  sums_.clear();
  return seconds_on_device([&] { launch(read_kernel(through_l1), pass.blocks(), pass.shape.threads, arguments); });
}

void Streamer::expect_sums(const StreamPass& pass, uint32_t salt) const {
  const uint64_t words = pass.shape.tile_bytes() / sizeof(uint32_t);
  const Arguments arguments = arguments_of(pass);
  std::vector<uint32_t> expected(size_t{kSumCount} * kSumSpacing);
  const uint64_t tiles = pass.blocks() * arguments.rounds;
  for (uint64_t tile = 0; tile < tiles; ++tile) {
    const uint64_t first_word = tile % arguments.size * words;
    expected[tile / arguments.rounds % kSumCount * kSumSpacing] +=
        (words * first_word + words * (words - 1) / 2) * kWordFactor + words * salt;
  }
  expect_result(sums_.read<uint32_t>() == expected, "a pass through memory");
}

void Streamer::expect_contents(uint64_t bytes, uint32_t salt) const {
  seconds_to_sum(once_through(bytes), false);
  expect_sums(once_through(bytes), salt);
}

Statistic Streamer::read(const StreamPass& pass, bool through_l1) const {
  const Statistic seconds = harness_.measure([&] { return seconds_to_sum(pass, through_l1); });
  expect_sums(pass, kFillSalt);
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
