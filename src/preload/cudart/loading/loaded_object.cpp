#include "preload/cudart/loading/loaded_object.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "binary/mapped_file.h"
#include "device/handles.h"
#include "support/files.h"

#if defined(__SANITIZE_ADDRESS__)
extern "C" void __asan_init();
#elif defined(__SANITIZE_THREAD__)
extern "C" void __tsan_init();
#endif

namespace warpwhy::cudart {
namespace {

const link_map* object_at(const void* code) {
  Dl_info ignored;
  void* object = nullptr;
  dladdr1(code, &ignored, &object, RTLD_DL_LINKMAP);
  return static_cast<const link_map*>(object);
}

void prepare(const char* path, uint64_t base) noexcept {
  try {
    const binary::MappedFile mapped(path);
    const binary::ElfFile file(mapped.bytes());
    const LoadedObject object{path, file, base};
    redirect_static_runtime(object);
    watch_nvrtc(object);
  } catch (const std::exception&) {
    // Most objects have nothing to do with CUDA. One whose runtime stays its own stops the run when it is called.
  }
}

/// A program's constructors run after those of its libraries, and one that was built with -pg keeps the hook below.
[[gnu::constructor]] void prepare_program() { prepare("/proc/self/exe", _r_debug.r_map->l_addr); }

}  // namespace

void LoadedObject::overwrite(uint64_t address, std::span<const std::byte> bytes) const {
  const uint64_t start = base + address, page = start - start % getpagesize(), size = start + bytes.size() - page;
  if (mprotect(device::pointer_to(page), size, PROT_READ | PROT_EXEC | PROT_WRITE) != 0)
    fail("{}", system_message(errno));
  std::memcpy(device::pointer_to(start), bytes.data(), bytes.size());
  mprotect(device::pointer_to(page), size, PROT_READ | PROT_EXEC);
}

/// Each library calls this, if it exists, before its own constructors: it is gprof's hook. Some are initialised before
/// ours, so nothing here may rely on a static object that has a constructor. A sanitizer's library calls it too,
/// before it has started.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::no_sanitize("address", "thread")]] void __gmon_start__() {
#if defined(__SANITIZE_ADDRESS__)
  __asan_init();
#elif defined(__SANITIZE_THREAD__)
  __tsan_init();
#endif
  const link_map* object = object_at(__builtin_return_address(0));
  const link_map* own = object_at(reinterpret_cast<const void*>(&object_at));
  if (object != nullptr && object != own && object->l_name[0] != '\0') prepare(object->l_name, object->l_addr);
}

}  // namespace warpwhy::cudart
