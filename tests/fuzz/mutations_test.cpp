// The fuzzers' targets on a fixed series of inputs. A reader may accept or refuse each, and do nothing else.
#include <gtest/gtest.h>

#include "fuzz/mutation.h"
#include "fuzz/targets.h"

namespace warpwhy::fuzz {

void PrintTo(const Target& target, std::ostream* stream) { *stream << target.name; }

namespace {

using Reader = testing::TestWithParam<Target>;

TEST_P(Reader, AcceptsOrRefusesMutationsOfValidInputs) {
  constexpr size_t kBytesForASeed = 1 << 20, kMostMutations = 150;
  const Target& target = GetParam();
  size_t accepted = 0, refused = 0;
  for (const std::string& seed : target.seeds()) {
    ASSERT_NO_THROW(target.read(seed));
    for (uint32_t number = 0; number < std::min(kBytesForASeed / seed.size(), kMostMutations); ++number) {
      SCOPED_TRACE(number);
      std::string input = mutate(seed, target.is_text, number);
      if (number % 2 == 1) input = mutate(input, target.is_text, ~number);
      ++(accepts(target, input) ? accepted : refused);
    }
  }
  // Otherwise the mutations would try only one side of the reader.
  EXPECT_GT(accepted, 0);
  EXPECT_GT(refused, 0);
}

TEST_P(Reader, HandlesTheInputsThatOnceBrokeIt) {
  const std::filesystem::path folder = std::filesystem::path("tests/fuzz/inputs") / GetParam().name;
  for (const std::string& input : files_of(folder, "refused")) EXPECT_FALSE(accepts(GetParam(), input)) << input;
  for (const std::string& input : files_of(folder, "accepted")) EXPECT_NO_THROW(GetParam().read(input)) << input;
}

INSTANTIATE_TEST_SUITE_P(Each, Reader, testing::ValuesIn(all_targets()));

}  // namespace
}  // namespace warpwhy::fuzz
