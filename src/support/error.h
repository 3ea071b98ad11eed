#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace warpwhy {

/// A failure that a user can act on. The message names the cause and, where there is one, the way out.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace warpwhy
