#include <gtest/gtest.h>

#include "sim/kernels.h"

namespace warpwhy::sim {
namespace {

constexpr TestShape kTwoClustersOfFour{.blocks = 8, .threads = 64, .options = {.jobs = 2, .cluster = {4}}};

TEST(Cluster, RanksRunFastestInX) {
  const LaunchConfig config{.grid = {4, 4, 1}, .cluster = {2, 2, 1}};
  EXPECT_EQ(config.block_position(2), (Dim3{0, 1, 0}));
  EXPECT_EQ(config.block_position(5), (Dim3{3, 0, 0}));
  EXPECT_EQ(config.block_position(11), (Dim3{1, 3, 0}));
}

TEST(Cluster, SpecialRegistersGiveTheBlocksPlace) {
  const Outcome outcome = run_body(R"(
    mov.u32 a, %nclusterid.x;  mov.u32 b, %clusterid.x;  mad.lo.u32 v, a, 10, b;
    mov.u32 b, %cluster_nctarank;  mad.lo.u32 v, v, 10, b;  mov.u32 b, %cluster_ctarank;  mad.lo.u32 v, v, 10, b;
    mov.u32 b, %cluster_ctaid.x;  mad.lo.u32 v, v, 10, b;)",
                                   kTwoClustersOfFour);
  EXPECT_EQ(outcome.values, for_threads(512, [](uint32_t t) { return 20400 + t / 256 * 1000 + t / 64 % 4 * 11; }));
}

TEST(Cluster, LanesReachDifferentBlocksAtOnce) {
  const Outcome outcome = run_body(R"(
    .shared .u32 sum;  mov.u32 a, sum;  st.shared.u32 [a], 0;  barrier.cluster.arrive;  barrier.cluster.wait;
    and.b32 b, t, 3;  mapa.shared::cluster.u32 a, a, b;  getctarank.shared::cluster.u32 c, a;
    red.shared::cluster.add.u32 [a], c;  barrier.cluster.arrive;  barrier.cluster.wait;  ld.shared.u32 v, [sum];)",
                                   kTwoClustersOfFour);
  EXPECT_EQ(outcome.values, for_threads(512, [](uint32_t t) { return t / 64 % 4 * 64; }));
}

TEST(Cluster, ARankThatItLacksIsABadAccess) {
  const Outcome outcome =
      run_body(".shared .u32 sum;  mapa.shared::cluster.u32 a, sum, 1;  ld.shared::cluster.u32 v, [a];");
  EXPECT_EQ(outcome.run.bad_accesses.size(), 32);
}

TEST(Cluster, OnlyAnAccessForTheClusterCanNameAnotherRank) {
  const Outcome outcome =
      run_body(".shared .u32 sum;  mapa.shared::cluster.u32 a, sum, 1;  ld.shared.u32 v, [a];", kTwoClustersOfFour);
  EXPECT_EQ(outcome.run.bad_accesses.size(), 2 * 3 * 64);
}

TEST(Cluster, ItsBarrierDoesNotWaitForThreadsThatHaveExited) {
  const Outcome outcome =
      run_body("setp.ge.u32 p, t, 70;  @p exit;  barrier.cluster.arrive;  barrier.cluster.wait;  mov.u32 v, 1;",
               kTwoClustersOfFour);
  EXPECT_EQ(outcome.values, for_threads(512, [](uint32_t t) { return t < 70 ? 1 : 0; }));
}

TEST(Cluster, ADeadlockNamesWhereEachBlockWaits) {
  const std::string message = failure_of(R"(
    .shared .b64 gate;  setp.lt.u32 p, t, 64;  @p bra wait;  barrier.cluster.arrive;  barrier.cluster.wait;  exit;
    wait: mbarrier.init.shared.b64 [gate], 2;  again: mbarrier.try_wait.parity.shared.b64 p, [gate], 0;  @!p bra again;)",
                                         kTwoClustersOfFour);
  EXPECT_NE(message.find("(0, 0, 0) wait for an mbarrier that lacks 2 of its 2"), std::string::npos) << message;
  EXPECT_NE(message.find("(3, 0, 0) wait at their cluster's barrier"), std::string::npos) << message;
}

}  // namespace
}  // namespace warpwhy::sim
