#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace warpwhy {

/// An empty variable counts as unset.
std::optional<std::string> environment_variable(const char* name);

bool is_executable_file(const std::filesystem::path& file);

/// The first executable file of this name in $PATH.
std::optional<std::filesystem::path> find_on_path(std::string_view name);

/// The cores that this process may use, which a container or a batch system may limit.
int available_cores();

}  // namespace warpwhy
