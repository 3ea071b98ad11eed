// Following the driver's handles to the code that they stand for.
#include "preload/cupti/kernels.h"

#include "preload/cupti/session.h"

namespace warpwhy::cupti {

Kernels& Kernels::instance() {
  static auto* const kernels = new Kernels;
  return *kernels;
}

void Kernels::add_code(void* code, bool is_library, binary::CodeImage image) {
  const std::lock_guard lock(mutex_);
  codes_[code] = std::make_shared<Code>(Code{code, is_library, std::move(image)});
}

void Kernels::add_module_of_library(CUmodule module, CUlibrary library) {
  const std::lock_guard lock(mutex_);
  if (const auto found = codes_.find(library); found != codes_.end()) codes_[module] = found->second;
}

// The driver gives the same handles out again.
void Kernels::remove_code(void* code) {
  const std::lock_guard lock(mutex_);
  std::erase_if(kernels_,
                [code](const auto& entry) { return entry.second->code && entry.second->code->handle == code; });
  std::erase_if(codes_, [code](const auto& entry) { return entry.second->handle == code; });
}

void Kernels::add_kernel(void* handle, bool is_library_kernel, void* code, const char* name) {
  const std::lock_guard lock(mutex_);
  const auto owner = codes_.find(code);
  Kernel kernel{owner != codes_.end() ? owner->second : nullptr, name,
                is_library_kernel ? static_cast<CUkernel>(handle) : nullptr};
  std::shared_ptr<Kernel>& known = kernels_[handle];
  if (!known || known->code != kernel.code || known->mangled_name != name)
    known = std::make_shared<Kernel>(std::move(kernel));
}

void Kernels::add_function_of_kernel(CUfunction function, CUkernel kernel) {
  const std::lock_guard lock(mutex_);
  if (const auto found = kernels_.find(kernel); found != kernels_.end()) {
    kernels_.insert_or_assign(function, std::shared_ptr(found->second));
  }
}

// A node may name a kernel of a library by a function that the program never asked for.
std::shared_ptr<Kernels::Kernel> Kernels::kernel_of_node(CUfunction function) {
  if (const auto known = kernels_.find(function); known != kernels_.end()) return known->second;
  const Session& session = Session::instance();
  const char* name = "?";
  session.try_driver("cuFuncGetName", &name, function);
  for (const auto& [handle, kernel] : kernels_) {
    CUfunction its = nullptr;
    if (kernel->library_kernel == nullptr || kernel->mangled_name != name) continue;
    session.try_driver("cuKernelGetFunction", &its, kernel->library_kernel);
    if (its == function) return kernels_.emplace(function, kernel).first->second;
  }
  return known_kernel(function, name);
}

void Kernels::note_write(replay::AddressRange range, bool is_upload) {
  constexpr size_t kMostWrites = 64;  // Earlier ones have probably left the cache.
  const std::lock_guard lock(mutex_);
  if (is_upload) ++uploads_;
  if (writes_.size() == kMostWrites) writes_.erase(writes_.begin());
  writes_.push_back(range);
}

}  // namespace warpwhy::cupti
