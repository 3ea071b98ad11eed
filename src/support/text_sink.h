// Text that may be too long to hold: a million launches are a gigabyte of JSON.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace warpwhy {

using TextSink = std::function<void(std::string_view)>;
/// Gives its text to the sink, piece by piece.
using TextSource = std::function<void(const TextSink&)>;

inline std::string whole_text(const TextSource& source) {
  std::string text;
  source([&text](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace warpwhy
