#pragma once

#include <functional>

namespace warpwhy::model {

/// Runs `task(0)` to `task(count - 1)`, in any order or side by side. The model's answer is the same either way.
using RunTasks = std::function<void(int count, const std::function<void(int)>& task)>;

inline void run_in_turn(int count, const std::function<void(int)>& task) {
  for (int index = 0; index < count; ++index) task(index);
}

}  // namespace warpwhy::model
