#include "bench/latency.h"

#include <algorithm>

namespace warpwhy::bench {
namespace {

/// Links that lie `stride` bytes apart, the last of which leads to the first.
struct Ring {
  uint32_t rounds = 0;
  uint64_t stride = 0;
  uint64_t links = 0;

  Ring(const Harness& harness, uint64_t working_set, uint64_t stride_bytes)
      : rounds(harness.sized(256, 2)), stride(stride_bytes) {
    // Links beyond the last hop are never read. An odd number keeps the end from being the start.
    links = (std::min(working_set / stride, hops() + 3) - 2) | 1U;
  }

  uint64_t hops() const { return uint64_t{rounds} * kHopsPerRound; }

  /// A link is `first` plus its target's offset in `unit` bytes.
  template <class Link>
  std::vector<Link> lay_out(uint64_t bytes, Link first, uint64_t unit) const {
    std::vector<Link> words(bytes / sizeof(Link));
    for (uint64_t link = 0; link < links; ++link) {
      words[link * stride / sizeof(Link)] = first + (link + 1) % links * stride / unit;
    }
    return words;
  }
};

Statistic follow_ring(const Harness& harness, Space space, const Ring& ring, int threads, Arguments arguments) {
  const Buffer reached(32 * sizeof(uint32_t));
  arguments.results = reached.data();
  arguments.rounds = ring.rounds;
  const Statistic cycles = harness.count_cycles(chase_kernel(space), threads, arguments);
  expect_result(reached.read<uint32_t>().front() == ring.hops() % ring.links * ring.stride, "a chain of loads");
  return times(cycles, 1.0 / ring.hops());
}

}  // namespace

Statistic table_latency(const Harness& harness, Space space, uint64_t working_set) {
  const Ring ring(harness, working_set, 64);
  const WordTable table(ring.lay_out<uint32_t>(kTableWords * sizeof(uint32_t), 0, space == Space::kTexture ? 4 : 1));
  return follow_ring(harness, space, ring, 32, table.arguments());
}

Statistic global_latency(const Harness& harness, Space space, const Buffer& buffer, uint64_t working_set,
                         uint64_t stride) {
  const Ring ring(harness, working_set, stride);
  buffer.write(ring.lay_out<uint64_t>(ring.links * stride, reinterpret_cast<uint64_t>(buffer.data()), 1));
  // The lanes of a warp would queue for an atomic.
  const int threads = space == Space::kAtomic ? 1 : 1024;
  return follow_ring(harness, space, ring, threads, {.data = buffer.data(), .size = working_set});
}

}  // namespace warpwhy::bench
