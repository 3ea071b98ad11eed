#include <gtest/gtest.h>

#include "support/error.h"
#include "support/files.h"
#include "support/temp_folder.h"
#include "workflow/compile/overrides.h"
#include "workflow/sweep/axes.h"

namespace warpwhy::workflow {
namespace {

using Texts = std::vector<std::string>;

TEST(SweepAxes, SplitOnlyAtCommasBetweenValues) {
  EXPECT_EQ(split_values(R"(1, f(2,3),"a,b",pair<int\,int>)"), (Texts{"1", "f(2,3)", R"("a,b")", "pair<int,int>"}));
}

TEST(SweepAxes, FillInEachCombination) {
  const Texts arguments = {"--size={N}", "{other}"};
  const compare::Grid grid = make_grid(
      {.blocks = {"32", "16x4"}, .macros = {"T=float,double"}, .placeholders = {"N=1,{N}"}, .arguments = {"-v 'a b'"}},
      arguments);
  ASSERT_EQ(grid.size(), 8);
  const RunRequest last = request_at(grid, 7, {.arguments = arguments});
  EXPECT_EQ(last.arguments, (Texts{"--size={N}", "{other}", "-v", "a b"}));
  EXPECT_EQ(last.compile.overrides, Texts{"T=double"});
  EXPECT_EQ(last.simulation.block, (Dim3{16, 4}));
  EXPECT_EQ(request_at(grid, 0, {.arguments = arguments}).arguments.front(), "--size=1");
  EXPECT_EQ(grid.label(1), "N=1 T=float block=16x4");
}

class Overrides : public testing::Test {
 public:
  std::string write(const std::string& name, std::string_view text) {
    write_file(sources.path() / name, text);
    return sources.path() / name;
  }
  OverriddenJob apply(const std::string& file) {
    return apply_overrides({.files = {file}, .options = {.overrides = {"N=7"}}}, workspace.path());
  }
  /// Without the first line, which names the original.
  std::string edited(std::string_view text) {
    const std::string copy = read_file(apply(write("main.cu", text)).job.files.front());
    return copy.substr(copy.find('\n') + 1);
  }

  TempFolder sources, workspace;
};

TEST_F(Overrides, ReplaceTheDefinitionAndKeepLinesAndComments) {
  EXPECT_EQ(edited("\xEF\xBB\xBF # define N 256 /* a\r\nb */\r\nint x;"), " # define N 7  /* a\nb */\nint x;");
  EXPECT_EQ(edited("#define N \\\n  (1 + \\\n 2)\nint x;"), "#define N 7 \\\n\\\n\nint x;");
  EXPECT_EQ(edited("auto s = \"/*\";\n#define N\n"), "auto s = \"/*\";\n#define N 7 \n");
}

TEST_F(Overrides, LeaveLookalikesAlone) {
  const std::string file = write("main.cu", "#define NN 1\n/*\n#define N 2\n*/\n// #define N 3\n#define N(x) x\n");
  const CompileJob job = apply(file).job;
  EXPECT_EQ(job.files, Texts{file});
  EXPECT_EQ(job.options.definitions, Texts{"N=7"});
}

TEST_F(Overrides, ReachTheCommandLineOnlyIfTheSourceExpectsIt) {
  EXPECT_EQ(apply(write("plain.cu", "#define N 1\n")).job.options.definitions, Texts{});
  EXPECT_EQ(apply(write("guarded.cu", "#ifndef N\n#define N 1\n#endif\n")).job.options.definitions, Texts{"N=7"});
}

TEST_F(Overrides, FollowHeadersThatIncludeOneAnother) {
  const std::string sizes = write("sizes.h", "#pragma once\n#include \"all.h\"\n#define N 1\n");
  const std::string all = write("all.h", "#pragma once\n#include \"sizes.h\"\n");
  const std::string other = write("other.h", "");
  const std::string file = write("main.cu", "#include \"all.h\"\n#include \"other.h\"\n");
  const OverriddenJob result = apply(file);
  EXPECT_EQ(result.originals, (Texts{all, file, sizes}));
  EXPECT_NE(read_file(result.job.files.front()).find(other), std::string::npos);
  EXPECT_EQ(read_file(sizes), "#pragma once\n#include \"all.h\"\n#define N 1\n");
}

}  // namespace
}  // namespace warpwhy::workflow
