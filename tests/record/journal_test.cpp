#include "record/journal.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <thread>

#include "gpu/text_checks.h"
#include "record/samples.h"
#include "support/files.h"
#include "support/temp_folder.h"

namespace warpwhy::record {
namespace {

class Journal : public ::testing::Test {
 public:
  std::filesystem::path only_file() const { return std::filesystem::directory_iterator(folder.path())->path(); }
  Profile read_back() const { return JournalReader(folder.path()).finish(); }

  TempFolder folder;
  JournalWriter writer{folder.path()};
  Execution execution = sample_execution({strided_access(5, Space::kGlobal, 128, 32, 4)});
};

TEST_F(Journal, GivesBackWhatWasWrittenInTheHostsOrder) {
  const int site = writer.add_host_site({{"/bin/prog", 16}});
  EXPECT_EQ(writer.add_host_site({{"/bin/prog", 16}}), site);
  execution.faults = {sample_fault()};
  execution.branches = {{sample_line(6), true, 10, 5, ~uint64_t{0}, 7, true}};
  writer.add_launch(1, {.grid = {1, 2, 3}, .host_site = site}, sample_kernel("second"), execution);
  writer.add_launch(0, {}, sample_kernel("first"), {});
  writer.set_host_fault({0x7000000, site});
  writer.set_ending(Ending::kFailed, "no such instruction");

  const Profile profile = read_back();
  EXPECT_EQ(profile.kernels, (std::vector{sample_kernel("first"), sample_kernel("second")}));
  ASSERT_EQ(profile.launches.size(), 2U);
  EXPECT_EQ(profile.launches[0].host_site, -1);
  EXPECT_EQ(profile.launches[1].grid, (Dim3{1, 2, 3}));
  EXPECT_EQ(profile.executions.at(profile.launches[1].execution), execution);
  EXPECT_EQ(profile.host_sites.at(site).frames.at(0).offset, 16U);
  EXPECT_EQ(profile.host_fault.value().address, 0x7000000U);
  EXPECT_EQ(profile.ending, Ending::kFailed);
  EXPECT_EQ(profile.failure, "no such instruction");
}

TEST_F(Journal, ARepeatedLaunchTakesAFewBytes) {
  for (uint64_t order = 0; order < 1000; ++order)
    writer.add_launch(order, {.grid = {65536}}, sample_kernel(), execution);
  EXPECT_LT(std::filesystem::file_size(only_file()), 1000U * 30);
  const Profile profile = read_back();
  EXPECT_EQ(profile.launches.size(), 1000U);
  EXPECT_EQ(profile.executions.size(), 1U);
}

TEST_F(Journal, StaysRightWhenTheWriterForgetsOldExecutions) {
  for (uint64_t order = 0; order < 24; ++order) {
    execution.accesses[0].variable.assign(size_t{1} << 20, static_cast<char>('a' + order % 12));
    writer.add_launch(order, {}, sample_kernel(), execution);
  }
  const Profile profile = read_back();
  for (size_t order = 0; order < 24; ++order) {
    EXPECT_EQ(profile.executions.at(profile.launches.at(order).execution).accesses[0].variable[0], 'a' + order % 12);
  }
}

TEST_F(Journal, ATornRecordIsIgnoredUntilItIsWhole) {
  writer.add_launch(0, {}, sample_kernel(), execution);
  const size_t first_end = std::filesystem::file_size(only_file());
  writer.add_launch(1, {}, sample_kernel("other"), {});
  const std::string bytes = read_file(only_file());

  JournalReader follower(folder.path());
  for (size_t size = 0; size < bytes.size(); ++size) {
    write_file(only_file(), bytes.substr(0, size));
    const size_t whole = size < first_end ? 0 : 1;
    ASSERT_EQ(follower.poll().launches_finished, whole);
    ASSERT_EQ(read_back().kernels.size(), whole);
  }
  write_file(only_file(), bytes);
  EXPECT_EQ(follower.finish().launches.size(), 2U);
}

TEST_F(Journal, DamageIsAnError) {
  writer.add_launch(0, {.host_site = 7}, sample_kernel(), execution);
  EXPECT_TRUE(mentions(error_from([&] { read_back(); }), "host site 7"));
  write_file(only_file(), read_file(only_file()) + std::string("\2\0\0\0\x70\0", 6));
  EXPECT_TRUE(mentions(error_from([&] { read_back(); }), "damaged"));
}

TEST_F(Journal, ATimeThatIsNotANumberIsDamage) {
  execution.prediction = Prediction{.time_ns = std::nan("")};
  writer.add_launch(0, {}, sample_kernel(), execution);
  EXPECT_TRUE(mentions(error_from([&] { read_back(); }), "damaged"));
}

TEST_F(Journal, EqualErrorsAreCountedTogether) {
  const ApiError error{"cudaMalloc", "cudaErrorMemoryAllocation", "too large"};
  const int id = writer.add_api_error(error);
  writer.add_api_error({"cudaFree", "cudaErrorInvalidValue"});
  EXPECT_EQ(writer.add_api_error(error), id);
  writer.mark_noticed(id);

  const std::vector<ApiError> errors = read_back().api_errors;
  ASSERT_EQ(errors.size(), 2U);
  EXPECT_EQ(errors[0].count, 2U);
  EXPECT_TRUE(errors[0].noticed);
  EXPECT_EQ(errors[1].count, 1U);
  EXPECT_FALSE(errors[1].noticed);
}

TEST_F(Journal, AnyListOfTheProfileCanBeAddedTo) {
  writer.add(&Profile::ranges, {.name = "step", .duration_ns = 7});
  writer.add(&Profile::stream_races, {.count = 2});
  writer.add(&Profile::stream_races, {.count = 3});

  const Profile profile = read_back();
  EXPECT_EQ(profile.ranges.at(0).name, "step");
  ASSERT_EQ(profile.stream_races.size(), 1U);
  EXPECT_EQ(profile.stream_races[0].count, 5U);
}

TEST_F(Journal, ProgressShowsTheRunningKernel) {
  JournalReader reader(folder.path());
  writer.set_progress({.kernel = "copy", .blocks_finished = 3, .blocks = 9});
  EXPECT_EQ(reader.poll().blocks_finished, 3U);
  EXPECT_EQ(reader.poll().kernel, "copy");
  writer.add_launch(0, {}, sample_kernel(), execution);
  EXPECT_EQ(reader.poll().kernel, "");
}

TEST_F(Journal, AForkedChildIsMergedAfterItsParent) {
  const int site = writer.add_host_site({{"/bin/prog", 16}});
  writer.add_launch(0, {.host_site = site}, sample_kernel(), execution);
  const pid_t child = ::fork();
  if (child == 0) {
    execution.faults = {sample_fault()};
    writer.add_launch(0, {.host_site = writer.add_host_site({{"/bin/prog", 32}})}, sample_kernel(), execution);
    ::_exit(0);
  }
  ASSERT_EQ(::waitpid(child, nullptr, 0), child);

  const Profile profile = read_back();
  EXPECT_EQ(profile.kernels.size(), 1U);
  const Launch& launch = profile.launches.at(1);
  EXPECT_EQ(profile.host_sites.at(launch.host_site).frames.at(0).offset, 32U);
  EXPECT_EQ(profile.executions.at(launch.execution).faults.at(0).allocation.value().allocated_at, 1);
}

TEST_F(Journal, ThreadsShareAWriter) {
  const auto launch_from = [&](uint32_t first) {
    for (uint32_t order = first; order < 400; order += 2)
      writer.add_launch(order, {.grid = {order}}, sample_kernel(), execution);
  };
  std::thread other(launch_from, 1);
  launch_from(0);
  other.join();
  const Profile profile = read_back();
  for (uint32_t order = 0; order < 400; ++order) EXPECT_EQ(profile.launches.at(order).grid.x, order);
}

TEST_F(Journal, AMissingFolderIsNamed) {
  EXPECT_TRUE(mentions(error_from([] { const JournalWriter nowhere("/no/such/folder"); }), "/no/such/folder"));
}

}  // namespace
}  // namespace warpwhy::record
