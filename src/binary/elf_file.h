// A view of a 64-bit little-endian ELF file: a host program or a cubin.
#pragma once

#include <elf.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "binary/bytes.h"

namespace warpwhy::binary {

struct ElfSection {
  std::string_view name;
  Elf64_Shdr header{};
};

struct ElfSymbol {
  std::string_view name;
  uint32_t section = 0;
  uint8_t type = STT_NOTYPE;
  uint64_t value = 0, bytes = 0;
};

bool has_elf_magic(Bytes file);

/// The bytes must outlive it. Everything throws Error for a file that is damaged.
class ElfFile {
 public:
  explicit ElfFile(Bytes file);

  const Elf64_Ehdr& header() const { return header_; }
  const std::vector<ElfSection>& sections() const { return sections_; }
  const ElfSection& section(uint64_t index) const;
  /// Returns null if there is no such section.
  const ElfSection* find_section(std::string_view name) const;
  Bytes contents(const ElfSection& section) const;
  /// Returns no bytes if there is no such section.
  Bytes contents(std::string_view section_name) const;

  /// The string at `offset` in the string table that is section `table`.
  std::string_view string(uint64_t table, uint64_t offset) const;
  /// Returns the symbols of ".symtab" or ".dynsym", in the order of their indices.
  std::vector<ElfSymbol> symbols(std::string_view table_name) const;
  /// The values of the entries with this tag in the dynamic section.
  std::vector<uint64_t> dynamic_values(Elf64_Sxword tag) const;
  /// Likewise, for a tag whose values are strings.
  std::vector<std::string_view> dynamic_strings(Elf64_Sxword tag) const;
  bool has_segment(uint32_t type) const;

 private:
  Bytes file_;
  Elf64_Ehdr header_{};
  std::vector<ElfSection> sections_;
};

}  // namespace warpwhy::binary
