// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Which calls the queues make of the driver.

#include "LevelZeroTest.h"

namespace offload::test {
namespace {

constexpr uint32_t InOrderFlag = ZE_COMMAND_QUEUE_FLAG_IN_ORDER;
constexpr uint32_t OffloadFlag = ZE_COMMAND_QUEUE_FLAG_COPY_OFFLOAD_HINT;

using Lists = CountingTest;

TEST_F(Lists, AreOneForAQueueThatEightThreadsShareAndServeTheNextQueue) {
  ol_symbol_handle_t Store = kernel("storeValue");
  uint32_t *Words = shared(8), *OnDevice = allocate(8);
  newQueue(); // Takes the list on which the program was loaded.
  const Calls Created("zeCommandListCreateImmediate");
  for (int Round = 0; Round < 3; ++Round) {
    ol_queue_handle_t Shared = nullptr;
    inThreads(1, [&](unsigned) { Shared = newQueue(); });
    inThreads(8, [&](unsigned Thread) {
      ASSERT_OK(fill(Shared, OnDevice + Thread, 0));
      ASSERT_OK(launch(Shared, Store, OneItem, OnDevice + Thread, Thread));
      ASSERT_OK(download(Shared, Words + Thread, OnDevice + Thread, 4));
      ASSERT_OK(olSyncQueue(Shared));
    });
    EXPECT_EQ(std::vector(Words, Words + 8), sequence(8));
    ASSERT_OK(olDestroyQueue(Shared));
    EXPECT_EQ(Created(), 1U);
  }
}

TEST_F(Lists, TakeAThousandPlainOperationsWithOneAppendEachAndNoEvent) {
  ol_symbol_handle_t Store = kernel("storeValue");
  // Smaller transfers wait for an event, as QuirkTest.cpp shows.
  constexpr size_t Size = 68 * KiB;
  uint32_t *Word = shared(Size / 4), *OnDevice = allocate(Size / 4);
  ASSERT_OK(launch(Queue, Store, OneItem, OnDevice, 0));
  const Calls All;
  for (uint32_t Round = 0; Round < 250; ++Round) {
    ASSERT_OK(fill(Queue, OnDevice, 0));
    ASSERT_OK(upload(Queue, OnDevice, Word, Size));
    ASSERT_OK(launch(Queue, Store, OneItem, OnDevice, Round));
    ASSERT_OK(download(Queue, Word, OnDevice, Size));
  }
  // Each launch also sets its two arguments.
  EXPECT_EQ(All(), 1500U);
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(*Word, 249U);
  EXPECT_EQ(FAKE(fakeZeLive, "event"), 0U);
}

TEST_F(Lists, AreNotCalledForTheEventOfAnIdleQueue) {
  ol_queue_handle_t Other = newQueue();
  expectWorking();
  const Calls All;
  ol_event_handle_t Event = newEvent(Queue);
  EXPECT_TRUE(isComplete(Event));
  ASSERT_OK(olWaitEvents(Other, &Event, 1));
  ASSERT_OK(olSyncEvent(Event));
  ASSERT_OK(olDestroyEvent(Event));
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(All(), 0U);
}

TEST_F(Lists, TakeAnyFillWhileTheyAreBusy) {
  uint8_t *Bytes = shared<uint8_t>(4 * KiB);
  for (size_t Period : {1, 3, 4, 16, 32, 255, 1000}) {
    const std::vector<uint8_t> Pattern = noise(Period, Period);
    const std::vector<uint8_t> Before(Bytes, Bytes + 4 * KiB);
    const Paused Busy;
    const Calls Appended("zeCommandListAppendMemoryCopy");
    ASSERT_OK(olMemFill(Queue, Bytes + 1, Period, Pattern.data(), 3 * Period));
    // The driver has it all; the core holds nothing back.
    EXPECT_EQ(Appended() != 0, Period == 3 || Period > 16) << Period;
    EXPECT_FALSE(isIdle(Queue));
    EXPECT_TRUE(sameBytes({Bytes, Bytes + 4 * KiB}, Before));
    Paused::resume();
    EXPECT_TRUE(sameBytes(read(Bytes + 1 + 2 * Period, Period), Pattern));
  }
}

TEST_F(Lists, FillALargeRangeInFewCommands) {
  uint8_t *Bytes = allocate<uint8_t>(3 * MiB + 1);
  const Calls All;
  ASSERT_OK(olMemFill(Queue, Bytes + 1, 3, "abc", 3 * MiB));
  EXPECT_LE(All(), 25U);
}

TEST_F(Lists, PrefetchOnlyManagedMemoryAndOnlyToTheDevice) {
  const void *Ranges[] = {allocate(8, OL_ALLOC_TYPE_MANAGED), shared(8), this};
  const size_t Sizes[] = {32, 32, 4};
  const Calls Prefetches("zeCommandListAppendMemoryPrefetch");
  for (auto Flag : {OL_MEM_MIGRATION_FLAG_HOST_TO_DEVICE,
                    OL_MEM_MIGRATION_FLAG_DEVICE_TO_HOST}) {
    ASSERT_OK(olMemPrefetch(Queue, 3, Ranges, Sizes, Flag));
    EXPECT_EQ(Prefetches(), 1U);
  }
}

TEST_F(Lists, GetTheQueuesPriority) {
  for (auto [Ours, Theirs] :
       {std::pair(OLX_PRIORITY_HIGH, ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH),
        {OLX_PRIORITY_LOW, ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW}}) {
    ol_queue_handle_t Made = nullptr;
    ASSERT_OK(olxCreateQueue(Context, Device, Ours, &Made));
    EXPECT_EQ(FAKE(fakeZeLastCalls).ListPriority, Theirs);
  }
}

TEST_F(Lists, CopyRowsInOneCommandForEach4GiBThatTheySpan) {
  constexpr size_t Pitch = 1024 * MiB, Rows = 6;
  uint8_t *Tight = shared<uint8_t>(2 * Rows);
  std::ranges::copy(noise(Rows), Tight);
  const olx_strided_memory_t From = {sizeof(From), Tight, nullptr, 1};
  const olx_strided_memory_t Back = {sizeof(Back), Tight + Rows, nullptr, 1};
  const olx_strided_memory_t Wide = {
      sizeof(Wide), allocate<uint8_t>(Rows * Pitch), Device, Pitch};
  const Calls Regions("zeCommandListAppendMemoryCopyRegion"),
      Rowwise("zeCommandListAppendMemoryCopy");
  ASSERT_OK(olxMemcpy3D(Queue, &Wide, &From, 1, Rows, 1));
  ASSERT_OK(olxMemcpy3D(Queue, &Back, &Wide, 1, Rows, 1));
  EXPECT_EQ(Regions(), 4U);
  EXPECT_EQ(Rowwise(), 0U);
  EXPECT_TRUE(sameBytes(read(Tight + Rows, Rows), noise(Rows)));
}

TEST_F(Lists, OfTheCallersKeepOrderEvenIfUnorderedAndMustBeOfTheContext) {
  const ze_command_queue_desc_t Unordered = {
      .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .ordinal = 1};
  ze_command_list_handle_t List = nullptr;
  ASSERT_ZE(zeCommandListCreateImmediate,
            nativeOf<ze_context_handle_t>(Context),
            deviceInfo<ze_device_handle_t>(OL_DEVICE_INFO_NATIVE_HANDLE),
            &Unordered, &List);
  ol_queue_handle_t Wrapped = nullptr;
  EXPECT_FAILS(olxWrapQueue(Workspace(Device).Context, Device, List, &Wrapped),
               INVALID_ARGUMENT, "context");
  EXPECT_FAILS(olxWrapQueue(Context, Device, nullptr, &Wrapped),
               INVALID_ARGUMENT);
  ASSERT_OK(olxWrapQueue(Context, Device, List, &Wrapped));

  uint32_t *Words = shared(3);
  const Paused Backlog;
  ASSERT_OK(fill(Wrapped, Words, 7));
  ASSERT_ZE(zeCommandListAppendMemoryCopy, List, Words + 1, Words, 4, nullptr,
            0, nullptr);
  ASSERT_OK(
      launch(Wrapped, kernel("copyWords"), OneItem, Words + 2, Words + 1, 0));
  Paused::resume();
  ASSERT_OK(olDestroyQueue(Wrapped));
  ASSERT_ZE(zeCommandListDestroy, List);
  EXPECT_EQ(Words[2], 7U);
}

TEST_F(Lists, TimeEventsAcrossTheClocksWrap) {
  constexpr uint64_t Second = 19'200'000;
  const auto StampAt = [&](uint64_t Ticks) {
    FAKE(fakeZeSetClock, Ticks);
    ol_event_handle_t Event = newEvent(Queue, OL_EVENT_FLAGS_ENABLE_PROFILING);
    must(olSyncEvent(Event));
    return Event;
  };
  ol_event_handle_t Start = StampAt((uint64_t(1) << 36) - 600 * Second);
  float Milliseconds = 0;
  ASSERT_OK(olGetEventElapsedTime(Start, StampAt(600 * Second), &Milliseconds));
  // The watchdog bounds how far the clock can run on.
  EXPECT_NEAR(Milliseconds, 1'200'000, 90'000);
}

class Modes : public UninitializedTest,
              public testing::WithParamInterface<const char *> {
protected:
  Modes() { openSession(); }
  const ScopedVariable Mode = {ModeVariable, GetParam()};
};

TEST_P(Modes, KeepAnEventUntilItsWaitersAreDone) {
  Workspace Space(deviceUnderTest());
  ol_queue_handle_t Waiter = Space.newQueue();
  uint32_t *Words = Space.shared(2);
  // The waiter's commands stay with the driver, naming events long signalled.
  BusyKernel Busy(Space, Waiter);
  for (uint32_t Round = 1; Round <= 200; ++Round) {
    const Paused Late;
    ASSERT_OK(Space.fill(Space.Queue, Words, Round));
    Space.chain(Space.Queue, Waiter);
    Paused::resume();
    ASSERT_OK(olSyncQueue(Space.Queue));
  }
  ASSERT_OK(Space.launch(Waiter, Space.kernel("copyWords"), OneItem, Words + 1,
                         Words, 0));
  Busy.open();
  ASSERT_OK(olSyncQueue(Waiter));
  EXPECT_EQ(Words[1], 200U);
}

TEST_P(Modes, ReuseEventsOfQueuesThatAreNeverSynced) {
  Workspace Space(deviceUnderTest());
  ol_queue_handle_t Waiter = Space.newQueue();
  uint32_t *Word = Space.shared();
  for (uint32_t Round = 0; Round < 1000; ++Round) {
    const Paused Late;
    ASSERT_OK(Space.fill(Space.Queue, Word, Round));
    ol_event_handle_t Event = Space.newEvent(Space.Queue);
    ASSERT_OK(olWaitEvents(Waiter, &Event, 1));
    Paused::resume();
    pollUntil([&] { return isComplete(Event); });
    ASSERT_OK(olDestroyEvent(Event));
  }
  EXPECT_LT(FAKE(fakeZeLive, "event"), 500U);
}

INSTANTIATE_TEST_SUITE_P(Asynchronous, Modes,
                         testing::Values("inorder", "async"));

using ModeSetting = UninitializedTest;

TEST_F(ModeSetting, ChoosesTheListInAnyLetterCase) {
  for (auto [Name, Flags] : {std::pair("", InOrderFlag | OffloadFlag),
                             {"InOrder", InOrderFlag | OffloadFlag},
                             {"ASYNC", OffloadFlag},
                             {"Sync", InOrderFlag | OffloadFlag}}) {
    const ScopedVariable Mode(ModeVariable, Name);
    openSession();
    Workspace(deviceUnderTest()).expectWorking();
    EXPECT_EQ(FAKE(fakeZeLastCalls).ListFlags, Flags) << Name;
    closeSession();
  }
}

TEST_F(ModeSetting, OfSyncEndsEachOperationBeforeItReturns) {
  const ScopedVariable Mode(ModeVariable, "sync");
  openSession();
  Workspace Space(deviceUnderTest());
  uint32_t *Word = Space.shared();
  ASSERT_OK(Space.fill(Space.Queue, Word, 1));
  EXPECT_EQ(*Word, 1U);
  ASSERT_OK(Space.launch(Space.Queue, Space.kernel("slowAdd"), OneItem, 1000000,
                         1, Word, Word));
  EXPECT_EQ(*Word, 1000001U);
  EXPECT_FAILS(Space.launch(Space.Queue, Space.kernel("trapAtOnce"), OneItem),
               UNKNOWN, "trapAtOnce", "trapped");
}

TEST_F(ModeSetting, OfAnyOtherValueListsTheThree) {
  const ScopedVariable Mode(ModeVariable, "ordered");
  EXPECT_FAILS(olInit(nullptr), INVALID_VALUE, ModeVariable, "'ordered'",
               "inorder, async or sync");
}

} // namespace
} // namespace offload::test
