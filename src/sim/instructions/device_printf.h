#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace warpwhy::sim {

/// Returns false if the bytes are not there.
using ReadMemory = std::function<bool(uint64_t address, void* into, uint32_t bytes)>;

/// Up to its terminating zero, or to the end of valid memory.
std::string read_device_string(const ReadMemory& read, uint64_t address);

/// Appends what the device's printf prints. Returns what that returns: the number of arguments, or -1.
int device_printf(const ReadMemory& read, uint64_t format_address, uint64_t arguments_address, std::string& output);

}  // namespace warpwhy::sim
