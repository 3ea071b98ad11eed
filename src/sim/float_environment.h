#pragma once

#include <cfenv>

namespace warpwhy::sim {

/// Gives this thread the default floating-point environment for a while. The user's program may have changed the
/// rounding, or have been linked with -ffast-math, which flushes subnormals; neither affects a GPU.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

 private:
  std::fenv_t saved_{};
};

}  // namespace warpwhy::sim
