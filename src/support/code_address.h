#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace warpwhy {

struct CodeAddress {
  std::filesystem::path object;  ///< The executable or shared library; empty if its file has gone.
  uint64_t offset = 0;           ///< As addr2line wants it.
};

/// Where an instruction of this process comes from. None for code that was made at run time.
std::optional<CodeAddress> locate_code(uint64_t address);

}  // namespace warpwhy
