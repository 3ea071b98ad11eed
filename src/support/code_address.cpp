#include "support/code_address.h"

#include <link.h>

#include <span>

namespace warpwhy {

// dladdr would also search the object's symbols, which takes milliseconds in a large library.
std::optional<CodeAddress> locate_code(uint64_t address) {
  struct Search {
    uint64_t address;
    std::optional<CodeAddress> found;
  } search{address};
  const auto visit = [](dl_phdr_info* object, size_t /*size*/, void* data) {
    Search& wanted = *static_cast<Search*>(data);
    const uint64_t offset = wanted.address - object->dlpi_addr;
    for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD || offset - segment.p_vaddr >= segment.p_memsz) continue;
      wanted.found = {object->dlpi_name[0] != '\0' ? object->dlpi_name : "/proc/self/exe", offset};
      return 1;
    }
    return 0;
  };
  ::dl_iterate_phdr(visit, &search);
  if (std::error_code ignored; search.found)
    search.found->object = std::filesystem::canonical(search.found->object, ignored);
  return search.found;
}

}  // namespace warpwhy
