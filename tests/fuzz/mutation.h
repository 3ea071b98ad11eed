#pragma once

#include <cstdint>
#include <string>

namespace warpwhy::fuzz {

/// One small change, the same for the same seed. Text changes by whole numbers, words and lines, so that most of it
/// still parses and the change reaches the code behind the parser.
std::string mutate(std::string input, bool is_text, uint32_t seed);

}  // namespace warpwhy::fuzz
