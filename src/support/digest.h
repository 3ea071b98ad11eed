#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpwhy {

/// 64 bits in hexadecimal, which are the same on every machine and in every version.
std::string digest_of(std::string_view bytes);

/// Sixteen digits.
std::string hexadecimal(uint64_t number);

}  // namespace warpwhy
