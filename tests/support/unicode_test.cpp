#include "support/unicode.h"

#include <gtest/gtest.h>

namespace warpwhy {
namespace {

TEST(Unicode, EveryLengthOfCharacterComesBack) {
  for (const char32_t character : {U'a', U'\x7F', U'\x80', U'\x7FF', U'\x800', U'\xFFFF', U'\x10000', U'\x10FFFF'}) {
    std::string text;
    append_character(text, character);
    std::string_view rest = text;
    EXPECT_EQ(take_character(rest), character);
    EXPECT_TRUE(rest.empty());
  }
}

TEST(Unicode, ABadSequenceCostsOneByte) {
  for (std::string_view text : {"\x80", "\xC0\x9B", "\xE2\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xC3z"}) {
    const size_t size = text.size();
    EXPECT_EQ(take_character(text), kReplacementCharacter);
    EXPECT_EQ(text.size(), size - 1);
  }
}

TEST(Unicode, Utf16IsConvertedInBothOrders) {
  EXPECT_EQ(decode_text_file(std::string_view("\xFF\xFE\xE9\0\x3D\xD8\0\xDE", 8)), "é\U0001F600");
  EXPECT_EQ(decode_text_file(std::string_view("\xFE\xFF\0\xE9\xD8\x3D", 6)), "é\uFFFD");
}

}  // namespace
}  // namespace warpwhy
