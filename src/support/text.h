#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/dim3.h"

namespace warpwhy {

/// Empty pieces are kept.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The lines without their LF or CRLF. A final line break starts no further line.
std::vector<std::string_view> split_lines(std::string_view text);

/// With LF for each CRLF and each lone CR, as a compiler counts lines.
std::string with_plain_line_ends(std::string_view text);

/// Splits at white space and honours quotes and backslashes, as a shell does, but expands nothing.
/// Throws Error for a quote that is not closed.
std::vector<std::string> split_words(std::string_view text);

/// "256", "32x8" or "8x8x4". Empty unless each size is above 0 and there are fewer than 2^31 in all.
std::optional<Dim3> parse_shape(std::string_view text);

std::string join(const std::vector<std::string>& pieces, std::string_view separator);

std::string_view trim(std::string_view text);

/// Empty unless the whole text is one number that fits.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const char* end = text.data() + text.size();
  const std::from_chars_result result = std::from_chars(text.data(), end, value);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return value;
}

}  // namespace warpwhy
