#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "binary/bytes.h"
#include "support/files.h"

namespace warpwhy::binary {

inline std::filesystem::path fixture_path(const char* name) { return std::filesystem::path(WARPWHY_FIXTURES) / name; }

inline std::string read_fixture(const char* name) { return read_file(fixture_path(name)); }

inline Bytes bytes_of(const std::string& text) { return std::as_bytes(std::span(text)); }

}  // namespace warpwhy::binary
