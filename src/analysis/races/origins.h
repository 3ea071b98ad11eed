#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "analysis/kernel_code.h"
#include "sim/exec/warp.h"

namespace warpwhy::analysis {

/// The instructions of one line that access memory in the same way. An unrolled loop has many.
struct Origin {
  uint32_t line = 0;
  uint32_t instruction = 0;  ///< The first that ran.
  sim::AccessKind kind = sim::AccessKind::kLoad;
  uint8_t size_bits = 0;   ///< A lane accesses 2 to the power of this many bytes.
  bool is_strong = false;  ///< Atomic, relaxed or volatile.
  bool is_volatile = false;

  bool writes() const { return kind != sim::AccessKind::kLoad; }
};

/// Numbers the origins of a kernel as they turn up.
class Origins {
 public:
  explicit Origins(const PreparedKernel& kernel) : kernel_(kernel), of_site_(kernel.program->sites.size(), kUnknown) {}

  uint16_t number_of(const sim::Warp& warp, uint32_t site, uint32_t bytes) {
    return of_site_[site] != kUnknown ? of_site_[site] : look_up(warp, site, bytes);
  }
  const Origin& operator[](uint16_t number) const { return origins_[number]; }

 private:
  static constexpr uint16_t kUnknown = 0xffff;

  uint16_t look_up(const sim::Warp& warp, uint32_t site, uint32_t bytes);

  const PreparedKernel& kernel_;
  std::vector<uint16_t> of_site_;
  std::vector<Origin> origins_;
  std::map<std::tuple<uint32_t, sim::AccessKind, uint32_t, bool, bool>, uint16_t> numbers_;
};

}  // namespace warpwhy::analysis
