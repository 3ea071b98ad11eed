#include "model/caches/last_uses.h"

#include <gtest/gtest.h>

namespace warpwhy::model {
namespace {

TEST(LastUses, ALineThatIsUsedAgainCountsOnce) {
  LastUses uses(1024);
  const size_t oldest = uses.add();
  std::vector<size_t> table(800);
  for (size_t& line : table) line = uses.add();
  for (int pass = 0; pass < 10; ++pass) {
    for (size_t& line : table) line = uses.renew(line);
  }
  EXPECT_TRUE(uses.has_more_since(oldest, 750));
  EXPECT_FALSE(uses.has_more_since(oldest, 850));
  EXPECT_FALSE(uses.has_more_since(table.back(), 100));
}

}  // namespace
}  // namespace warpwhy::model
