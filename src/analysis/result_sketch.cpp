#include "analysis/result_sketch.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "support/digest.h"

namespace warpwhy::analysis {
namespace {

/// SplitMix64's finaliser.
uint64_t scramble(uint64_t value) {
  value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9;
  value = (value ^ (value >> 27)) * 0x94D049BB133111EB;
  return value ^ (value >> 31);
}

template <class Word>
Word word_at(std::span<const std::byte> bytes, size_t index) {
  Word word;
  std::memcpy(&word, bytes.data() + index * sizeof word, sizeof word);
  return word;
}

/// Squares of larger doubles could add up to infinity, which JSON cannot hold.
template <class Number>
bool is_plain_number(Number value) {
  constexpr double kLargest = 1e140;
  const double size = std::fabs(static_cast<double>(value));
  return size >= std::numeric_limits<Number>::min() && size <= kLargest;
}

template <class Number, class Word>
profile::NumberSketch sketch_numbers(std::span<const std::byte> bytes, size_t most_parts) {
  if (bytes.size() % sizeof(Word) != 0) return {};
  const size_t count = bytes.size() / sizeof(Word);
  const size_t parts = std::min(count, most_parts);
  profile::NumberSketch sketch;
  uint64_t others = 0, signs = 0;
  for (size_t part = 0, index = 0; part < parts; ++part) {
    double sum = 0, squares = 0, total = 0;
    for (const size_t end = count * (part + 1) / parts; index < end; ++index) {
      signs = index % 64 == 0 ? scramble(index + 1) : signs >> 1;
      const auto word = word_at<Word>(bytes, index);
      if (static_cast<Word>(word << 1) == 0) continue;  // Either zero.
      if (!is_plain_number(std::bit_cast<Number>(word))) {
        others += scramble(scramble(index) + word);
        continue;
      }
      const double value = std::bit_cast<Number>(word);
      sum += std::bit_cast<double>(std::bit_cast<uint64_t>(value) ^ (signs << 63));
      squares += value * value;
      total += value;
    }
    sketch.sums.push_back(sum);
    sketch.lengths.push_back(std::sqrt(squares));
    sketch.total += total;
  }
  if (others != 0) sketch.others = hexadecimal(others);
  return sketch;
}

}  // namespace

profile::Result sketch_result(std::span<const std::byte> bytes, size_t parts) {
  profile::Result result{.bytes = bytes.size(),
                         .digest = digest_of({reinterpret_cast<const char*>(bytes.data()), bytes.size()}),
                         .as_float = sketch_numbers<float, uint32_t>(bytes, parts),
                         .as_double = sketch_numbers<double, uint64_t>(bytes, parts)};
  uint32_t total = 0;
  for (size_t index = 0; index < bytes.size() / sizeof total; ++index) total += word_at<uint32_t>(bytes, index);
  result.integer_total = total;
  return result;
}

}  // namespace warpwhy::analysis
