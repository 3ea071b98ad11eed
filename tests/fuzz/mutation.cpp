#include "fuzz/mutation.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <random>
#include <string_view>

namespace warpwhy::fuzz {
namespace {

constexpr std::array<std::string_view, 18> kEdgeNumbers = {"0",
                                                           "1",
                                                           "2",
                                                           "3",
                                                           "-1",
                                                           "-2",
                                                           "33",
                                                           "65536",
                                                           "2147483647",
                                                           "2147483648",
                                                           "-2147483648",
                                                           "4294967295",
                                                           "1e-300",
                                                           "1e300",
                                                           "0.5",
                                                           "4294967296",
                                                           "9223372036854775807",
                                                           "18446744073709551615"};
constexpr std::array<uint64_t, 8> kEdgeBits = {0, 1, 0x7f, 0xff, 0x7fff'ffff, 0x8000'0000, 1ULL << 63, ~0ULL};

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kWordLetters = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_%$";

struct Span {
  size_t start = 0, length = 0;
};

class Mutator {
 public:
  Mutator(std::string input, uint32_t seed) : text_(std::move(input)), random_(seed) {}

  std::string change_text() {
    switch (below(10)) {
      case 0: return replace(some_line(), "");
      case 1: return replace({some_line().start, 0}, copy_of(some_line()));
      case 2: return replace(inside_brackets(), "");
      case 3: return replace(some_run(kWordLetters), "");
      case 4:
      case 5: return replace(some_run(kWordLetters), copy_of(some_run(kWordLetters)));
      case 6: return change_bytes();
      default: return replace(some_run(kDigits), std::string(kEdgeNumbers.at(below(kEdgeNumbers.size()))));
    }
  }

  std::string change_bytes() {
    const size_t width = size_t{1} << below(4);
    const Span field{below(text_.size()) / width * width, width};
    if (below(16) == 0) return text_.substr(0, field.start);
    const uint64_t bits = below(2) == 0 ? kEdgeBits.at(below(kEdgeBits.size())) : random_();
    std::string bytes(width, '\0');
    std::memcpy(bytes.data(), &bits, width);
    return replace(field, bytes);
  }

 private:
  // The standard's distributions differ between libraries, and its engines do not.
  size_t below(size_t limit) { return random_() % limit; }

  Span between(size_t start, size_t end) const {
    start = std::min(start, text_.size());
    return {start, std::min(end, text_.size()) - start};
  }

  Span some_run(std::string_view letters) {
    const size_t inside = text_.find_first_of(letters, below(text_.size()));
    return between(text_.find_last_not_of(letters, inside) + 1, text_.find_first_not_of(letters, inside));
  }

  Span some_line() {
    const size_t start = std::min(text_.find('\n', below(text_.size())), text_.size());
    return between(start, text_.find('\n', start + 1));
  }

  Span inside_brackets() {
    const size_t opener = text_.find_first_of("[{(", below(text_.size()));
    size_t at = std::min(opener, text_.size());
    for (int depth = 0; at < text_.size(); ++at) {
      depth += static_cast<int>(std::string_view("[{(").find(text_[at]) != std::string_view::npos);
      depth -= static_cast<int>(std::string_view("]})").find(text_[at]) != std::string_view::npos);
      if (depth == 0) return between(opener + 1, at);
    }
    return {};
  }

  std::string copy_of(Span span) const { return text_.substr(span.start, span.length); }
  std::string replace(Span span, const std::string& with) { return text_.replace(span.start, span.length, with); }

  std::string text_;
  std::mt19937 random_;
};

}  // namespace

std::string mutate(std::string input, bool is_text, uint32_t seed) {
  if (input.empty()) return "0";
  Mutator mutator(std::move(input), seed);
  return is_text ? mutator.change_text() : mutator.change_bytes();
}

}  // namespace warpwhy::fuzz
