#pragma once

#include <algorithm>
#include <list>
#include <utility>

#include "model/model.h"

namespace warpwhy::model {

/// A loop repeats a few launches thousands of times, and the model need answer each only once.
class RecentPredictions {
 public:
  const record::Prediction& predict(const record::Workload& workload, const gpu::Gpu& gpu, const RunTasks& run_tasks) {
    const auto known =
        std::find_if(recent_.begin(), recent_.end(), [&](const auto& one) { return one.first == workload; });
    if (known != recent_.end()) {
      recent_.splice(recent_.begin(), recent_, known);
    } else {
      recent_.emplace_front(workload, model::predict(workload, gpu, run_tasks));
      if (recent_.size() > kKept) recent_.pop_back();
    }
    return recent_.front().second;
  }

 private:
  static constexpr size_t kKept = 32;

  std::list<std::pair<record::Workload, record::Prediction>> recent_;
};

}  // namespace warpwhy::model
