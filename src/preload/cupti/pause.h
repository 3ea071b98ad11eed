#pragma once

#include "preload/cupti/session.h"

namespace warpwhy::cupti {

/// The time for which it lives is cut out of the profile. The device must be idle.
class Pause {
 public:
  Pause() = default;
  ~Pause() {
    const uint64_t end = now_ns();
    Session::instance().writer.add(record::activity::PauseRecord{start_, end});
    Session::instance().paused_ns += end - start_;
  }
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;

 private:
  uint64_t start_ = now_ns();
};

}  // namespace warpwhy::cupti
