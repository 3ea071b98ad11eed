// Numbers as a reader wants them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/dim3.h"

namespace warpwhy {

/// "1,234,567".
std::string with_commas(uint64_t number);

/// "1 thread", "2,048 threads", "2 launches".
std::string count_of(uint64_t number, std::string_view noun);

/// Exact: "4,100 bytes", "48 KiB".
std::string size_text(uint64_t bytes);

/// To three digits: "850 ns", "4.1 us", "336 ms", "12.5 s".
std::string duration_text(double nanoseconds);

/// "50%". It is "0%" or "100%" only when that is exact.
std::string percent_text(double fraction);

/// With one decimal unless that is zero: "4", "4.5".
std::string short_decimal(double number);

/// "256", "32x8".
std::string shape_text(const Dim3& shape);

/// "a", "a and b", "a, b and c".
std::string listed(const std::vector<std::string>& items);

/// Zero where `whole` is.
double ratio(uint64_t part, uint64_t whole);

}  // namespace warpwhy
