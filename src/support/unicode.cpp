#include "support/unicode.h"

#include <array>
#include <cstdint>

namespace warpwhy {
namespace {

bool is_surrogate(char32_t unit) { return unit >= 0xD800 && unit < 0xE000; }

std::string utf16_to_utf8(std::string_view bytes, bool big_endian) {
  const auto unit_at = [&](size_t at) -> char32_t {
    const char32_t first = static_cast<uint8_t>(bytes[at]), second = static_cast<uint8_t>(bytes[at + 1]);
    return big_endian ? first << 8 | second : second << 8 | first;
  };
  std::string text;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t character = unit_at(at);
    if ((character & 0xFC00) == 0xD800 && at + 3 < bytes.size() && (unit_at(at + 2) & 0xFC00) == 0xDC00) {
      at += 2;
      character = 0x10000 + ((character & 0x3FF) << 10 | (unit_at(at) & 0x3FF));
    }
    append_character(text, is_surrogate(character) ? kReplacementCharacter : character);
  }
  return text;
}

}  // namespace

char32_t take_character(std::string_view& text) {
  constexpr std::array<char32_t, 4> kSmallest = {0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<uint8_t>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;

  const size_t following = size_t{1} + (lead >= 0xE0 ? 1 : 0) + (lead >= 0xF0 ? 1 : 0);
  if (lead < 0xC0 || lead > 0xF4 || text.size() < following) return kReplacementCharacter;
  char32_t character = lead & (0x3F >> following);
  for (const char byte : text.substr(0, following)) {
    if ((byte & 0xC0) != 0x80) return kReplacementCharacter;
    character = character << 6 | (byte & 0x3F);
  }
  if (character < kSmallest.at(following) || character > 0x10FFFF || is_surrogate(character)) {
    return kReplacementCharacter;
  }
  text.remove_prefix(following);
  return character;
}

void append_character(std::string& text, char32_t character) {
  constexpr std::array<char32_t, 4> kLeadBits = {0, 0xC0, 0xE0, 0xF0};
  const int following = (character >= 0x80 ? 1 : 0) + (character >= 0x800 ? 1 : 0) + (character >= 0x10000 ? 1 : 0);
  text += static_cast<char>(kLeadBits.at(following) | character >> (6 * following));
  for (int index = following - 1; index >= 0; --index) {
    text += static_cast<char>(0x80 | (character >> (6 * index) & 0x3F));
  }
}

std::string decode_text_file(std::string_view bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF")) return std::string(bytes.substr(3));
  if (bytes.starts_with("\xFF\xFE")) return utf16_to_utf8(bytes.substr(2), false);
  if (bytes.starts_with("\xFE\xFF")) return utf16_to_utf8(bytes.substr(2), true);
  return std::string(bytes);
}

}  // namespace warpwhy
