// The frame around a call of cuBLAS or cuRAND. These have statuses of their own, and leave CUDA's last error alone.
#pragma once

#include <functional>

#include "preload/cudart/runtime.h"

namespace warpwhy::cudart {

struct LibraryStatuses {
  const char* (*name_of)(int status);
  int of_device_failure;  ///< Stands for every error of CUDA's own.
};

/// The call returns `status`, and the program goes on.
class LibraryRefusal : public std::runtime_error {
 public:
  LibraryRefusal(int status, const std::string& reason) : std::runtime_error(reason), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

/// A call that NVIDIA's library documents as refused, but answers with success. It is recorded like any other.
class SilentRefusal : public LibraryRefusal {
 public:
  using LibraryRefusal::LibraryRefusal;
};

/// Returns 0, or the status of a refusal, which it records. Only a call that needs a context fails after a kernel has.
int library_call(const char* call, const LibraryStatuses& statuses, Needs needs,
                 const std::function<void(Runtime&)>& body) noexcept;

/// The program has asked for the name or the text of a status, so it has noticed the latest call that returned it.
void on_status_described(int status) noexcept;

/// Fills in the call's site.
SyncPoint submit_library_call(Runtime& runtime, cudaStream_t stream, LibraryCall call);

}  // namespace warpwhy::cudart
