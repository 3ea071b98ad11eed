// The functions by which the driver and NVTX start the library that their environment variables name.
#include <cstdio>

#include "preload/cupti/activities.h"
#include "preload/cupti/calls.h"
#include "preload/cupti/ending.h"
#include "preload/cupti/session.h"
#include "support/error.h"

namespace warpwhy::cupti {
namespace {

/// Without the tracer the program still runs, so a failure is only told.
bool start_tracing() noexcept {
  static std::atomic<bool> was_tried = false, has_started = false;
  if (was_tried.exchange(true)) return has_started;
  try {
    if (!Session::instance().cupti.is_loaded()) fail("CUPTI cannot be loaded; set WARPWHY_CUPTI to its library");
    start_callbacks();
    start_activities();
    has_started = true;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "warpwhy: cannot trace this process: %s. `--on sim` needs no tracing.\n", error.what());
  }
  return has_started;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  if (start_tracing()) {
    keep_trace_written();
    note_driver_start();
  }
  return 1;
}

/// A program's first range often begins before its first CUDA call.
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(void* get_export_table) {
  return start_tracing() && Session::instance().cupti.call("InitializeInjectionNvtx2", get_export_table) > 0 ? 1 : 0;
}
// NOLINTEND(readability-identifier-naming)

}  // namespace warpwhy::cupti
