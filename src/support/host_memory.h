// The memory of the computer that warpwhy runs on.
#pragma once

#include <cstdint>
#include <string>

namespace warpwhy {

/// With its swap.
uint64_t host_memory_bytes();

/// "23.5 GB".
std::string gigabytes_text(uint64_t bytes);

/// How many processes Linux has killed for lack of memory, in the whole computer or in a container.
uint64_t out_of_memory_kills();

}  // namespace warpwhy
