// The L2 model turns the memory that a launch touches into its DRAM traffic.
//
// A touch misses with a chance that grows with the bytes touched since the last one, in this launch or an earlier
// one. The first miss goes to the site that reads first, and later ones to the others. Written sectors reach DRAM
// unless they are still in L2 at the end, and one that is written only in part is then read too.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "gpu/gpu.h"
#include "record/trace.h"

namespace warpwhy::model {

/// One site's part of the whole launch's traffic.
struct L2Outcome {
  double read_bytes = 0, written_bytes = 0, accesses = 0;  ///< These count DRAM traffic.
  double written = 0, rewritten = 0;                       ///< In granules. The launch also reads the latter.
  double fetched_for_update = 0;                           ///< Those of the latter that come from DRAM.
  double touches = 0, missed_touches = 0;                  ///< A touch is one granule in one epoch.
  /// For a scattered load, the share of its touches that miss in each epoch in which it has any.
  std::vector<double> miss_chances;
  double read_first = 0;  ///< The sampled granules at which no other site comes before it.
  double read_alone = 0;  ///< Those of them whose other half no nearby block reads.
};

/// Takes a bit for each byte of a granule.
inline int sectors_in(uint64_t bytes) {
  return static_cast<int>(static_cast<uint32_t>(bytes) != 0) + static_cast<int>(bytes >> 32 != 0);
}

/// What a launch leaves in L2.
struct L2Change {
  record::L2Contents contents;
  uint64_t passed_bytes = 0;  ///< Everything else in L2 has aged by this many bytes.
};

/// Returns an outcome for each site of `is_scattered`. `other_bytes` is what else the launch keeps in L2.
std::vector<L2Outcome> replay_in_l2(const record::Trace& trace, const std::vector<bool>& is_scattered,
                                    double other_bytes, const gpu::Timing& timing, L2Change& change);

/// A device keeps this from launch to launch, and gives each trace the part that concerns it.
class L2State {
 public:
  void flush();
  void note_write(uint64_t address, uint64_t bytes, const gpu::Timing& timing);
  record::L2Contents contents_of(const std::vector<record::Granule>& granules) const;
  void note_launch(const std::vector<record::Granule>& granules, const L2Change& change, const gpu::Timing& timing);

 private:
  void forget_what_has_left(const gpu::Timing& timing);

  /// For each chunk of memory, this holds the value of `clock_` when it was last touched.
  std::unordered_map<uint64_t, uint64_t> last_touched_;
  uint64_t clock_ = 0;  ///< Time is counted in the bytes that have passed through L2.
  double dirty_bytes_ = 0;
  size_t chunks_kept_ = 0;  ///< By the last `forget_what_has_left`.
};

}  // namespace warpwhy::model
