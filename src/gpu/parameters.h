// The table of a GPU's numbers, from which its file is read and written.
#pragma once

#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

#include "gpu/gpu.h"

namespace warpwhy::gpu {

enum class Presence : uint8_t {
  kRequired,  ///< Every file gives it, above zero. No new parameter is so, or older files would not open.
  kPositive,  ///< Filled in where a file lacks it, and otherwise above zero.
  kOptional,  ///< Filled in where a file lacks it, and may be zero.
};

struct Parameter {
  std::string_view name;  ///< Its key in the file. docs/gpu-files.md gives the units.
  std::variant<int*, uint64_t*, double*, bool*, Dim3*, std::vector<int>*> value;
  Presence presence = Presence::kOptional;
  bool is_timing = false;
};

/// The rows point into `gpu`.
std::vector<Parameter> parameters_of(Gpu& gpu);

}  // namespace warpwhy::gpu
