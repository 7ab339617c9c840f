// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CudaTest.h"
#include "Limits.h"

namespace offload::test {
namespace {

/// Each test starts with a queue that has worked and is known to be idle.
class FastPaths : public CountingTest {
protected:
  FastPaths() {
    launchOn(Queue);
    must(olSyncQueue(Queue));
  }

  void launchOn(ol_queue_handle_t On) { must(launch(On, Nothing, OneItem)); }

  static uint64_t waitsSoFar() {
    uint64_t Total = 0;
    for (const char *Function :
         {"cuStreamSynchronize", "cuStreamQuery", "cuEventSynchronize",
          "cuEventQuery", "cuCtxSynchronize"})
      Total += CUDA(fakeCudaCalls)(Function);
    return Total;
  }

  ol_symbol_handle_t Nothing = kernel("doNothing");
  ol_queue_handle_t Other = newQueue();
};

#define EXPECT_NO_DRIVER_CALL(...)                                             \
  EXPECT_EQ(driverCallsIn([&] { __VA_ARGS__; }), 0U)

TEST_F(FastPaths, IdleQueueIsSyncedAndQueriedWithoutTheDriver) {
  EXPECT_NO_DRIVER_CALL(must(olSyncQueue(Queue)); EXPECT_TRUE(isIdle(Queue)));
}

TEST_F(FastPaths, EventOfAnIdleQueueNeverMeetsTheDriver) {
  EXPECT_NO_DRIVER_CALL({
    ol_event_handle_t Event = newEvent(Queue);
    EXPECT_TRUE(isComplete(Event));
    must(olSyncEvent(Event));
    must(olWaitEvents(Other, &Event, 1));
    must(olDestroyEvent(Event));
    must(olSyncQueue(Other));
  });
}

TEST_F(FastPaths, TimedEventIsAlwaysRecorded) {
  EXPECT_EQ(
      driverCallsIn([&] { newEvent(Queue, OL_EVENT_FLAGS_ENABLE_PROFILING); },
                    "cuEventRecord"),
      1U);
}

TEST_F(FastPaths, FinishedEventIsAwaitedWithoutTheDriver) {
  launchOn(Queue);
  ol_event_handle_t Earlier = newEvent(Queue);
  launchOn(Queue);
  ol_event_handle_t Later = newEvent(Queue);
  ASSERT_OK(olSyncEvent(Later));
  for (ol_event_handle_t Event : {Earlier, Later})
    EXPECT_NO_DRIVER_CALL(must(olWaitEvents(Other, &Event, 1));
                          must(olSyncEvent(Event)));
  EXPECT_NO_DRIVER_CALL(must(olSyncQueue(Queue)));
}

TEST_F(FastPaths, PendingEventCostsAWaitOnOtherQueuesOnly) {
  const Pause Paused;
  launchOn(Queue);
  ol_event_handle_t Event = newEvent(Queue);
  EXPECT_NO_DRIVER_CALL(must(olWaitEvents(Queue, &Event, 1)));
  EXPECT_EQ(driverCallsIn([&] { must(olWaitEvents(Other, &Event, 1)); },
                          "cuStreamWaitEvent"),
            1U);
  EXPECT_FALSE(isIdle(Other));
  EXPECT_FALSE(isComplete(newEvent(Other)));
}

TEST_F(FastPaths, RunningHostFunctionIsWorkThatTheDriverNeverSees) {
  const auto Hold = [&] {
    Gate Running(*this, Queue);
    Running.waitUntilReached();
    EXPECT_FALSE(isIdle(Queue));
    EXPECT_FALSE(isComplete(newEvent(Queue)));
    EXPECT_EQ(driverCallsIn([&] { launchOn(Queue); }, "cuLaunchKernelEx"), 0U);
  };
  EXPECT_EQ(driverCallsIn(Hold, "cuLaunchHostFunc"), 0U);
}

TEST_F(FastPaths, WarmAllocationAndFreeNeverMeetTheDriver) {
  for (ol_alloc_type_t Kind : AllKinds) {
    for (size_t Size : {size_t{256}, MiB, 64 * MiB}) {
      const auto Cycle = [&] {
        must(olMemFree(Context, allocate<char>(Size, Kind)));
      };
      Cycle();
      EXPECT_NO_DRIVER_CALL(Cycle(); Cycle());
    }
  }
}

TEST_F(FastPaths, PointerQueriesNeverMeetTheDriver) {
  const void *Known = allocate(1);
  size_t Size = 0;
  EXPECT_NO_DRIVER_CALL({
    askMemory<size_t>(Context, Known, OL_MEM_INFO_SIZE);
    EXPECT_FAILS(olGetMemInfoSize(Context, this, OL_MEM_INFO_SIZE, &Size),
                 NOT_FOUND);
  });
}

TEST_F(FastPaths, SubmissionsAddNoWait) {
  uint32_t *OnDevice = allocate(64), *Pinned = shared(64);
  const Pause Paused;
  const uint64_t Before = waitsSoFar();
  const auto Submit = [&] {
    for (int Round = 0; Round < 100; ++Round) {
      launchOn(Queue);
      must(upload(Queue, OnDevice, Pinned, 256));
      must(olMemFill(Queue, OnDevice, 3, "abc", 255));
      must(download(Queue, Pinned, OnDevice, 256));
    }
  };
  EXPECT_EQ(driverCallsIn(Submit, "cuEventRecord"), 0U);
  for (int Round = 0; Round < 100; ++Round)
    chain(Queue, Other);
  EXPECT_EQ(waitsSoFar(), Before);
}

TEST_F(FastPaths, FreeWaitsForNothingAndMarksBusyQueuesOnly) {
  void *Block = allocate(MiB);
  const Pause Paused;
  launchOn(Queue);
  EXPECT_LE(
      driverCallsIn([&] { must(olMemFree(Context, Block)); }, "cuEventRecord"),
      1U);
  EXPECT_NO_DRIVER_CALL(must(olSyncQueue(Other)));
}

TEST_F(FastPaths, LoopThatNeverSyncsNeedsBoundedMemory) {
  size_t Peak = 0;
  uint32_t *Word = shared();
  // Slow kernels, so that the loop runs well ahead of the GPU.
  for (int Round = 0; Round < 1000; ++Round) {
    uint32_t *Block = allocate(4 * MiB);
    ASSERT_OK(launch(Queue, kernel("slowAdd"), OneItem, 1000, 1, Word, Block));
    ASSERT_OK(olMemFree(Context, Block));
    Peak = std::max(Peak, CUDA(fakeCudaUsedMemory)(0));
  }
  EXPECT_LE(Peak, 1024 * MiB);
}

TEST_F(FastPaths, NativeEventsAndStreamsAreReused) {
  const size_t Events = CUDA(fakeCudaLive)(FakeCudaEvents);
  const size_t Streams = CUDA(fakeCudaLive)(FakeCudaStreams);
  for (int Round = 0; Round < 3000; ++Round) {
    launchOn(Queue);
    ASSERT_OK(olDestroyEvent(newEvent(Queue)));
  }
  for (int Round = 0; Round < 100; ++Round) {
    ol_queue_handle_t Dropped = newQueue();
    launchOn(Dropped);
    ol_event_handle_t Done = newEvent(Dropped);
    ASSERT_OK(olDestroyQueue(Dropped));
    pollUntil([&] { return isComplete(Done); });
    ASSERT_OK(olDestroyEvent(Done));
  }
  EXPECT_LE(CUDA(fakeCudaLive)(FakeCudaEvents), Events + 8);
  EXPECT_LE(CUDA(fakeCudaLive)(FakeCudaStreams), Streams + 8);
}

TEST_F(FastPaths, FullDriverQueueHoldsUpOnlyItsSubmitter) {
  std::optional<Pause> Paused(std::in_place);
  const uint64_t Before = CUDA(fakeCudaCalls)("cuLaunchKernelEx");
  inThreads(2, [&](unsigned Thread) {
    if (Thread == 0) {
      for (size_t Round = 0; Round <= fakecuda::limits::StreamDepth; ++Round)
        launchOn(Queue);
      return;
    }
    pollUntil([&] {
      return CUDA(fakeCudaCalls)("cuLaunchKernelEx") >
             Before + fakecuda::limits::StreamDepth;
    });
    EXPECT_FALSE(isIdle(Queue));
    launchOn(Other);
    Paused.reset();
  });
}

} // namespace
} // namespace offload::test
