// The table of a GPU's numbers, from which its file is read and written.
#pragma once

#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

#include "gpu/gpu.h"

namespace warpwhy::gpu {

enum class Presence : uint8_t {
  kPositive,  ///< Every file gives it, above zero.
  kOptional,  ///< Zero or empty where a file lacks it. Every new parameter is so, or older files would not open.
};

struct Parameter {
  std::string_view name;  ///< Its key in the file. It names the unit, unless the number is a count.
  std::variant<int*, uint64_t*, double*, Dim3*, std::vector<int>*> value;
  Presence presence = Presence::kOptional;
};

/// The rows point into `gpu`.
std::vector<Parameter> parameters_of(Gpu& gpu);

}  // namespace warpwhy::gpu
