#include "source/saved_text.h"

#include <gtest/gtest.h>

#include "record/samples.h"
#include "record/source_files.h"
#include "support/files.h"
#include "support/temp_folder.h"

namespace warpwhy::source {
namespace {

/// A run whose one kernel begins on `line` of a file with these bytes.
class SavedText : public testing::Test {
 public:
  void read(std::string_view bytes, int line) {
    write_file(file, bytes);
    profile.kernels = {{.source = {file, line}}};
    read_source_text(profile);
  }

  TempFolder folder;
  std::string file = folder.path() / "prog.cu";
  record::Profile profile = record::sample_profile();
};

TEST_F(SavedText, HasOnlyTheLinesThatTheProfileNames) {
  profile.host_sites[0].lines = {{file, 3}, {file, 99}, {"/gone.cu", 1}, {"/dev/zero", 1}};
  read("\xEF\xBB\xBFone\r\ntwo\rthree", 1);
  EXPECT_EQ(profile.source_text.size(), 2U);
  EXPECT_EQ(text_of(profile, {file, 1, 7}), "one");
  EXPECT_EQ(text_of(profile, {file, 2}), "");
  EXPECT_EQ(text_of(profile, {file, 3}), "three");
}

TEST_F(SavedText, HasAKernelsBodyAndTheBoundsOfItsLoops) {
  read(
      "#define N 9\r\n#define OTHER 1\r\nvoid kernel(Pair p = {}) {\r\n  printf(\"}\\\"}\");  // }\r\n"
      "  for (; i < N && j <= M;) /* } */ f('}', 1'000);\r\n}\r\nint secret;\r\nconstexpr int K = 1, M = 1'000u;",
      3);
  std::vector<int> lines;
  for (const record::SourceText& text : profile.source_text) lines.push_back(text.line);
  EXPECT_EQ(lines, (std::vector{1, 3, 4, 5, 6, 8}));
  EXPECT_EQ(constant_value(profile, file, "N"), 9);
  EXPECT_EQ(constant_value(profile, file, "M"), 1000);
  EXPECT_EQ(constant_value(profile, file, "i"), std::nullopt);
}

TEST_F(SavedText, HasTheWholeOfALongKernel) {
  std::string kernel = "__global__ void kernel() {\n";
  for (int loop = 0; loop < 500; ++loop) kernel += "  for (int i = 0; i < 4; ++i) {\n    x[i] = 0;\n  }\n";
  read(kernel + "}\nint main() {}\n", 1);
  EXPECT_EQ(kernel_text(profile, profile.kernels[0]), kernel + "}");
}

}  // namespace
}  // namespace warpwhy::source
