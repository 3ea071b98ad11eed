#include "binary/line_table.h"

#include <climits>
#include <optional>

namespace warpwhy::binary {
namespace {

constexpr std::string_view kLineTable = "the cubin's line table";
constexpr const char* kSourceTable = ".debug_line";

// From section 6.2.5 of the DWARF standard.
enum LineOpcode : uint8_t {
  kExtended = 0,
  kCopy = 1,
  kAdvancePc = 2,
  kAdvanceLine = 3,
  kSetFile = 4,
  kConstAddPc = 8,
  kFixedAdvancePc = 9,
};
enum ExtendedLineOpcode : uint8_t { kEndSequence = 1, kSetAddress = 2 };

/// Each sequence starts at an address that a relocation fills in, and only that says whose code it describes.
struct Relocation {
  uint32_t section = 0;
  uint64_t symbol_value = 0;
  std::optional<uint64_t> addend;  ///< Without one, the table holds it.
};
using Relocations = std::map<uint64_t, Relocation>;

Relocations read_line_relocations(const ElfFile& cubin, const std::vector<ElfSymbol>& symbols,
                                  const std::string& table) {
  Relocations relocations;
  for (const bool has_addend : {false, true}) {
    ByteReader reader(cubin.contents((has_addend ? ".rela" : ".rel") + table), kLineTable);
    while (!reader.at_end()) {
      const auto entry = reader.read<Elf64_Rel>();
      if (ELF64_R_SYM(entry.r_info) >= symbols.size()) fail("{} names a symbol that does not exist", kLineTable);
      const ElfSymbol& symbol = symbols[ELF64_R_SYM(entry.r_info)];
      Relocation& relocation = relocations[entry.r_offset] = {symbol.section, symbol.value};
      if (has_addend) relocation.addend = reader.read<uint64_t>();
    }
  }
  return relocations;
}

/// Runs the line programs of a table, one for each translation unit.
class LineMachine {
 public:
  LineMachine(const ElfFile& cubin, const std::vector<ElfSymbol>& symbols, const std::string& table)
      : reader_(cubin.contents(table), kLineTable),
        relocations_(read_line_relocations(cubin, symbols, table)),
        has_files_(table == kSourceTable) {}

  SourceLines run() {
    while (!reader_.at_end()) {
      const uint64_t length = reader_.read<uint32_t>();
      const uint64_t end = reader_.position() + length;
      if (length > 0) read_header();
      while (reader_.position() < end) step();
    }
    return {std::move(paths_), std::move(lines_), std::move(files_)};
  }

 private:
  void read_header() {
    const auto version = reader_.read<uint16_t>();
    if (version < 2 || version > 5) fail("{} has DWARF version {}, which is not supported", kLineTable, version);
    if (version == 5) reader_.take(2);  // The sizes of an address and of a segment.
    ByteReader header(reader_.take(reader_.read<uint32_t>()), kLineTable);
    address_step_ = header.read<uint8_t>();
    header.take(version >= 4 ? 2 : 1);  // Operations in an instruction, and whether rows are statements.
    line_base_ = header.read<int8_t>();
    line_range_ = header.read<uint8_t>();
    opcode_base_ = header.read<uint8_t>();
    if (line_range_ == 0 || opcode_base_ == 0) fail("{} is damaged", kLineTable);
    operand_counts_ = header.take(opcode_base_ - 1);
    files_before_ = paths_.size();
    if (has_files_ && version < 5) read_paths(header);
  }

  static std::string read_name(ByteReader& header) {
    std::string name;
    while (const char letter = header.read<char>()) name += letter;
    return name;
  }

  void read_paths(ByteReader& header) {
    std::vector<std::string> folders;
    for (std::string name; !(name = read_name(header)).empty();) folders.push_back(name);
    for (std::string name; !(name = read_name(header)).empty();) {
      const uint64_t folder = header.read_uleb();
      header.read_uleb();  // The file's time and size.
      header.read_uleb();
      const bool is_in_folder = folder > 0 && folder <= folders.size() && !name.starts_with('/');
      paths_.push_back(is_in_folder ? folders[folder - 1] + "/" + name : name);
    }
  }

  void step() {
    const auto opcode = reader_.read<uint8_t>();
    if (opcode >= opcode_base_) {
      advance((opcode - opcode_base_) / line_range_);
      line_ += static_cast<uint64_t>(line_base_ + (opcode - opcode_base_) % line_range_);
      add_row();
      return;
    }
    switch (opcode) {
      case kExtended: step_extended(); break;
      case kCopy: add_row(); break;
      case kAdvancePc: advance(reader_.read_uleb()); break;
      case kAdvanceLine: line_ += reader_.read_sleb(); break;
      case kSetFile: file_ = reader_.read_uleb(); break;
      case kConstAddPc: advance((255 - opcode_base_) / line_range_); break;
      case kFixedAdvancePc: address_ += reader_.read<uint16_t>(); break;
      default:
        for (int i = std::to_integer<int>(operand_counts_[opcode - 1]); i > 0; --i) reader_.read_uleb();
    }
  }

  void step_extended() {
    const uint64_t length = reader_.read_uleb();
    const uint64_t operand_position = reader_.position() + 1;
    ByteReader operation(reader_.take(length), kLineTable);
    const auto opcode = operation.read<uint8_t>();
    if (opcode == kEndSequence) {
      if (section_) lines_[*section_].emplace(address_, 0);
      section_.reset();
      address_ = 0;
      line_ = file_ = 1;
    } else if (opcode == kSetAddress) {
      section_.reset();  // The linker leaves no relocation for a function that it dropped.
      if (const auto found = relocations_.find(operand_position); found != relocations_.end()) {
        section_ = found->second.section;
        address_ = found->second.symbol_value + found->second.addend.value_or(operation.read<uint64_t>());
      }
    }
  }

  void advance(uint64_t steps) { address_ += steps * address_step_; }

  void add_row() {
    if (section_) lines_[*section_][address_] = line_ <= INT_MAX ? static_cast<int>(line_) : 0;
    if (section_ && has_files_) files_[*section_][address_] = static_cast<int>((files_before_ + file_) % INT_MAX);
  }

  ByteReader reader_;
  Relocations relocations_;
  bool has_files_;
  std::vector<std::string> paths_;
  std::map<uint32_t, LinesByOffset> lines_, files_;

  uint8_t address_step_ = 1, line_range_ = 1, opcode_base_ = 1;
  int8_t line_base_ = 0;
  Bytes operand_counts_;

  std::optional<uint32_t> section_;
  uint64_t address_ = 0, line_ = 1, file_ = 1, files_before_ = 0;
};

}  // namespace

std::map<uint32_t, LinesByOffset> read_ptx_lines(const ElfFile& cubin, const std::vector<ElfSymbol>& symbols) {
  return LineMachine(cubin, symbols, ".nv_debug_line_sass").run().lines;
}

SourceLines read_source_lines(const ElfFile& cubin, const std::vector<ElfSymbol>& symbols) {
  return LineMachine(cubin, symbols, kSourceTable).run();
}

}  // namespace warpwhy::binary
