#include "record/activity/to_profile.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "record/activity/repeated_times.h"
#include "record/run_time.h"
#include "record/samples.h"
#include "support/error.h"
#include "support/files.h"
#include "support/temp_folder.h"

namespace warpwhy::record::activity {
namespace {

using record::OverheadKind;
using record::Profile;

/// CUPTI's callbacks and activity records on an H200, for a statically linked program that allocates, copies 1 KiB,
/// launches `k` twice and `k2` once with 32 threads, and waits. Times were logged in whole microseconds, and the
/// driver's many calls of cuDeviceGetAttribute were not.
Trace recorded_trace() {
  const TempFolder folder;
  TraceWriter writer(folder.path());
  const auto call = [&](const char* name, uint32_t correlation, uint64_t start_us, uint64_t end_us) {
    writer.add(CallRecord{
        .start = 1000 * start_us, .end = 1000 * end_us, .correlation = correlation, .name = writer.add_text(name)});
  };
  const auto overhead = [&](OverheadKind kind, uint32_t correlation, uint64_t start_us, uint64_t duration_ns) {
    writer.add(
        OverheadRecord{1000 * start_us, 1000 * start_us + duration_ns, correlation, static_cast<uint32_t>(kind)});
  };
  const auto kernel = [&](const char* mangled, const char* name, uint32_t correlation, uint64_t start_us,
                          uint64_t duration_ns) {
    writer.add(KernelRecord{1000 * start_us, 1000 * start_us + duration_ns, correlation, 0, writer.add_text(mangled),
                            writer.add_text(name), 1, 1, 1, 32, 1, 1});
  };
  overhead(OverheadKind::kDriverStart, 0, 4262, 155'122'000);
  call("cuInit", 0, 4262, 159'384);
  call("cuModuleGetLoadingMode", 1, 159'398, 159'402);
  call("cuDeviceGetCount", 2, 159'459, 159'460);
  call("cuDeviceGet", 3, 159'462, 159'467);
  call("cuDeviceGetName", 4, 159'474, 159'479);
  call("cuDeviceTotalMem", 5, 159'481, 159'483);
  call("cuDeviceGetUuid", 94, 159'515, 159'516);
  overhead(OverheadKind::kContext, 118, 159'628, 137'284'000);
  call("cudaMalloc", 118, 159'614, 297'113);
  call("cudaMemcpy", 119, 297'124, 297'153);
  overhead(OverheadKind::kModuleLoad, 120, 297'166, 78'000);
  call("cuLibraryLoadData", 120, 297'166, 297'244);
  call("cuLibraryGetKernel", 121, 297'247, 297'248);
  overhead(OverheadKind::kModuleLoad, 123, 297'265, 139'000);
  call("cudaLaunchKernel", 123, 297'258, 297'463);
  call("cudaLaunchKernel", 125, 297'468, 297'483);
  call("cuLibraryGetKernel", 126, 297'486, 297'487);
  call("cudaLaunchKernel", 128, 297'491, 297'513);
  call("cudaDeviceSynchronize", 129, 297'516, 297'532);
  writer.add(TransferRecord{297'150'000, 297'151'024, 1024, 119, 0, 0, 1});
  overhead(OverheadKind::kModuleLoad, 123, 297'407, 19'182);
  kernel("_Z1kPf", "k", 123, 297'459, 1568);
  kernel("_Z1kPf", "k", 125, 297'483, 896);
  overhead(OverheadKind::kModuleLoad, 128, 297'494, 11'907);
  kernel("_Z2k2Pf", "k2", 128, 297'514, 640);
  writer.add(EndRecord{});
  writer.flush();
  return read_traces(folder.path()).at(0);
}

Profile recorded_profile() { return to_profile({recorded_trace()}); }

std::vector<std::string> payers(const Profile& run, OverheadKind kind) {
  std::vector<std::string> names;
  for (const record::Overhead& overhead : run.overheads) {
    if (overhead.kind == kind) names.push_back(run.call_origins[overhead.origin].name);
  }
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

TEST(RecordedTrace, HoldsOnlyTheProgramsOwnCalls) {
  const Profile run = recorded_profile();
  std::string names;
  for (const record::Call& call : run.calls) names += run.call_origins[call.origin].name + " ";
  EXPECT_EQ(names, "cudaMalloc cudaMemcpy cudaLaunchKernel cudaLaunchKernel cudaLaunchKernel cudaDeviceSynchronize ");
  EXPECT_TRUE(run.remarks.empty());
}

TEST(RecordedTrace, ShowsStartUpAndLoadingApartFromTheCallsThatPaid) {
  const Profile run = recorded_profile();
  EXPECT_EQ(payers(run, OverheadKind::kDriverStart), std::vector<std::string>{"cudaMalloc"});
  EXPECT_EQ(payers(run, OverheadKind::kContext), std::vector<std::string>{"cudaMalloc"});
  EXPECT_EQ(payers(run, OverheadKind::kModuleLoad), std::vector<std::string>{"cudaLaunchKernel"});
  EXPECT_EQ(run.calls.front().duration_ns, 292'851'000U);
  EXPECT_EQ(record::own_times_ns(run).front(), 445'000);
}

TEST(RecordedTrace, HasTheDevicesWorkWithItsCalls) {
  const Profile run = recorded_profile();
  ASSERT_EQ(run.launches.size(), 3U);
  EXPECT_EQ(run.kernels.at(run.launches[2].kernel).name, "k2");
  EXPECT_EQ(run.launches[0].measured_ns, 1568U);
  EXPECT_EQ(record::call_at(run, run.launches[1].called_ns, 0), 3U);
  ASSERT_EQ(run.transfers.size(), 1U);
  EXPECT_EQ(record::call_at(run, run.transfers[0].called_ns, 0), 1U);
}

TEST(RecordedTrace, ProcessesKeepTheirOwnCallsAndShareTheirKernels) {
  const Profile run = to_profile({recorded_trace(), recorded_trace()});
  ASSERT_EQ(run.launches.size(), 6U);
  EXPECT_EQ(run.kernels.size(), 2U);
  EXPECT_EQ(run.launches[3].process, 1);
  EXPECT_EQ(record::run_time(run).start_up_ns(), record::run_time(recorded_profile()).start_up_ns());
}

TEST(TraceFile, CutShortAnywhereItGivesWhatItHoldsAndSaysSo) {
  const TempFolder folder;
  TraceWriter writer(folder.path());
  writer.add(CallRecord{.name = writer.add_text("cudaMalloc"), .site = writer.add_site({{"prog", 1}})});
  writer.add(EndRecord{});
  writer.flush();
  const std::filesystem::path file = *std::filesystem::directory_iterator(folder.path());
  for (uintmax_t length = std::filesystem::file_size(file); length-- > 0;) {
    std::filesystem::resize_file(file, length);
    EXPECT_TRUE(to_profile(read_traces(folder.path())).remarks.at(0).text.starts_with("A process ended abruptly"));
  }
  write_file(file, "something else entirely");
  EXPECT_THROW(read_traces(folder.path()), Error);
}

TEST(ToProfile, AnErrorIsUnnoticedIfWorkFollowsAndNothingFetchesIt) {
  Trace trace{.texts = {"cudaMalloc", "cudaMemcpy", "cudaGetLastError"}};
  trace.calls = {{.name = 1, .error = 1}, {.name = 3, .error = 1}, {.name = 1, .error = 2}, {.name = 2}};
  const std::vector<record::ApiError> errors = to_profile({trace}).api_errors;
  ASSERT_EQ(errors.size(), 2U);
  EXPECT_TRUE(errors[0].noticed);
  EXPECT_FALSE(errors[1].noticed);
  EXPECT_EQ(errors[1].error, "cudaErrorMemoryAllocation");
}

/// A launch that is replayed for 5,000 ns and runs for 10,000, and a wait for it.
Trace replayed_trace(double predicted_ns) {
  Trace trace{.end = EndRecord{}, .texts = {"cudaLaunchKernel", "cudaDeviceSynchronize", "copy"}};
  trace.calls = {{.start = 1000, .end = 6100, .correlation = 1, .name = 1, .replay = 1},
                 {.start = 6200, .end = 16'300, .correlation = 2, .name = 2}};
  trace.pauses = {{1050, 6050}};
  trace.kernels = {{6150, 16'150, 1, 7, 3, 3, 100, 1, 1, 32, 1, 1}};
  trace.transfers = {{2000, 3000, 4096, 1},
                     {3000, 4000, 4096, 99},
                     {4000, 5000, 4096, 0, 0, static_cast<uint32_t>(record::TransferKind::kFaultsToDevice)}};
  trace.replays = {{10, {.prediction = record::Prediction{.time_ns = predicted_ns}}}};
  return trace;
}

TEST(ToProfile, LeavesAReplaysTimeAndCopiesOut) {
  const Profile run = to_profile({replayed_trace(10'000)});
  EXPECT_EQ(run.calls[0].duration_ns, 100U);
  EXPECT_EQ(run.launches[0].start_ns, 150U);
  EXPECT_EQ(run.launches[0].measured_ns, 10'000U);
  EXPECT_EQ(run.calls[1].waited_ns, 9950U);
  EXPECT_TRUE(run.transfers.empty());
}

TEST(ToProfile, SaysWhenAReplayIsASampleOrDoesNotExplainTheTime) {
  Profile near = to_profile({replayed_trace(12'000)}), far = to_profile({replayed_trace(30'000)});
  remark_on_replays(near);
  remark_on_replays(far);
  EXPECT_EQ(near.remarks,
            (std::vector<record::Remark>{{"copy", "its counts were scaled up from a sample, 10 of 100 blocks."}}));
  EXPECT_TRUE(far.remarks.at(0).text.starts_with("the model does not explain this kernel"));
}

TEST(ToProfile, AGraphsKernelsTakeTheReplaysOfTheirNodes) {
  const TempFolder folder;
  TraceWriter writer(folder.path());
  const uint32_t name = writer.add_text("cudaGraphLaunch"), first = writer.add_text("f"), second = writer.add_text("g");
  for (const uint64_t blocks : {1, 2, 3}) writer.add_replay(blocks, {});
  const uint32_t graph =
      writer.add_graph({{first, {8}, {32}, 0, 1}, {second, {8}, {32}, 0, 2}, {first, {8}, {32}, 0, 3}});
  for (const uint32_t call : {1, 2}) {
    writer.add(CallRecord{.correlation = call, .name = name, .graph = graph});
    uint64_t time = uint64_t{100} * call;
    // The last is in a conditional node, which the tracer cannot see into.
    for (const uint32_t kernel : {second, first, first, first}) {
      writer.add(KernelRecord{time, time + 5, call, 0, kernel, kernel, 8, 1, 1, 32, 1, 1});
      time += 10;
    }
  }
  writer.add(TransferRecord{.start = 1, .end = 2, .bytes = 4096, .correlation = 1});
  writer.add(TransferRecord{.start = 3, .end = 4, .bytes = 64, .correlation = 1, .is_of_graph = 1});
  writer.flush();
  const Profile run = to_profile(read_traces(folder.path()));
  std::vector<uint64_t> samples;
  for (const record::Launch& launch : run.launches) samples.push_back(launch.sampled_blocks);
  EXPECT_EQ(samples, (std::vector<uint64_t>{2, 1, 3, 0, 2, 1, 3, 0}));
  ASSERT_EQ(run.transfers.size(), 1U);
  EXPECT_EQ(run.transfers[0].bytes, 64U);
}

TEST(ToProfile, JoinsThePiecesOfAMigrationAndFindsItsCause) {
  using record::TransferKind;
  Trace trace{.end = EndRecord{}, .texts = {"cudaLaunchKernel", "cudaMemPrefetchAsync", "k"}, .sites = {{}, {}}};
  trace.calls = {{.start = 0, .end = 10, .correlation = 1, .name = 1, .site = 1},
                 {.start = 9'000'000, .end = 9'000'010, .correlation = 2, .name = 2, .site = 2}};
  trace.kernels = {{100, 5000, 1, 7, 3, 3, 1, 1, 1, 32, 1, 1}};
  const auto piece = [&](TransferKind kind, uint64_t start) {
    trace.transfers.push_back({start, start + 100, 4096, 0, 0, static_cast<uint32_t>(kind)});
  };
  for (const uint64_t start : {1200, 200, 250}) piece(TransferKind::kFaultsToDevice, start);
  for (const uint64_t start : {10'000, 5'000'000}) piece(TransferKind::kFaultsToHost, start);
  piece(TransferKind::kPrefetchToDevice, 9'000'050);

  using Row = std::tuple<TransferKind, uint64_t, uint64_t, uint64_t, int>;
  std::vector<Row> rows;
  for (const record::Transfer& moved : to_profile({trace}).transfers)
    rows.emplace_back(moved.kind, moved.bytes, moved.start_ns, moved.duration_ns, moved.host_site);
  EXPECT_EQ(rows, (std::vector<Row>{{TransferKind::kFaultsToDevice, 3 * 4096, 200, 1100, 0},
                                    {TransferKind::kFaultsToHost, 2 * 4096, 10'000, 200'200, -1},
                                    {TransferKind::kPrefetchToDevice, 4096, 9'000'050, 100, 1}}));
}

TEST(ToProfile, CompilingIsTakenOutOfTheLoadingAroundIt) {
  Trace trace = replayed_trace(0);
  trace.overheads = {{7000, 9000, 2, static_cast<uint32_t>(OverheadKind::kModuleLoad)},
                     {8500, 9500, 2, static_cast<uint32_t>(OverheadKind::kModuleLoad)},
                     {7200, 8200, 2, static_cast<uint32_t>(OverheadKind::kJit)}};
  const record::RunTime time = record::run_time(to_profile({trace}));
  EXPECT_EQ(time.overhead(OverheadKind::kJit), 1000);
  EXPECT_EQ(time.overhead(OverheadKind::kModuleLoad), 1500);
}

TEST(ToProfile, RefusesASiteThatWasNeverRecorded) {
  Trace trace = recorded_trace();
  trace.spans.push_back({.site = 1U << 31});
  EXPECT_THROW(to_profile({trace}), Error);
}

TEST(RepeatedTimes, GivesTheMedianAndSpreadOfTheRunsThatDidTheSame) {
  const auto run_taking = [](uint64_t time_ns, uint32_t blocks = 1) {
    return Profile{.kernels = {record::sample_kernel()}, .launches = {{.grid = {blocks}, .measured_ns = time_ns}}};
  };
  Profile first = run_taking(9000);
  RepeatedTimes times(first);
  for (const uint64_t time_ns : {100, 5000, 104, 98, 102}) times.add(run_taking(time_ns));
  times.add(run_taking(1, 2));
  times.apply();
  EXPECT_EQ(first.launches[0].measured_ns, 102U);
  EXPECT_EQ(first.launch_spreads_ns, std::vector<uint64_t>{2});
  EXPECT_EQ(first.remarks.size(), 2U);
}

}  // namespace
}  // namespace warpwhy::record::activity
