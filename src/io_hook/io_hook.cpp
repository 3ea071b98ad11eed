// Preloaded beside the stand-in libcudart, which protects pages to see when the host touches them. A system call does
// not fault on such a page, but fails. So the C library's calls that pass buffers on tell the runtime first.
//
// No header declares them here, as the fortified ones would define them too.
#include <dlfcn.h>
#include <sys/types.h>

#include <cstddef>

struct IoVector {
  const void* buffer;
  size_t bytes;
};

extern "C" {
/// Set by the runtime.
void (*warpwhy_before_io)(const void* buffer, bool is_write) = nullptr;
}

namespace {

/// Calls the C library's `Wrapper`, of which `buffer` is an argument.
template <auto Wrapper, class... Arguments>
auto pass_on(const char* name, const void* buffer, bool is_write, Arguments... arguments) {
  static const auto kOriginal = reinterpret_cast<decltype(Wrapper)>(dlsym(RTLD_NEXT, name));
  if (warpwhy_before_io != nullptr) warpwhy_before_io(buffer, is_write);
  return kOriginal(arguments...);
}

}  // namespace

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,readability-identifier-naming,readability-inconsistent-*)
extern "C" {

ssize_t read(int file, void* to, size_t bytes) { return pass_on<read>("read", to, true, file, to, bytes); }
ssize_t __read_chk(int file, void* to, size_t bytes, size_t room) {
  return pass_on<__read_chk>("__read_chk", to, true, file, to, bytes, room);
}
ssize_t pread(int file, void* to, size_t bytes, off_t at) {
  return pass_on<pread>("pread", to, true, file, to, bytes, at);
}
ssize_t pread64(int file, void* to, size_t bytes, off_t at) { return pread(file, to, bytes, at); }
ssize_t recv(int socket, void* to, size_t bytes, int flags) {
  return pass_on<recv>("recv", to, true, socket, to, bytes, flags);
}
size_t fread(void* to, size_t size, size_t count, void* stream) {
  return pass_on<fread>("fread", to, true, to, size, count, stream);
}
size_t __fread_chk(void* to, size_t room, size_t size, size_t count, void* stream) {
  return pass_on<__fread_chk>("__fread_chk", to, true, to, room, size, count, stream);
}

ssize_t write(int file, const void* from, size_t bytes) {
  return pass_on<write>("write", from, false, file, from, bytes);
}
ssize_t pwrite(int file, const void* from, size_t bytes, off_t at) {
  return pass_on<pwrite>("pwrite", from, false, file, from, bytes, at);
}
ssize_t pwrite64(int file, const void* from, size_t bytes, off_t at) { return pwrite(file, from, bytes, at); }
ssize_t send(int socket, const void* from, size_t bytes, int flags) {
  return pass_on<send>("send", from, false, socket, from, bytes, flags);
}
size_t fwrite(const void* from, size_t size, size_t count, void* stream) {
  return pass_on<fwrite>("fwrite", from, false, from, size, count, stream);
}
/// C++ streams write their own buffer and the caller's with this.
ssize_t writev(int file, const IoVector* parts, int count) {
  for (int at = 0; at < count && warpwhy_before_io != nullptr; ++at) warpwhy_before_io(parts[at].buffer, false);
  return pass_on<writev>("writev", nullptr, false, file, parts, count);
}
}
// NOLINTEND(*-reserved-identifier,cert-dcl*,readability-identifier-naming,readability-inconsistent-*)
