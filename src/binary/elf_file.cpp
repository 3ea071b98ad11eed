#include "binary/elf_file.h"

namespace warpwhy::binary {

bool has_elf_magic(Bytes file) { return as_text(file).starts_with(ELFMAG); }

ElfFile::ElfFile(Bytes file) : file_(file) {
  if (!has_elf_magic(file)) fail("not an ELF file");
  header_ = read_at<Elf64_Ehdr>(file, 0, "the ELF header");
  if (header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_ident[EI_DATA] != ELFDATA2LSB) {
    fail("not a 64-bit little-endian ELF file");
  }
  if (header_.e_shoff == 0) return;

  // Counts that do not fit the header are kept in the first section's.
  constexpr std::string_view kTable = "the ELF section table";
  const auto first = read_at<Elf64_Shdr>(file, header_.e_shoff, kTable);
  const uint64_t count = header_.e_shnum != 0 ? header_.e_shnum : first.sh_size;
  const uint64_t names = header_.e_shstrndx != SHN_XINDEX ? header_.e_shstrndx : first.sh_link;

  ByteReader table(file.subspan(header_.e_shoff), kTable);
  for (uint64_t i = 0; i < count; ++i) sections_.push_back({{}, table.read<Elf64_Shdr>()});
  for (ElfSection& entry : sections_) entry.name = string(names, entry.header.sh_name);
}

const ElfSection& ElfFile::section(uint64_t index) const {
  if (index >= sections_.size()) fail("the ELF file refers to section {}, and has {}", index, sections_.size());
  return sections_[index];
}

const ElfSection* ElfFile::find_section(std::string_view name) const {
  for (const ElfSection& entry : sections_) {
    if (entry.name == name) return &entry;
  }
  return nullptr;
}

Bytes ElfFile::contents(const ElfSection& section) const {
  if (section.header.sh_type == SHT_NOBITS) return {};
  return slice(file_, section.header.sh_offset, section.header.sh_size, "an ELF section");
}

Bytes ElfFile::contents(std::string_view section_name) const {
  const ElfSection* found = find_section(section_name);
  return found != nullptr ? contents(*found) : Bytes{};
}

std::string_view ElfFile::string(uint64_t table, uint64_t offset) const {
  const std::string_view text = as_text(contents(section(table)));
  const size_t end = text.find('\0', offset);
  if (end == std::string_view::npos) fail("an ELF string table is cut short or damaged");
  return text.substr(offset, end - offset);
}

std::vector<ElfSymbol> ElfFile::symbols(std::string_view table_name) const {
  const ElfSection* table = find_section(table_name);
  if (table == nullptr) return {};
  std::vector<ElfSymbol> result;
  for (ByteReader reader(contents(*table), "an ELF symbol table"); !reader.at_end();) {
    const auto symbol = reader.read<Elf64_Sym>();
    uint32_t index = symbol.st_shndx;
    if (index == SHN_XINDEX) {
      index = read_at<uint32_t>(contents(".symtab_shndx"), result.size() * sizeof index, "an ELF symbol table");
    }
    result.push_back({string(table->header.sh_link, symbol.st_name), index,
                      static_cast<uint8_t>(ELF64_ST_TYPE(symbol.st_info)), symbol.st_value, symbol.st_size});
  }
  return result;
}

std::vector<uint64_t> ElfFile::dynamic_values(Elf64_Sxword tag) const {
  std::vector<uint64_t> values;
  for (ByteReader reader(contents(".dynamic"), "the ELF dynamic section"); !reader.at_end();) {
    const auto entry = reader.read<Elf64_Dyn>();
    if (entry.d_tag == DT_NULL) break;
    if (entry.d_tag == tag) values.push_back(entry.d_un.d_val);
  }
  return values;
}

std::vector<std::string_view> ElfFile::dynamic_strings(Elf64_Sxword tag) const {
  std::vector<std::string_view> strings;
  for (const uint64_t offset : dynamic_values(tag))
    strings.push_back(string(find_section(".dynamic")->header.sh_link, offset));
  return strings;
}

bool ElfFile::has_segment(uint32_t type) const {
  constexpr std::string_view kTable = "the ELF segment table";
  ByteReader table(slice(file_, header_.e_phoff, header_.e_phnum * sizeof(Elf64_Phdr), kTable), kTable);
  while (!table.at_end()) {
    if (table.read<Elf64_Phdr>().p_type == type) return true;
  }
  return false;
}

}  // namespace warpwhy::binary
