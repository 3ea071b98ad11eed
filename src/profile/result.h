// What the host got back from the device, in a bounded size: enough to tell equal from rounded from different.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace warpwhy::profile {

/// Bytes read as floating-point numbers of one width, whatever they really are.
///
/// The numbers are cut into consecutive parts, and each part is added up with signs that depend on the position alone.
/// Two such sums lie about as far apart as the two parts do as vectors, so errors cannot hide by cancelling, and a
/// short result, which has a part for each number, is kept whole.
struct NumberSketch {
  std::vector<double> sums;
  std::vector<double> lengths;  ///< Of each part as a vector: the scale against which a difference counts.
  double total = 0;             ///< The plain sum, for results that are divided into another number of pieces.
  /// A digest of the words that are left out: subnormals, infinities and NaNs, which is how most integers read.
  std::string others;

  bool operator==(const NumberSketch&) const = default;
};

/// One copy to the host, or the contents of managed or mapped memory when the host had waited for a kernel.
struct Result {
  uint64_t order = 0;  ///< Its place among its process's results, as the host asked for them.
  int host_site = -1;
  std::string kernel;  ///< The last that was given a pointer into the memory, or else the last to run.
  uint64_t bytes = 0;
  std::string digest;  ///< Of its bytes: see support/digest.h.
  NumberSketch as_float, as_double;
  uint32_t integer_total = 0;  ///< The sum of its 32-bit words, which wraps.

  bool operator==(const Result&) const = default;
};

}  // namespace warpwhy::profile
