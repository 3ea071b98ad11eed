#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpwhy {

/// A name that is not mangled comes back as it is.
std::string demangle(std::string_view mangled);

struct KernelSignature {
  std::string name;                                    ///< Without the return type: "transpose<32>".
  std::optional<std::vector<std::string>> parameters;  ///< Their types; unknown for `extern "C"`.
};

KernelSignature kernel_signature(std::string_view mangled);

}  // namespace warpwhy
