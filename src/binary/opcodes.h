// The names of the machine opcodes of compute capability 7.0 and later, as nvdisasm prints them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>

namespace warpwhy::binary {

/// The number is an instruction's lowest nine bits. A suffix tells apart opcodes that share a mnemonic, and ".64" marks
/// the forms for 64-bit types. From capability 10.0 on, the number of HFMA2.MMA stands for IADD.
// clang-format off
inline constexpr auto kOpcodeNames = std::to_array<std::pair<uint16_t, std::string_view>>({
    {0x002, "MOV"},        {0x005, "CS2R"},       {0x006, "VOTE"},       {0x007, "SEL"},        {0x008, "FSEL"},
    {0x009, "FMNMX"},      {0x00a, "FSET"},       {0x00b, "FSETP"},      {0x00c, "ISETP"},      {0x010, "IADD3"},
    {0x011, "LEA"},        {0x012, "LOP3"},       {0x013, "IABS"},       {0x016, "PRMT"},       {0x017, "IMNMX"},
    {0x019, "SHF"},        {0x01c, "PLOP3"},      {0x020, "FMUL"},       {0x021, "FADD"},       {0x023, "FFMA"},
    {0x024, "IMAD"},       {0x025, "IMAD.WIDE"},  {0x026, "IDP"},        {0x027, "IMAD.HI"},    {0x028, "DMUL"},
    {0x029, "DADD"},       {0x02a, "DSETP"},      {0x02b, "DFMA"},       {0x030, "HADD2"},      {0x031, "HFMA2"},
    {0x032, "HMUL2"},      {0x033, "HSET2"},      {0x034, "HSETP2"},     {0x035, "HFMA2.MMA"},  {0x036, "VIADD"},
    {0x037, "IMMA"},       {0x03a, "MOVM"},       {0x03b, "LDSM"},       {0x03c, "HMMA"},       {0x03d, "BMMA"},
    {0x03e, "F2FP"},       {0x03f, "DMMA"},       {0x040, "HMNMX2"},     {0x044, "STSM"},       {0x045, "I2FP"},
    {0x046, "VIADDMNMX"},  {0x048, "VIMNMX"},     {0x082, "UMOV"},       {0x086, "VOTEU"},      {0x087, "USEL"},
    {0x08c, "UISETP"},     {0x090, "UIADD3"},     {0x091, "ULEA"},       {0x092, "ULOP3"},      {0x099, "USHF"},
    {0x0a4, "UIMAD"},      {0x0a5, "UIMAD.WIDE"}, {0x0b9, "ULDC"},       {0x0bd, "UFLO"},       {0x0ca, "R2UR"},
    {0x100, "FLO"},        {0x101, "BREV"},       {0x102, "FCHK"},       {0x104, "F2F"},        {0x105, "F2I"},
    {0x106, "I2F"},        {0x107, "FRND"},       {0x108, "MUFU"},       {0x109, "POPC"},       {0x110, "F2F.64"},
    {0x111, "F2I.64"},     {0x112, "I2F.64"},     {0x113, "FRND.64"},    {0x118, "NOP"},        {0x119, "S2R"},
    {0x11a, "DEPBAR"},     {0x11d, "BAR"},        {0x141, "BSYNC"},      {0x142, "BREAK"},      {0x143, "CALL.ABS"},
    {0x144, "CALL.REL"},   {0x145, "BSSY"},       {0x146, "YIELD"},      {0x147, "BRA"},        {0x148, "WARPSYNC"},
    {0x149, "BRX"},        {0x14d, "EXIT"},       {0x150, "RET"},        {0x155, "BMOV"},       {0x15d, "NANOSLEEP"},
    {0x160, "TEX"},        {0x166, "TLD"},        {0x170, "TXQ"},        {0x180, "LD"},         {0x181, "LDG"},
    {0x182, "LDC"},        {0x183, "LDL"},        {0x184, "LDS"},        {0x185, "ST"},         {0x186, "STG"},
    {0x187, "STL"},        {0x188, "STS"},        {0x189, "SHFL"},       {0x18a, "ATOM"},       {0x18c, "ATOMS"},
    {0x18d, "ATOMS.CAST"}, {0x18e, "RED"},        {0x18f, "CCTL"},       {0x192, "MEMBAR"},     {0x194, "SUATOM"},
    {0x199, "SULD"},       {0x19d, "SUST"},       {0x1a0, "SURED"},      {0x1a1, "MATCH"},      {0x1a3, "ATOMG.F32"},
    {0x1a6, "REDG.F32"},   {0x1a8, "ATOMG"},      {0x1a9, "ATOMG.CAS"},  {0x1ac, "LDCU"},       {0x1ae, "LDGSTS"},
    {0x1af, "LDGDEPBAR"},  {0x1c3, "S2UR"},       {0x1c4, "REDUX"},      {0x1c5, "WARPGROUP"},  {0x1f0, "HGMMA"},
    {0x1f1, "IGMMA"},      {0x1f2, "BGMMA"},      {0x1f3, "QGMMA"},
    {0x1a7, "SYNCS"},      {0x1b4, "UTMALDG"},    {0x1b5, "UTMASTG"},    {0x1b6, "UTMAREDG"},   {0x1b7, "UTMACMDFLUSH"},
    {0x1ba, "UBLKCP"},     {0x1bb, "UBLKRED"},    {0x1bd, "STAS"},       {0x1be, "REDAS"},
    {0x0bb, "ULDC.INDEXED"}, {0x1a2, "ATOM.F32"},
});
// clang-format on

struct Opcode {
  explicit constexpr Opcode(uint16_t bits = 0) : number(bits) {}
  /// A name that is not in the table runs off its end, and so does not compile.
  consteval Opcode(const char* name) {  // NOLINT(*-explicit-*)
    size_t row = 0;
    while (kOpcodeNames.at(row).second != name) ++row;
    number = kOpcodeNames.at(row).first;
  }

  bool operator==(const Opcode&) const = default;
  bool is_among(std::initializer_list<Opcode> list) const { return std::count(list.begin(), list.end(), *this) > 0; }
  /// Opcodes of one family have neighbouring numbers, so a range also covers those that the table does not name.
  bool is_between(Opcode first, Opcode last) const { return number >= first.number && number <= last.number; }
  /// Those of a thread's own arithmetic units come first, and those of the uniform datapath follow them.
  bool is_arithmetic() const { return number < kFirstUniform; }
  bool is_wgmma() const { return is_between("HGMMA", "QGMMA"); }
  bool is_branch() const { return is_among({"BRA", "BRX"}); }
  bool is_call() const { return is_among({"CALL.ABS", "CALL.REL"}); }

  static constexpr uint16_t kFirstUniform = 0x080;
  uint16_t number = 0;
};

}  // namespace warpwhy::binary
