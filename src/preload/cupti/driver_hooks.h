// The calls of the driver whose arguments matter. The runtime's calls come down to these.
#pragma once

#include <cupti.h>

#include <string_view>

#include "record/activity/records.h"

namespace warpwhy::cupti {

/// `call` is the record of the program's own call, of which this one may be a part.
using Hook = void (*)(const CUpti_CallbackData& data, record::activity::CallRecord& call);

struct Hooks {
  Hook before = nullptr;
  Hook after = nullptr;  ///< If it succeeded.
};

template <class Parameters>
const Parameters& parameters(const CUpti_CallbackData& data) {
  return *static_cast<const Parameters*>(data.functionParams);
}

/// Counts a kernel that the driver took. Returns whether it is the last that --stop-after allows.
bool count_launch(const char* mangled_name, bool is_asked_for);
/// Ends the program in that launch's call.
[[noreturn]] void stop_in(record::activity::CallRecord& call);

/// By the function's plain name.
Hooks hooks_for(std::string_view name);

/// Whether a stream is capturing, so that work does not run now, and waiting would spoil the capture.
bool is_capturing();

}  // namespace warpwhy::cupti
