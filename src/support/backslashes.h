#pragma once

#include <string>
#include <string_view>

namespace warpwhy {

/// With a backslash before each of the `special` characters.
inline std::string backslashed(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

}  // namespace warpwhy
