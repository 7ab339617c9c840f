// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Graphs and runs of launches reach a queue as one regular list.

#include "LevelZeroTest.h"

namespace offload::test {
namespace {

constexpr const char *AppendLists =
    "zeCommandListImmediateAppendCommandListsExp";
constexpr const char *AppendLaunch = "zeCommandListAppendLaunchKernel";

class Recordings : EagerBatching, public DeviceTest {
protected:
  /// Appends the digits 1, 2 and 3.
  olx_graph_handle_t recordDigits() {
    return record({Queue}, [&] {
      for (uint32_t Digit : {1, 2, 3})
        must(launch(Queue, Append, OneItem, Word, Digit));
    });
  }
  void runAndSync(olx_graph_handle_t Graph) {
    *Word = 0;
    must(olxLaunchGraph(Queue, Graph));
    must(olSyncQueue(Queue));
  }

  ol_symbol_handle_t Append = kernel("appendDigit", "Sequence");
  uint32_t *Word = shared();
};

TEST_F(Recordings, OfAGraphAreMadeOnceAndAgainForNewArguments) {
  olx_graph_handle_t Graph = recordDigits();
  const Calls Lists(AppendLists), Launches(AppendLaunch);
  for (int Round = 0; Round < 5; ++Round)
    runAndSync(Graph);
  EXPECT_EQ(*Word, 123U);
  EXPECT_EQ(Lists(), 5U);
  EXPECT_EQ(Launches(), 3U);

  uint32_t Digit = 9;
  void *Arguments[] = {static_cast<void *>(&Word), &Digit};
  const size_t Sizes[] = {sizeof(void *), sizeof(Digit)};
  ASSERT_OK(olxSetGraphArguments(Graph, 1, 2, Arguments, Sizes));
  runAndSync(Graph);
  EXPECT_EQ(*Word, 193U);
}

TEST_F(Recordings, AreNotAppendedWhilePendingAndOutliveTheirGraph) {
  ol_symbol_handle_t Count = kernel("countGroups");
  olx_graph_handle_t Graph =
      record({Queue}, [&] { must(launch(Queue, Count, line(2, 1), Word)); });
  const Paused Busy;
  for (int Round = 0; Round < 100; ++Round)
    ASSERT_OK(olxLaunchGraph(Queue, Graph));
  EXPECT_LT(FAKE(fakeZeLive, "list"), 20U);
  ASSERT_OK(olxDestroyGraph(Graph));
  Paused::resume();
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(*Word, 200U);
}

TEST_F(Recordings, ReachKindsOfMemoryThatCameAfterThem) {
  olx_graph_handle_t Graph = recordDigits();
  runAndSync(Graph);
  allocate(1, OL_ALLOC_TYPE_MANAGED);
  runAndSync(Graph);
  EXPECT_NE(FAKE(fakeZeLastCalls).IndirectAccess &
                ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED,
            0U);
}

TEST_F(Recordings, TakeNoLaunchThatWouldBeRefused) {
  if (ranInOwnProcess({"FAKE_ZE_CACHES_MAPPINGS=1"}))
    return;
  std::vector<uint32_t> Own(64);
  uint32_t *Words = shared(64);
  void *Mapped = nullptr;
  ASSERT_OK(olMemRegister(Device, Own.data(), 256,
                          OL_MEMORY_REGISTER_FLAG_LOCK_MEMORY, &Mapped));
  for (int Round = 0; Round < 50; ++Round) {
    ASSERT_OK(storeThroughStruct(*this, Words));
    EXPECT_FAILS(storeThroughStruct(*this, Own.data()), UNSUPPORTED,
                 "pointer parameter");
  }
  expectWorking();
  ASSERT_OK(olMemUnregister(Device, Own.data(),
                            OL_MEMORY_REGISTER_FLAG_UNLOCK_MEMORY));
}

TEST_F(Recordings, TakeRunsOfLaunchesUnlessTheDriverMovesManagedMemory) {
  const auto ListsOfARun = [&] {
    const Calls Lists(AppendLists);
    *Word = 0;
    for (uint32_t Digit = 1; Digit <= 9; ++Digit)
      must(launch(Queue, Append, OneItem, Word, Digit));
    must(olSyncQueue(Queue));
    EXPECT_EQ(*Word, 123456789U);
    return Lists();
  };
  pollUntil([&] { return ListsOfARun() == 1 || HasFailure(); });
  allocate(1, OL_ALLOC_TYPE_MANAGED);
  for (int Round = 0; Round < 20; ++Round)
    EXPECT_EQ(ListsOfARun(), 0U);
}

} // namespace
} // namespace offload::test
