// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs of launches become graphs, and no correct program can tell.

#include "CudaTest.h"
#include "Limits.h"
#include "support/Images.h"
#include "support/Process.h"
#include "support/Scale.h"

#include <thread>
#include <unistd.h>

namespace offload::test {
namespace {

class Batches : EagerBatching, public DeviceTest {
protected:
  void step(ol_queue_handle_t On, uint32_t Count = 1) {
    while (Count-- > 0) {
      ++Next;
      Expected = Expected * 10 + Next;
      must(launch(On, Append, OneItem, Word, Next));
    }
  }
  uint32_t word() const { return std::atomic_ref(*Word); }

  /// Repeats \p Round until it makes the driver call \p Function.
  static void untilItCalls(const char *Function,
                           const std::function<void()> &Round) {
    pollUntil(
        [&] { return driverCallsIn(Round, Function) != 0 || HasFailure(); });
  }
  /// Calls \p Then some times, each just after launches that were only
  /// collected.
  void whileCollected(const std::function<void()> &Then) {
    for (int Times = 0; Times < 20; ++Times) {
      pollUntil([&] {
        must(olSyncQueue(Queue));
        return driverCallsIn([&] { step(Queue, 3); }) == 0;
      });
      Then();
    }
  }
  void roundOf(uint32_t Count) {
    step(Queue, Count);
    must(olSyncQueue(Queue));
    EXPECT_EQ(word(), Expected);
  }

  ol_symbol_handle_t Append = kernel("appendAtomically", "Sequence");
  uint32_t *const Word = shared();
  uint32_t Next = 0, Expected = 0;
};

TEST_F(Batches, RunOfLaunchesIsOneGraphWithNewArguments) {
  pollUntil([&] {
    uint64_t Plain = 0;
    const uint64_t Graphs = driverCallsIn(
        [&] { Plain = driverCallsIn([&] { roundOf(6); }, "cuLaunchKernelEx"); },
        "cuGraphLaunch");
    return Graphs == 1 && Plain == 0;
  });
}

TEST_F(Batches, OnlyNodesThatDifferAreUpdated) {
  ol_symbol_handle_t Count = kernel("countGroups");
  uint32_t *Total = shared(), Launched = 0;
  pollUntil([&] {
    const auto Round = [&] {
      for (int Index = 0; Index < 5; ++Index, ++Launched)
        must(launch(Queue, Count, OneItem, Total));
      roundOf(1);
    };
    return driverCallsIn(Round, "cuGraphExecKernelNodeSetParams") == 1;
  });
  EXPECT_EQ(*Total, Launched);
}

TEST_F(Batches, KernelsAndGridsMayChange) {
  ol_symbol_handle_t Count = kernel("countGroups");
  uint32_t *Total = shared(), Groups = 0, Round = 0;
  for (int Times = 0; Times < 10; ++Times)
    untilItCalls("cuGraphLaunch", [&] {
      for (uint32_t Index = 0, Bits = ++Round; Index < 4; ++Index, Bits /= 2)
        if (Bits % 2 == 0) {
          step(Queue);
        } else {
          Groups += 1 + Round % 3;
          must(launch(Queue, Count, line(1 + Round % 3, 1), Total));
        }
      roundOf(0);
      EXPECT_EQ(*Total, Groups);
    });
}

TEST_F(Batches, WorkStartsByItself) {
  whileCollected([&] { pollUntil([&] { return word() == Expected; }); });
}

TEST_F(Batches, NothingWaitsForAQueueWhoseDriverIsFull) {
  ol_symbol_handle_t Nothing = kernel("doNothing");
  auto *Rows = allocate<uint8_t>(64);
  const olx_strided_memory_t Strided = {sizeof(Strided), Rows, Device, 8, 32};
  roundOf(1);
  for (int NumFills : {0, 300}) {
    ol_queue_handle_t Full = newQueue();
    BusyKernel Busy(*this, Full);
    std::atomic<bool> IsOver = false;
    std::atomic<ol_event_handle_t> Last = nullptr;
    const uint64_t Before = CUDA(fakeCudaCalls)(nullptr);
    std::promise<pid_t> Started;
    std::thread Submitter([&] {
      Started.set_value(gettid());
      for (int Index = 0; Index < NumFills; ++Index)
        must(olxMemFill3D(Full, &Strided, 3, "abc", 6, 2, 2));
      while (!IsOver) {
        must(launch(Full, Nothing, OneItem));
        Last = newEvent(Full);
      }
    });
    pollUntil([&, Thread = Started.get_future().get()] {
      return CUDA(fakeCudaCalls)(nullptr) - Before >
                 fakecuda::limits::StreamDepth &&
             isAsleep(Thread);
    });
    for (int Round = 0; Round < 20; ++Round) {
      step(Queue, 2);
      pollUntil([&] { return word() == Expected; });
      if (ol_event_handle_t Event = Last) {
        EXPECT_OK(olWaitEvents(newQueue(), &Event, 1));
        EXPECT_FALSE(isComplete(Event));
      }
    }
    if (NumFills != 0)
      ask<CUstream>(olGetQueueInfo, Queue, OL_QUEUE_INFO_NATIVE_HANDLE);
    IsOver = true;
    Busy.open();
    Submitter.join();
    ASSERT_OK(olSyncQueue(Full));
  }
}

TEST_F(Batches, GoOnInAQueueThatIsNeverSynced) {
  untilItCalls("cuEventQuery", [&] { step(Queue, 100); });
  untilItCalls("cuGraphLaunch", [&] { step(Queue, 100); });
  roundOf(0);
}

TEST_F(Batches, KernelsOnForeignMemoryReachTheDriverAtOnce) {
  CUcontext Primary = nullptr;
  CUdeviceptr Foreign = 0;
  ASSERT_CU(CUDA(cuDevicePrimaryCtxRetain)(&Primary, 0));
  ASSERT_CU(CUDA(cuCtxSetCurrent)(Primary));
  ASSERT_CU(CUDA(cuMemAlloc)(&Foreign, 4));
  whileCollected([] {});
  roundOf(0);
  const auto Use = [&] {
    step(Queue);
    must(launch(Queue, Append, OneItem, Foreign, 1U));
  };
  EXPECT_GE(driverCallsIn(Use), 2U);
  ASSERT_CU(CUDA(cuMemFree)(Foreign));
  EXPECT_EQ(word(), Expected);
  roundOf(1);
  ASSERT_CU(CUDA(cuCtxSetCurrent)(nullptr));
  ASSERT_CU(CUDA(cuDevicePrimaryCtxRelease)(0));
}

TEST_F(Batches, EventWaitsForNoLaterKernel) {
  ol_symbol_handle_t Spin = kernel("waitForFlag");
  uint32_t *Flag = shared();
  ol_queue_handle_t Other = newQueue();
  for (bool ByAnotherQueue : {false, true})
    untilItCalls("cuGraphExecEventRecordNodeSetEvent", [&] {
      // Building a graph needs a round in which nothing spins.
      for (uint32_t IsOpen : {1, 0}) {
        *Flag = IsOpen;
        step(Queue, 2);
        ol_event_handle_t Between = newEvent(Queue);
        must(launch(Queue, Spin, OneItem, Flag));
        if (ByAnotherQueue)
          must(olWaitEvents(Other, &Between, 1));
        must(ByAnotherQueue ? olSyncQueue(Other) : olSyncEvent(Between));
        EXPECT_EQ(word(), Expected);
        EXPECT_TRUE(IsOpen || !isIdle(Queue));
        std::atomic_ref(*Flag).store(1);
        must(olSyncQueue(Queue));
        must(olDestroyEvent(Between));
      }
    });
}

TEST_F(Batches, EventIsNotCompleteBeforeItsWork) {
  whileCollected([&] {
    const Pause Paused;
    step(Queue);
    ol_event_handle_t Event = newEvent(Queue);
    step(Queue);
    EXPECT_FALSE(isComplete(Event));
    EXPECT_FALSE(isIdle(Queue));
  });
}

TEST_F(Batches, DestroyedEventsNeverMeetTheDriver) {
  pollUntil([&] {
    const auto Round = [&] {
      for (int Index = 0; Index < 4; ++Index) {
        step(Queue);
        must(olDestroyEvent(newEvent(Queue)));
      }
      roundOf(0);
    };
    return driverCallsIn(Round, "cuEventRecord") == 0;
  });
}

TEST_F(Batches, SmallCopiesAndFillsJoin) {
  uint32_t *OnDevice = allocate(32), *Moved = allocate(32), Round = 0;
  ol_symbol_handle_t Add = kernel("addPositions");
  pollUntil([&] {
    uint64_t Graphs = 0, Copies = 0;
    const auto Body = [&] {
      std::vector<uint32_t> Sent = sequence(16, ++Round, 0);
      must(upload(Queue, OnDevice, Sent.data(), 64));
      std::ranges::fill(Sent, 0);
      must(fill(Queue, OnDevice + 16, Round, 16));
      must(olMemcpy(Queue, Moved, Device, OnDevice, Device, 128));
      must(launch(Queue, Add, line(1, 32), Moved));
      EXPECT_EQ(read(Moved, 32), sequence(32, Round));
    };
    Copies =
        driverCallsIn([&] { Graphs = driverCallsIn(Body, "cuGraphLaunch"); },
                      "cuMemcpyHtoDAsync");
    return Graphs == 1 && Copies == 0;
  });
}

TEST_F(Batches, CopyBesideARunningKernelNeedsNoRoomOnTheDevice) {
  uint32_t *OnDevice = allocate(1);
  const BusyKernel Busy(*this, newQueue());
  whileCollected([&] {
    must(olSyncQueue(Queue));
    EXPECT_EQ(driverCallsIn([&] { must(upload(Queue, OnDevice, &Next, 4)); },
                            "cuMemcpyHtoDAsync"),
              1U);
  });
}

TEST_F(Batches, CollectedCopyThatAKernelOvertakesNeedsNoRoomEither) {
  uint32_t *OnDevice = allocate(1), Value = 0;
  ol_queue_handle_t Other = newQueue();
  kernel("waitForFlag");
  pollUntil([&] {
    roundOf(2);
    uint64_t AtOnce = 0;
    std::optional<BusyKernel> Busy;
    const auto Round = [&] {
      uint32_t Sent = ++Value;
      AtOnce = driverCallsIn([&] { must(upload(Queue, OnDevice, &Sent, 4)); },
                             "cuMemcpyHtoDAsync");
      Sent = 0;
      Busy.emplace(*this, Other);
      EXPECT_EQ(read(OnDevice, 1)[0], Value);
    };
    const uint64_t Copies = driverCallsIn(Round, "cuMemcpyHtoDAsync");
    Busy.reset();
    must(olSyncQueue(Other));
    return AtOnce == 0 && Copies == 1;
  });
}

TEST_F(Batches, NoneIsBuiltBesideARunningKernel) {
  const BusyKernel Busy(*this, newQueue());
  EXPECT_EQ(driverCallsIn([&] { whileCollected([] {}); },
                          "cuGraphInstantiateWithFlags"),
            0U);
}

TEST_F(Batches, EndOnceANativeHandleIsKnown) {
  ol_queue_handle_t Other = newQueue();
  pollUntil([&] {
    roundOf(0);
    return driverCallsIn([&] { step(Queue, 3); }) == 0;
  });
  const auto Native =
      ask<CUcontext>(olGetContextInfo, Context, OL_CONTEXT_INFO_NATIVE_HANDLE);
  ASSERT_CU(CUDA(cuCtxSetCurrent)(Native));
  for (ol_queue_handle_t On : {Queue, Other}) {
    ASSERT_CU(CUDA(cuCtxSynchronize)());
    EXPECT_EQ(word(), Expected);
    EXPECT_EQ(driverCallsIn([&] { step(On, 20); }, "cuLaunchKernelEx"), 20U);
  }
  ASSERT_CU(CUDA(cuCtxSetCurrent)(nullptr));
}

TEST_F(Batches, RefusalsComeAtOnce) {
  ol_symbol_handle_t New = kernel("doNothing");
  whileCollected([&] {
    EXPECT_FAILS(launch(Queue, Append, line(1, 4096), Word, Next),
                 INVALID_ARGUMENT);
    pollUntil([&] { return word() == Expected; });
    const FailingCalls Refusing("cuLaunchKernelEx",
                                CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    EXPECT_FAILS(launch(Queue, New, OneItem), OUT_OF_RESOURCES, "doNothing");
  });
  roundOf(1);
}

TEST_F(Batches, LateRefusalFailsTheQueueAndNamesItsKernels) {
  ol_result_t Result = nullptr;
  pollUntil([&] {
    Queue = newQueue();
    roundOf(2);
    const FailingCalls Refusing("cuLaunchKernelEx",
                                CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    if (launch(Queue, Append, OneItem, Word, 0U))
      return false;
    Result = olSyncQueue(Queue);
    // A kept graph runs it without that call.
    if (!Result)
      Expected *= 10;
    return Result != nullptr;
  });
  EXPECT_FAILS(Result, OUT_OF_RESOURCES, "appendAtomically");
  EXPECT_FAILS(olSyncQueue(Queue), OUT_OF_RESOURCES);
  EXPECT_FAILS(launch(Queue, Append, OneItem, Word, 0U), OUT_OF_RESOURCES);
}

TEST_F(Batches, GraphsGoWithTheirProgram) {
  ol_program_handle_t Program = load(readImage("Sequence.bin"));
  Append = symbol(Program, "appendAtomically");
  const uint64_t Built =
      driverCallsIn([&] { untilItCalls("cuGraphLaunch", [&] { roundOf(4); }); },
                    "cuGraphInstantiateWithFlags");
  step(Queue, 4);
  EXPECT_GE(driverCallsIn([&] { must(olDestroyProgram(Program)); },
                          "cuGraphExecDestroy"),
            Built);
  EXPECT_EQ(word(), Expected);
}

TEST_F(Batches, EverNewSequencesKeepABoundedNumberOfNodes) {
  const ol_symbol_handle_t Kernels[] = {kernel("countGroups"),
                                        kernel("storeIds")};
  uint32_t *Out = shared();
  uint64_t Seed = 1;
  const auto Run = [&] {
    for (int Round = 0; Round < (isSanitized() ? 100 : 2000); ++Round) {
      for (uint8_t Choice : noise(8 + Round % 16, ++Seed))
        must(launch(Queue, Kernels[Choice % 2], OneItem, Out));
      must(olSyncQueue(Queue));
    }
  };
  // None is old enough yet to make room for another.
  EXPECT_LE(driverCallsIn(Run, "cuGraphAddKernelNode"), 4096U);
}

} // namespace
} // namespace offload::test
