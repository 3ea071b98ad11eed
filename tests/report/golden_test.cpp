// Each saved run in golden/ must give the report beside it. After a change that is meant, refresh the reports with
//   WARPWHY_REFRESH_GOLDEN=1 build/tests/report_test
// and read the diff. The saved runs themselves stay as they are: every later version must open them.
#include <gtest/gtest.h>

#include "profile/saved_run.h"
#include "report/terminal.h"
#include "support/environment.h"
#include "support/files.h"

namespace warpwhy::report {
namespace {

TEST(Golden, SavedRunsGiveTheirReports) {
  int runs = 0;
  for (const auto& entry : std::filesystem::directory_iterator(WARPWHY_SOURCE_DIR "/tests/report/golden")) {
    std::filesystem::path file = entry.path();
    if (file.extension() != ".json") continue;
    const std::string text =
        terminal_report(profile::from_json(read_file(file), file.string()), {.directory = "/home/ada"});
    file.replace_extension(".txt");
    if (environment_variable("WARPWHY_REFRESH_GOLDEN")) write_file(file, text);
    EXPECT_EQ(text, read_file(file)) << file;
    ++runs;
  }
  EXPECT_GT(runs, 0);
}

}  // namespace
}  // namespace warpwhy::report
