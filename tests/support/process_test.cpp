#include "support/process.h"

#include <gtest/gtest.h>

#include <csignal>

#include "support/error.h"

namespace warpwhy {
namespace {

TEST(Process, PassesArgumentsUntouched) {
  EXPECT_EQ(run_captured({.arguments = {"printf", "[%s]", "a b", "", "$HOME;*"}}).output, "[a b][][$HOME;*]");
}

TEST(Process, ChangesTheEnvironmentAndTheFolder) {
  const CapturedRun run = run_captured({.arguments = {"sh", "-c", "echo $NEW ${HOME-none} $(pwd)"},
                                        .environment = {{"NEW", "value"}, {"HOME", std::nullopt}},
                                        .folder = "/"});
  EXPECT_EQ(run.output, "value none /\n");
}

TEST(Process, ReportsStatusAndErrors) {
  const CapturedRun run = run_captured({.arguments = {"sh", "-c", "echo bad >&2; exit 3"}});
  EXPECT_EQ(run.status.code, 3);
  EXPECT_EQ(run.status.signal, 0);
  EXPECT_EQ(run.errors, "bad\n");
}

TEST(Process, CapturesMoreThanAPipeHolds) {
  EXPECT_EQ(run_captured({.arguments = {"head", "-c", "3000000", "/dev/zero"}}).output.size(), 3000000U);
}

TEST(Process, CanBeTerminated) {
  Process process({.arguments = {"sleep", "600"}});
  EXPECT_FALSE(process.wait_for(std::chrono::milliseconds(1)));
  const ExitStatus status = process.terminate(SIGTERM, std::chrono::seconds(60));
  EXPECT_EQ(status.signal, SIGTERM);
  EXPECT_EQ(status.code, 128 + SIGTERM);
}

TEST(Process, RefusesAProgramThatCannotStart) {
  EXPECT_THROW(run_captured({.arguments = {"no-such-program-anywhere"}}), Error);
  EXPECT_THROW(run_captured({.arguments = {"/dev/null"}}), Error);
}

}  // namespace
}  // namespace warpwhy
