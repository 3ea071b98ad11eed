// Checks of messages, for the tests of the GPU, the profile, the rules and the report.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "support/error.h"

namespace warpwhy {

inline ::testing::AssertionResult mentions(const std::string& text, std::string_view part) {
  if (text.find(part) != std::string::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "no \"" << part << "\" in: " << text;
}

/// The message of the Error that `action` throws, or nothing.
template <class Action>
std::string error_from(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

/// Replaces the first `from`, which must be there.
inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace warpwhy
