#include "support/text.h"

#include <gtest/gtest.h>

#include "support/error.h"

namespace warpwhy {
namespace {

TEST(Text, SplitsLinesWithAnyEnding) {
  EXPECT_EQ(split_lines("a\r\n\nb\n"), (std::vector<std::string_view>{"a", "", "b"}));
  EXPECT_TRUE(split_lines("").empty());
}

TEST(Text, SplitsWordsAsAShellDoesButExpandsNothing) {
  EXPECT_EQ(split_words(R"( a  'b "c' d\ e "f\"\n" '' $HOME* )"),
            (std::vector<std::string>{"a", "b \"c", "d e", "f\"\\n", "", "$HOME*"}));
  EXPECT_THROW(split_words("a 'b"), Error);
}

TEST(Text, JoinsAndTrims) {
  EXPECT_EQ(join({"", "a", "b"}, ", "), ", a, b");
  EXPECT_EQ(trim(" \ta b\r\n"), "a b");
  EXPECT_EQ(trim("  "), "");
}

TEST(Text, ParsesOnlyWholeNumbersThatFit) {
  EXPECT_EQ(parse_number<int>("-12"), -12);
  EXPECT_EQ(parse_number<double>("0.5"), 0.5);
  for (const char* text : {"", "12x", " 1", "99999999999"}) EXPECT_FALSE(parse_number<int>(text)) << text;
}

}  // namespace
}  // namespace warpwhy
