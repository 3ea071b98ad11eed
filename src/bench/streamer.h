// The bandwidth of global memory, over a working set of any size.
#pragma once

#include "bench/harness.h"

namespace warpwhy::bench {

struct StreamShape {
  int threads = 256;
  uint32_t tiles_per_block = 4;

  uint64_t tile_bytes() const { return uint64_t{kTileBytesPerThread} * threads; }
};

/// One launch, which goes round `working_set` until it has moved about `volume` bytes.
struct StreamPass {
  uint64_t working_set = 0;  ///< A whole number of tiles.
  uint64_t volume = 0;
  StreamShape shape;

  uint64_t blocks() const;
  double bytes_moved() const { return 1.0 * blocks() * shape.tiles_per_block * shape.tile_bytes(); }
};

/// Owns a buffer of test data. Each measurement is in GB/s, and checks what was read or written.
class Streamer {
 public:
  Streamer(const Harness& harness, uint64_t bytes);

  const Buffer& buffer() const { return buffer_; }

  Statistic read(const StreamPass& pass, bool through_l1) const;
  Statistic write(const StreamPass& pass);
  /// From the buffer's end to its beginning. Counts read plus written.
  Statistic copy(const StreamPass& pass);

 private:
  Arguments arguments_of(const StreamPass& pass) const;
  void fill();
  double seconds_to_sum(const StreamPass& pass, bool through_l1) const;
  void expect_sums(const StreamPass& pass, uint32_t salt) const;
  void expect_contents(uint64_t bytes, uint32_t salt) const;

  const Harness& harness_;
  Buffer buffer_;
  Buffer sums_;
};

}  // namespace warpwhy::bench
