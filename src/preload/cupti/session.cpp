#include "preload/cupti/session.h"

#include <chrono>

#include "support/call_stack.h"
#include "support/error.h"

namespace warpwhy::cupti {
namespace {

Session* make_session() {
  const record::RunSettings settings = record::read_settings();
  // The program may have loaded CUPTI already, as PyTorch does, and two copies cannot share the driver.
  const char* cupti = settings.cupti.c_str();
  for (const char* name : {"libcupti.so.12", "libcupti.so.13"}) {
    if (::dlopen(name, RTLD_NOW | RTLD_NOLOAD) != nullptr) cupti = name;
  }
  return new Session{settings,
                     record::activity::TraceWriter(record::run_folder()),
                     SharedLibrary(cupti),
                     SharedLibrary("libcuda.so.1"),
                     record::make_kernel_filter(settings.kernel_pattern),
                     record::LaunchLimit(settings.stop_after)};
}

int record_site(const std::vector<CodeAddress>& stack) {
  std::vector<record::HostFrame> frames;
  for (const CodeAddress& code : stack) {
    const std::string name = code.object.filename();
    if (name.starts_with("libcuda.so") || name.starts_with("libcupti.so") || name.starts_with("libwarpwhy_")) continue;
    frames.push_back({code.object, code.offset});
  }
  return static_cast<int>(Session::instance().writer.add_site(frames));
}

}  // namespace

uint64_t now_ns() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

uint32_t current_call_site() { return number_of_call_stack(record_site); }

Session& Session::instance() {
  static Session* const session = make_session();
  return *session;
}

void Session::check(const char* name, int status) {
  if (status == SharedLibrary::kMissing) fail("{} is missing", name);
  if (status != 0) fail("{} failed with error {}", name, status);
}

int& OwnWork::depth() {
  thread_local int nesting = 0;
  return nesting;
}

}  // namespace warpwhy::cupti
