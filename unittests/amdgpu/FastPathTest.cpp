// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the common calls cost, in packets, signals and allocations.

#include "KernelTypes.h"
#include "amdgpu/HeapCount.h"
#include "amdgpu/SimulatedTest.h"

#include <malloc.h>

namespace offload::test {
namespace {

class FastPaths : public CountingTest {
protected:
  /// Leaves the pools with what a full ring needs.
  template <typename Fn> void warmUp(Fn Launch) {
    {
      const PausedGpu Paused;
      for (int Round = 0; Round < SmallRing - 1; ++Round)
        must(Launch());
    }
    for (int Round = 0; Round < 4 * SmallRing; ++Round)
      must(Launch());
    must(olSyncQueue(Queue));
  }

  static void expectNothingMade(const Tally &Since) {
    for (FakeKfdCounter Each :
         {FakeKfdSignalsMade, FakeKfdAllocationsMade, FakeKfdGrants,
          FakeKfdHandlers, FakeKfdLiveRings, FakeKfdInterruptEvents})
      EXPECT_EQ(Since[Each], 0) << "counter " << Each;
  }

  ol_symbol_handle_t Store = kernel("storeValue");
  uint32_t *Word = shared();
};

TEST_F(FastPaths, EventOfAnIdleQueueCostsNoPacketAndNoSignal) {
  ol_queue_handle_t Fresh = newQueue(), Waiter = newQueue();
  ASSERT_OK(launch(Queue, Store, OneItem, Word, 1));
  ASSERT_OK(olSyncQueue(Queue));
  const Tally Since;
  for (ol_queue_handle_t Idle : {Fresh, Queue}) {
    ol_event_handle_t Event = newEvent(Idle);
    EXPECT_TRUE(isComplete(Event));
    ASSERT_OK(olWaitEvents(Waiter, &Event, 1));
    ASSERT_OK(olSyncEvent(Event));
    ASSERT_OK(olSyncQueue(Waiter));
    ASSERT_OK(olDestroyEvent(Event));
  }
  EXPECT_EQ(Since[FakeKfdPackets], 0);
  expectNothingMade(Since);
}

TEST_F(FastPaths, EventOfABusyQueueCostsNoneEither) {
  PausedGpu Paused;
  ASSERT_OK(launch(Queue, Store, OneItem, Word, 1));
  const Tally Since;
  ol_event_handle_t Event = newEvent(Queue);
  EXPECT_FALSE(isComplete(Event));
  EXPECT_FALSE(isIdle(Queue));
  Paused.resume();
  ASSERT_OK(olSyncEvent(Event));
  EXPECT_EQ(*Word, 1U);
  EXPECT_EQ(Since[FakeKfdPackets], 0);
  expectNothingMade(Since);
}

TEST_F(FastPaths, WarmLaunchCostsOnePacketOneDoorbellAndNoAllocation) {
  const auto Launch = [&] { return launch(Queue, Store, OneItem, Word, 7); };
  warmUp(Launch);
  const Tally Since;
  for (int64_t Launches = 1; Launches <= 20; ++Launches) {
    EXPECT_EQ(heapAllocationsOfTheLibrary([&] { must(Launch()); }), 0U);
    EXPECT_EQ(Since[FakeKfdPackets], Launches);
    EXPECT_EQ(Since[FakeKfdDoorbells], Launches);
  }
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(Since[FakeKfdPackets], 20);
  expectNothingMade(Since);
#ifndef OFFLOAD_SANITIZED
  EXPECT_GT(heapAllocationsOfTheLibrary([&] { newQueue(); }), 0U);
#endif
}

TEST_F(FastPaths, LargeArgumentsArePooledToo) {
  ol_symbol_handle_t Copy = kernel("takeLarge", "Resources");
  auto *Out = shared<uint8_t>();
  const auto Launch = [&] {
    return launch(Queue, Copy, OneGroup, ByteBlock<4100>{}, Out);
  };
  warmUp(Launch);
  const Tally Since;
  for (int Round = 0; Round < 200; ++Round) {
    ASSERT_OK(Launch());
    if (Round % 32 == 0)
      ASSERT_OK(olSyncQueue(Queue));
  }
  expectNothingMade(Since);
}

TEST_F(FastPaths, HundredThousandLaunchesThroughTheSmallRingEndRight) {
  constexpr uint32_t Launches = 100'000;
  ASSERT_STREQ(std::getenv("LIBOMPTARGET_AMDGPU_HSA_QUEUE_SIZE"), "64");
  // Each reads what the two before it wrote, at a place that it is told.
  ol_symbol_handle_t Step = kernel("fibonacci");
  uint32_t *Values = allocate(Launches);
  const Tally FromCold;
  int64_t Memory = 0;
  for (uint32_t Index = 0; Index < Launches; ++Index) {
    ASSERT_OK(launch(Queue, Step, OneItem, Index, Values));
    if (Index % 7 == 0)
      ASSERT_OK(olDestroyEvent(newEvent(Queue)));
    if (Index == 1000)
      Memory = static_cast<int64_t>(mallinfo2().uordblks);
  }
  EXPECT_EQ(FromCold[FakeKfdPackets], Launches);
  EXPECT_LE(FromCold[FakeKfdSignalsMade], SmallRing + 4);
  EXPECT_LE(FromCold[FakeKfdAllocationsMade], 1);
  EXPECT_EQ(FromCold[FakeKfdHandlers], 0);
  // Less than three bytes for each launch.
  EXPECT_LT(static_cast<int64_t>(mallinfo2().uordblks) - Memory, 256 << 10);

  std::vector<uint32_t> Wanted = {0, 1};
  while (Wanted.size() < Launches)
    Wanted.push_back(Wanted.end()[-1] + Wanted.end()[-2]);
  EXPECT_TRUE(read(Values, Launches) == Wanted);
}

TEST_F(FastPaths, WaitIsOneBarrierPacketThatTheGpuResolvesAlone) {
  ol_queue_handle_t Waiter = newQueue();
  ol_symbol_handle_t Copy = kernel("copyWords");
  uint32_t *Out = shared();
  PausedGpu Paused;
  ASSERT_OK(launch(Queue, Store, OneItem, Word, 5));
  const Tally Since;
  chain(Queue, Waiter);
  ASSERT_OK(launch(Waiter, Copy, OneItem, Out, Word, 1));
  EXPECT_EQ(Since[FakeKfdBarrierPackets], 1);
  EXPECT_EQ(Since[FakeKfdPackets], 2);
  Paused.resume();
  // No call of the library's can help it along.
  pollUntil([&] { return std::atomic_ref(*Out) == 5; });
  EXPECT_EQ(Since[FakeKfdHandlers], 0);
}

TEST_F(FastPaths, CopiesAndKernelsFollowEachOtherWithoutTheHost) {
  constexpr size_t Words = LargeCopy / 4;
  uint32_t *In = shared(Words), *Out = shared(Words);
  uint32_t *First = allocate(Words), *Second = allocate(Words);
  ol_symbol_handle_t Copy = kernel("copyWords");
  std::ranges::copy(sequence(Words, 1), In);
  PausedGpu Paused;
  const Tally Since;
  ASSERT_OK(upload(Queue, First, In, LargeCopy));
  ASSERT_OK(launch(Queue, Copy, line(Words / 64, 64), Second, First, 1));
  ASSERT_OK(download(Queue, Out, Second, LargeCopy));
  ASSERT_OK(launch(Queue, Store, OneItem, Word, 1));
  EXPECT_EQ(Since[FakeKfdCopies], 2);
  Paused.resume();
  pollUntil([&] { return std::atomic_ref(*Word) == 1; });
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(std::vector(Out, Out + Words), sequence(Words, 1));
  EXPECT_EQ(Since[FakeKfdDmaBytes], 2 * int64_t{LargeCopy});
  EXPECT_EQ(Since[FakeKfdWeakPackets], 0);
  EXPECT_EQ(Since[FakeKfdUnorderedPackets], 0);
}

TEST_F(FastPaths, FillOfAnyShapeIsOnePacket) {
  auto *Bytes = allocate<uint8_t>(MiB);
  const Tally Since;
  ASSERT_OK(olMemFill(Queue, Bytes + 1, 3, "abc", 300'000));
  EXPECT_EQ(Since[FakeKfdPackets], 1);
  EXPECT_EQ(Since[FakeKfdCopies], 0);
  EXPECT_EQ(read(Bytes + 299'998, 3), (std::vector<uint8_t>{'a', 'b', 'c'}));
}

TEST_F(FastPaths, StridedCopyWithOddPitchesIsOnePacket) {
  constexpr size_t Rows = 10'000;
  auto *From = shared<uint8_t>(3 * Rows);
  auto *To = allocate<uint8_t>(5 * Rows);
  From[3 * (Rows - 1)] = 9;
  const olx_strided_memory_t Source = {sizeof(Source), From, nullptr, 3,
                                       3 * Rows};
  const olx_strided_memory_t Target = {sizeof(Target), To, Device, 5, 5 * Rows};
  const Tally Since;
  ASSERT_OK(olxMemcpy3D(Queue, &Target, &Source, 1, Rows, 1));
  EXPECT_EQ(Since[FakeKfdPackets], 1);
  EXPECT_EQ(Since[FakeKfdCopies], 0);
  EXPECT_EQ(read(To + 5 * (Rows - 1), 1)[0], 9);
}

TEST_F(FastPaths, ThousandsOfEventsTakeNoneOfTheDriversAndKeepTheirSignals) {
  std::vector<ol_event_handle_t> Events(5000);
  ASSERT_OK(launch(Queue, Store, OneItem, Word, 0));
  const Tally Since;
  for (ol_event_handle_t &Each : Events)
    Each = newEvent(Queue, OL_EVENT_FLAGS_ENABLE_PROFILING);
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(Since[FakeKfdInterruptEvents], 0);
  EXPECT_EQ(Since[FakeKfdHandlers], 0);
  // A signal that went on to other work would show a later time.
  for (size_t Index = 1; Index < Events.size(); ++Index) {
    float Milliseconds = 0;
    ASSERT_OK(
        olGetEventElapsedTime(Events[Index - 1], Events[Index], &Milliseconds));
    ASSERT_GT(Milliseconds, -0.01F);
  }
}

} // namespace
} // namespace offload::test
