#include "rules/allowances.h"

#include <gtest/gtest.h>

#include "record/samples.h"

namespace warpwhy::rules {
namespace {

/// A kernel that begins on line 3, with a bank conflict on each of `lines`.
record::Profile after_allowances(const std::string& source, const std::vector<int>& lines) {
  record::Profile run = record::sample_profile();
  add_sample_launch(run, record::sample_execution({}));
  for (const int line : lines) {
    run.findings.push_back({"bank-conflict", record::Severity::kWarning, {0}, record::sample_line(line)});
  }
  apply_allowances(run, [&source](const std::string& /*file*/) { return source; });
  EXPECT_EQ(run.findings.size() + run.allowed_findings.size(), lines.size());
  return run;
}

std::vector<int> lines_still_reported(const std::string& source, const std::vector<int>& lines) {
  std::vector<int> reported;
  for (const record::Finding& finding : after_allowances(source, lines).findings) {
    reported.push_back(finding.source.line);
  }
  return reported;
}

std::string kernel_with(const std::string& body) { return "\n\n__global__ void copy() {\n" + body + "\n}\n"; }

TEST(Allowances, FollowTheIndentationOfAPythonFile) {
  std::string source = R"py(# warpwhy: allow bank-conflict
@cuda.jit(
    lineinfo=True,
)
def first(a):

    a[0] = 1
def second(a):
    for i in range(9 // 2):  # warpwhy: allow bank-conflict: by design
        a[i] = 1
    a[0] = "warpwhy: allow bank-conflict"
code = """
  // warpwhy: allow bank-conflict
  if (a) {
    b = c;
  } else
    b = d;
  e = f;
"""
# warpwhy: allow bank-conflict)py";
  record::Profile run = record::sample_profile();
  for (const int line : {5, 7, 8, 9, 10, 11, 15, 17, 18})
    run.findings.push_back({"bank-conflict", record::Severity::kWarning, {}, {"/home/ada/prog.py", line}});
  apply_allowances(run, [&source](const std::string& /*file*/) { return source; });
  std::vector<int> reported;
  for (const record::Finding& finding : run.findings) reported.push_back(finding.source.line);
  EXPECT_EQ(reported, (std::vector{8, 11, 18}));
}

TEST(Allowances, CoverTheirOwnLineOrTheNext) {
  for (const char* comment : {"// warpwhy: allow bank-conflict", "/*warpwhy:allow divergence, bank-conflict*/",
                              "// warpwhy: Allow Bank-Conflict: the tile is read once\r",
                              "///\twarpwhy:  allow  bank-conflict - by design"}) {
    EXPECT_EQ(lines_still_reported(kernel_with(std::string("a = b; ") + comment + "\nc = d;"), {4, 5}), std::vector{5});
    EXPECT_EQ(lines_still_reported(kernel_with(std::string("a = b;\n") + comment + "\n\nc = d;\ne = f;"), {4, 7, 8}),
              (std::vector{4, 8}));
  }
}

TEST(Allowances, CoverAWholeStatementOrLoop) {
  const std::string body =
      "// warpwhy: allow bank-conflict\nfor (int i = 0; i < 4; ++i) {\n a = b;\n c = d;\n}\ne = f;";
  EXPECT_EQ(lines_still_reported(kernel_with(body), {6, 7, 9}), std::vector{9});
  EXPECT_EQ(lines_still_reported(kernel_with("a = // warpwhy: allow bank-conflict\n b;\nc = d;"), {5, 6}),
            std::vector{6});
}

TEST(Allowances, CoverABlockButNotAnElse) {
  const std::string comment = "// warpwhy: allow bank-conflict\n";
  EXPECT_EQ(lines_still_reported(kernel_with(comment + "{\n a = b;\n}\nc = d;"), {6, 8}), std::vector{8});
  EXPECT_EQ(lines_still_reported(kernel_with(comment + "if (a)\n a = b;\nelse\n c = d;"), {6, 8}), std::vector{8});
  EXPECT_EQ(lines_still_reported(kernel_with(comment + "for (;;)\n#pragma unroll\nfor (;;) a();\nc = d;"), {7, 8}),
            std::vector{8});
}

TEST(Allowances, CoverAFunctionWhoseHeadingHasAMacro) {
  for (const std::string heading :
       {"INLINE float f()", "__device__ void ALIGNED(8) f(int* a)", "A B void f()", "DEFINE(f)"}) {
    const std::string function =
        "\n\n\n// warpwhy: allow bank-conflict\n" + heading + " {\n a = b;\n}\nint g() { c = d; }";
    EXPECT_EQ(lines_still_reported(function, {6, 8}), std::vector{8}) << heading;
  }
}

TEST(Allowances, OnAKernelCoverWhatItCalls) {
  EXPECT_TRUE(lines_still_reported("__device__ void f() { a = b; }\n// warpwhy: allow bank-conflict\n"
                                   "__global__ void copy() {\nf();\n}",
                                   {1, 4})
                  .empty());
}

TEST(Allowances, AreNotOtherRulesOrStrings) {
  EXPECT_EQ(lines_still_reported(kernel_with("a = b; // warpwhy: allow divergence"), {4}), std::vector{4});
  EXPECT_EQ(lines_still_reported(kernel_with("puts(\"// warpwhy: allow bank-conflict\");"), {4}), std::vector{4});
  EXPECT_EQ(lines_still_reported(kernel_with("a = b;") + "// warpwhy: allow bank-conflict", {4}), std::vector{4});
}

TEST(Allowances, AMistypedRuleIsRemarkedOn) {
  const record::Profile run = after_allowances(kernel_with("a = b; // warpwhy: allow bank-conflicts"), {4});
  EXPECT_EQ(run.findings.size(), 1);
  ASSERT_EQ(run.remarks.size(), 1);
  EXPECT_NE(run.remarks[0].text.find("prog.cu:4 allows 'bank-conflicts'"), std::string::npos);
  EXPECT_TRUE(after_allowances(kernel_with("a; // warpwhy: allow divergence as meant"), {4}).remarks.empty());
}

}  // namespace
}  // namespace warpwhy::rules
