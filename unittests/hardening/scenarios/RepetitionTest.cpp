// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Faults that show only after many rounds: leaks, and rare stale data.

#include "support/Backends.h"
#include "support/Images.h"
#include "support/LoadedLibrary.h"
#include "support/Process.h"
#include "support/Scale.h"
#include "support/Workspace.h"

#include <semaphore>

namespace offload::test {
namespace {

/// Runs the rounds in five parts. The first warms up. A leak grows the heap in
/// each of the others, while a pool or a cache does so only now and then. Since
/// that may be four times in a row, it takes twenty parts to fail.
void expectHeapLevelsOff(uint32_t Rounds, int64_t BytesPerRound,
                         const std::function<void(uint32_t)> &Round) {
  const uint32_t PerPart = Rounds / 5;
  int64_t LeastGrowth = INT64_MAX;
  const int64_t Bound = BytesPerRound * PerPart;
  for (uint32_t Part = 0; Part < (LeastGrowth < Bound ? 5 : 20); ++Part) {
    const int64_t Before = heapBytes();
    for (uint32_t Index = 0; Index < PerPart; ++Index) {
      Round(Part * PerPart + Index);
      if (testing::Test::HasFailure())
        return;
    }
    if (Part > 0)
      LeastGrowth = std::min(LeastGrowth, heapBytes() - Before);
  }
  EXPECT_LT(LeastGrowth, Bound);
}

/// A real NVIDIA GPU takes a third of a second to start. Kept up, it also keeps
/// whatever the library fails to give back.
class StartedGpu {
public:
  StartedGpu() {
    if (!IsNeeded)
      return;
    void *Primary = nullptr;
    EXPECT_EQ(reinterpret_cast<int (*)(void **, int)>(findInLoaded(
                  "libcuda.so.1", "cuDevicePrimaryCtxRetain"))(&Primary, Gpu),
              0);
  }
  StartedGpu(const StartedGpu &) = delete;
  ~StartedGpu() {
    if (IsNeeded)
      reinterpret_cast<int (*)(int)>(
          findInLoaded("libcuda.so.1", "cuDevicePrimaryCtxRelease_v2"))(Gpu);
  }

private:
  const bool IsNeeded = testedBackend().Kind == OL_PLATFORM_BACKEND_CUDA &&
                        testedBackend().isRealGpu();
  const int Gpu = static_cast<int>(testedDeviceIndex());
};

using Restarts = UninitializedTest;

TEST_F(Restarts, LeaveNoThreadsFilesOrMemoryAloneOrOnManyThreads) {
  const auto Cycle = [] {
    must(olInit(nullptr));
    Workspace(deviceUnderTest()).expectWorking();
    must(olShutDown());
  };
  Cycle();
  const StartedGpu Kept;
  Cycle();
  const size_t Threads = countInProc("task"), Files = countInProc("fd");
  const uint32_t Cycles = scaled(100, 10);
  expectHeapLevelsOff(Cycles, 512, [&](uint32_t) { Cycle(); });
  inThreads(8, [&](unsigned) {
    for (uint32_t Round = 0; Round <= Cycles / 8; ++Round)
      Cycle();
  });
  // A thread stays listed for a moment after it is joined.
  pollUntil([&] { return countInProc("task") <= Threads; });
  EXPECT_EQ(countInProc("fd"), Files);
}

using Repetition = DeviceTest;

TEST_F(Repetition, QueuesThatAreDroppedBusyLeaveNothing) {
  uint32_t *Word = shared();
  // A Gate would be kept until the test ends.
  std::binary_semaphore Opened(0);
  const auto Block = [](void *Data) {
    static_cast<std::binary_semaphore *>(Data)->acquire();
  };
  expectHeapLevelsOff(scaled(100'000, 5000), 16, [&](uint32_t Round) {
    ol_queue_handle_t Dropped = newQueue();
    must(olLaunchHostFunction(Dropped, Block, &Opened));
    EXPECT_OK(fill(Dropped, Word, Round + 1));
    ol_event_handle_t Done = newEvent(Dropped);
    EXPECT_OK(olDestroyQueue(Dropped));
    Opened.release();
    ASSERT_OK(olSyncEvent(Done));
    ASSERT_EQ(*Word, Round + 1);
    ASSERT_OK(olDestroyEvent(Done));
  });
}

TEST_F(Repetition, EventsThatAreOnlyPolledDoNotPileUp) {
  ol_symbol_handle_t Kernel = kernel("countGroups");
  uint32_t *Count = allocate(1), Rounds = 0;
  ASSERT_OK(fill(Queue, Count, 0));
  expectHeapLevelsOff(scaled(1'000'000, 5000), 16, [&](uint32_t) {
    must(launch(Queue, Kernel, OneItem, Count));
    ol_event_handle_t Event = newEvent(Queue);
    if (++Rounds % 250 == 0)
      pollUntil([&] { return isComplete(Event); });
    must(olDestroyEvent(Event));
  });
  EXPECT_EQ(read(Count, 1)[0], Rounds);
}

TEST_F(Repetition, ProgramsWithKernelsOfOneNameStayApartAndLeaveNothing) {
  const std::string Images[] = {readImage("Basic.bin"),
                                readImage("Namesake.bin")};
  uint32_t *Out = shared(64);
  expectHeapLevelsOff(scaled(1000, 30), 512, [&](uint32_t Round) {
    const ol_program_handle_t Loaded[] = {load(Images[0]), load(Images[1])};
    const uint32_t Kept = Round % 2;
    symbol(Loaded[1 - Kept], "storeIds");
    ASSERT_OK(olDestroyProgram(Loaded[1 - Kept]));
    ASSERT_OK(launch(Queue, symbol(Loaded[Kept], "storeIds"), OneGroup, Out));
    ASSERT_OK(olDestroyProgram(Loaded[Kept]));
    ASSERT_EQ(read(Out, 64), sequence(64, Kept));
  });
}

TEST_F(Repetition, KernelNeverSeesStaleDataAfterACallWithoutAQueue) {
  const uint32_t Rounds = scaled(200, 4), MostWords = scaled(16, 2) * MiB;
  const std::vector<uint32_t> Source = sequence(MostWords + Rounds);
  uint32_t *Words = allocate(MostWords), *Samples = shared(64);
  ol_symbol_handle_t Sample = kernel("copyWords");
  for (uint32_t Round = 0; Round < Rounds; ++Round) {
    const uint32_t Count = MiB / 4 << Round % 7, Stride = (Count - 1) / 63;
    // The last sample is the last word, which arrives last.
    const uint32_t First = (Count - 1) % 63;
    for (bool Fills : {false, true}) {
      ASSERT_OK(Fills ? fill(nullptr, Words, ~Round, Count)
                      : upload(nullptr, Words, &Source[Round], 4UL * Count));
      ASSERT_OK(
          launch(Queue, Sample, OneGroup, Samples, Words + First, Stride));
      ASSERT_EQ(read(Samples, 64), Fills ? sequence(64, ~Round, 0)
                                         : sequence(64, Round + First, Stride));
    }
  }
}

} // namespace
} // namespace offload::test
