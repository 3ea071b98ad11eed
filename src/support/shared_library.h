#pragma once

#include <dlfcn.h>

namespace warpwhy {

/// One of NVIDIA's libraries that a computer may lack. It stays loaded, because they keep threads running.
class SharedLibrary {
 public:
  static constexpr int kMissing = -1;

  explicit SharedLibrary(const char* name) : handle_(::dlopen(name, RTLD_NOW | RTLD_LOCAL)) {}

  bool is_loaded() const { return handle_ != nullptr; }

  /// Calls a C function that returns a status. The arguments must have exactly the types of its parameters.
  template <class... Arguments>
  int call(const char* name, Arguments... arguments) const {
    void* function = is_loaded() ? ::dlsym(handle_, name) : nullptr;
    return function != nullptr ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) : kMissing;
  }

 private:
  void* handle_;
};

}  // namespace warpwhy
