// The extent of a statement in a Python file, or of CUDA in one of its strings. Both are told by their indentation.
#pragma once

#include <span>
#include <string_view>

namespace warpwhy::source {

/// Where a comment begins, with `#`, `//` or `/*`. It may also lie in a string.
size_t find_comment(std::string_view line);

struct LineRange {
  int first = 0, last = 0;
};

/// The statement on the line or else the next one, with the block that it opens, or the function that it decorates.
/// Lines count from 1. `first` is 0 if only comments follow.
LineRange indented_statement(std::span<const std::string_view> lines, int line);

}  // namespace warpwhy::source
