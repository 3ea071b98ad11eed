// Shares out the misses of each granule of L2 among the sites that read it.
#pragma once

#include <array>
#include <vector>

#include "model/caches/l2_model.h"

namespace warpwhy::model {

class Readers {
 public:
  Readers(const record::Trace& trace, const gpu::Timing& timing) : trace_(trace), timing_(timing) {}

  /// Charges the site that reads first at once, and keeps what falls to the others.
  void add(const record::Granule& granule, double touches, double first_miss, double later_misses, L2Outcome& of_first);
  void add_later_readers(std::vector<L2Outcome>& outcomes) const;

 private:
  struct Misses {
    double bytes = 0, touches = 0, missed_touches = 0;
  };

  void charge(L2Outcome& outcome, const Misses& misses, double share) const;
  double sectors_read(uint32_t site) const;

  const record::Trace& trace_;
  const gpu::Timing& timing_;
  std::array<Misses, record::Granule::kReaderBits> of_bit_;
};

}  // namespace warpwhy::model
