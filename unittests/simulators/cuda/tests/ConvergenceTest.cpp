// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Which lanes run together, and threads that wait for each other.

#include "FakeTest.h"

namespace {

using Convergence = FakeTest;

constexpr uint32_t EvenLanes = 0x55555555, OddLanes = ~EvenLanes;

/// Sets `%p` in odd threads.
const std::string IfOdd = "and.b32 %r6, %r7, 1; setp.ne.u32 %p, %r6, 0;";

TEST_F(Convergence, LanesMeetAfterABranchThatLiesOutOfLine) {
  EXPECT_EQ(resultsOf(IfOdd + "@%p bra cold;"
                              "join: activemask.b32 %r1; xor.b32 %r0, %r0, %r1;"
                              "bra done;"
                              "cold: activemask.b32 %r0; bra join; done:"),
            forThreads(32, [](uint32_t Thread) {
              return Thread % 2 ? EvenLanes : UINT32_MAX;
            }));
}

TEST_F(Convergence, LanesMeetWithoutThoseThatReturned) {
  EXPECT_EQ(resultsOf(IfOdd + "@!%p bra join; setp.lt.u32 %q, %r7, 8; @%q ret;"
                              "join: activemask.b32 %r0;"),
            forThreads(32, [](uint32_t Thread) {
              return Thread % 2 && Thread < 8 ? 0 : 0xFFFFFF55;
            }));
}

TEST_F(Convergence, LanesMeetAtTheEndOfEachIteration) {
  EXPECT_EQ(resultsOf(IfOdd +
                      "mov.u32 %r1, 0; mov.u32 %r0, -1;"
                      "again: activemask.b32 %r2; and.b32 %r0, %r0, %r2;"
                      "add.u32 %r1, %r1, 1; setp.eq.u32 %q, %r1, 4;"
                      "@%q bra done; @%p bra again;"
                      "add.u32 %r3, %r1, 1; bra again; done:"),
            std::vector(32, UINT32_MAX));
}

TEST_F(Convergence, LanesMeetAfterALoopWithTwoEntries) {
  EXPECT_EQ(resultsOf(IfOdd + "mov.u32 %r1, %r7; @%p bra second;"
                              "first: sub.u32 %r1, %r1, 1;"
                              "second: setp.gt.s32 %q, %r1, 0; @%q bra first;"
                              "activemask.b32 %r0;"),
            std::vector(32, UINT32_MAX));
}

TEST_F(Convergence, CallsFromDifferentPlacesStayApart) {
  Declarations = ".func (.param .b32 r) lanes() { .reg .b32 %m;"
                 "activemask.b32 %m; st.param.b32 [r], %m; ret; }";
  const std::string Call =
      "{ .param .b32 r; call (r), lanes; ld.param.b32 %r0, [r]; }";
  EXPECT_EQ(resultsOf(IfOdd + "@%p bra odd;" + Call + "bra done; odd:" + Call +
                      "done:"),
            forThreads(32, [](uint32_t Thread) {
              return Thread % 2 ? OddLanes : EvenLanes;
            }));
}

TEST_F(Convergence, AJumpTableSendsEachLaneItsOwnWay) {
  EXPECT_EQ(
      resultsOf("rem.u32 %r1, %r7, 3; table: .branchtargets a, b, a;"
                "brx.idx %r1, table;"
                "a: activemask.b32 %r0; bra done; b: mov.u32 %r0, 7; done:",
                6),
      (std::vector<uint32_t>{0b101101, 7, 0b101101, 0b101101, 7, 0b101101}));
}

TEST_F(Convergence, LaneOperationsSkipLanesThatHaveExited) {
  const std::pair<std::string, uint32_t> Cases[] = {
      {"vote.sync.ballot.b32 %r0, !%p, -1;", EvenLanes},
      {"redux.sync.add.s32 %r0, %r7, -1;", 240},
      {"sub.s32 %r1, 5, %r7; redux.sync.min.s32 %r0, %r1, -1;", -25},
      {"shr.u32 %r1, %r7, 2; match.any.sync.b32 %r0, %r1, -1;", 0b101},
      {"match.all.sync.b64 %r0|%q, %out, -1;", EvenLanes},
      {"elect.sync %r1|%q, -1; selp.u32 %r0, 9, %r1, %q;", 9},
      {"shfl.sync.idx.b32 %r0, %r7, 2, 31, -1;", 2},
      {"shfl.sync.idx.b32 %r0, %r7, 1, 31, -1;", 0xA5A5A5A5}};
  for (const auto &[Code, Wanted] : Cases)
    EXPECT_EQ(resultsOf((IfOdd + "@%p exit;").append(Code))[0], Wanted) << Code;
}

TEST_F(Convergence, AnUnalignedBarrierWorksOnDifferentPaths) {
  EXPECT_EQ(
      resultsOf(IfOdd + ".shared .b32 count; st.shared.u32 [count], 0;"
                        "bar.sync 0; setp.ge.u32 %q, %r7, 90; @%q ret;"
                        "@%p bra odd;"
                        "red.shared.add.u32 [count], 1; barrier.sync 0;"
                        "ld.shared.u32 %r0, [count]; bra done;"
                        "odd: red.shared.add.u32 [count], 1; barrier.sync 0;"
                        "ld.shared.u32 %r0, [count]; done:",
                128),
      forThreads(128, [](uint32_t Thread) { return Thread < 90 ? 90 : 0; }));
}

TEST_F(Convergence, AnAlignedBarrierOnDifferentPathsIsAViolation) {
  EXPECT_VIOLATION(run("mov.u32 %r7, %tid.x;" + IfOdd +
                           "@%p bra odd; bar.sync 0; ret; odd: bar.sync 0;",
                       32),
                   CUDA_ERROR_ILLEGAL_INSTRUCTION);
}

TEST_F(Convergence, BarriersCountTheirThreadsVotes) {
  EXPECT_EQ(
      resultsOf(IfOdd +
                    "bar.red.popc.u32 %r0, 3, %p;"
                    "bar.red.or.pred %q, 3, %p; @%q add.u32 %r0, %r0, 100;"
                    "barrier.red.and.pred %q, 3, 96, !%p; @%q mov.u32 %r0, 0;",
                70),
      std::vector(70, 135U));
}

TEST_F(Convergence, ACountedBarrierWaitsOnlyForItsWarps) {
  // The third warp waits at another barrier, until the first has read.
  EXPECT_EQ(
      resultsOf(".shared .b32 cell; shr.u32 %r1, %r7, 5;"
                "table: .branchtargets read, write, idle; brx.idx %r1, table;"
                "write: st.shared.u32 [cell], 42; bar.arrive 1, 64; bra idle;"
                "read: bar.sync 1, 64; ld.shared.u32 %r0, [cell];"
                "idle: bar.sync 2;",
                96),
      forThreads(96, [](uint32_t Thread) { return Thread < 32 ? 42 : 0; }));
}

TEST_F(Convergence, BarriersThatCannotFillFault) {
  EXPECT_EQ(run("mov.u32 %r0, %warpid; bar.sync %r0;", 64),
            CUDA_ERROR_ILLEGAL_INSTRUCTION);
}

/// Each thread adds one to a word of `%out` under a lock, after \p Inside.
std::string countUnderLock(const std::string &Inside) {
  return "spin: atom.acquire.gpu.cas.b32 %r1, [%out+4092], 0, 1;"
         "setp.ne.u32 %p, %r1, 0; @%p bra spin;" +
         Inside +
         "ld.u32 %r2, [%out+4088]; add.u32 %r2, %r2, 1; st.u32 [%out+4088], "
         "%r2;"
         "st.release.gpu.u32 [%out+4092], 0;";
}
constexpr size_t Counter = 4088 / 4;

TEST_F(Convergence, LanesTakeALockInTurnAndMeetAgain) {
  EXPECT_EQ(resultsOf(countUnderLock("") + "activemask.b32 %r0;", 128),
            std::vector(128, UINT32_MAX));
  EXPECT_EQ(Pinned[Counter], 128U);
}

TEST_F(Convergence, ALaneThatHoldsALockMayLoopAndAskForItsMask) {
  EXPECT_EQ(
      resultsOf(countUnderLock("mov.u32 %r3, 3;"
                               "loop: activemask.b32 %r0; sub.u32 %r3, %r3, 1;"
                               "setp.ne.u32 %q, %r3, 0; @%q bra loop;"),
                64),
      forThreads(64, [](uint32_t Thread) { return 1U << Thread % 32; }));
  EXPECT_EQ(Pinned[Counter], 64U);
}

TEST_F(Convergence, ASpinThatWritesStillLetsOtherLanesRun) {
  EXPECT_EQ(resultsOf(IfOdd + "@%p bra set;"
                              "wait: red.add.u32 [%out+4088], 1;"
                              "ld.volatile.u32 %r0, [%out+4092];"
                              "setp.eq.u32 %q, %r0, 0; @%q bra wait;"
                              "set: st.volatile.u32 [%out+4092], 5;",
                      2),
            (std::vector<uint32_t>{5, 0}));
}

TEST_F(Convergence, BlocksOfACooperativeLaunchWaitForEachOther) {
  std::fill_n(Pinned, Size / 4, 0);
  ASSERT_CU(load(countUnderLock("") +
                 "wait: nanosleep.u32 10; ld.acquire.gpu.u32 %r0, [%out+4088];"
                 "setp.lt.u32 %p, %r0, 320; @%p bra wait;"));
  ASSERT_CU(launchGrid(8, 40, /*Cooperative=*/true));
  EXPECT_EQ(Pinned[Counter], 320U);
}

} // namespace
