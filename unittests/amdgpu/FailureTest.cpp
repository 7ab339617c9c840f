// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Faults, failed copies and shortages: each is an error, and wakes every
// waiter.

#include "amdgpu/SimulatedTest.h"

#include <hsa/hsa.h>

namespace offload::test {
namespace {

class Failures : public UninitializedTest {
protected:
  /// After a memory fault or a reset, ROCr is left as it is.
  ~Failures() override { closeSession(/*ExpectNothingLeft=*/!IsLost); }

  /// Has a thread in every kind of wait behind what \p Doom submits.
  static void expectAllWoken(Workspace &Space, ol_errc_t Code,
                             const std::string &Words,
                             const std::function<void()> &Doom) {
    ol_queue_handle_t Waiter = Space.newQueue(), Crowded = Space.newQueue();
    ol_symbol_handle_t Add = Space.kernel("countGroups");
    uint32_t *Count = Space.shared(LargeCopy / 4);
    auto *Ones = Space.allocate<uint8_t>(LargeCopy);
    must(Space.fill(nullptr, Ones, 1, LargeCopy));
    BusyKernel Busy(Space, Space.Queue);
    Doom();
    must(Space.download(Space.Queue, Count, Ones, LargeCopy));
    ol_event_handle_t Event = Space.newEvent(Space.Queue);
    for (ol_queue_handle_t Each : {Waiter, Crowded}) {
      must(olWaitEvents(Each, &Event, 1));
      must(Space.launch(Each, Add, OneItem, Count));
    }
    const Tally Since;
    const std::function<ol_result_t()> Waits[] = {
        [&] { return olSyncQueue(Space.Queue); },
        [&] { return olSyncEvent(Event); }, [&] { return olSyncQueue(Waiter); },
        [&] {
          for (;;)
            if (ol_result_t Result = Space.launch(Crowded, Add, OneItem, Count))
              return Result;
        }};
    inThreads(std::size(Waits) + 1, [&](unsigned Thread) {
      if (Thread < std::size(Waits)) {
        EXPECT_TRUE(failedWith(Waits[Thread](), Code, {Words})) << Thread;
        return;
      }
      pollUntil([&] { return Since[FakeKfdPackets] >= SmallRing - 3; });
      Busy.open();
    });
    EXPECT_EQ(*Count, 0U);
    EXPECT_OK(Space.destroyContext());
  }

  static void expectNoMoreGpus() {
    closeSession(false);
    openSession();
    EXPECT_TRUE(amdGpus().empty());
    EXPECT_NE(ask<std::string>(olGetPlatformInfo,
                               platformOf(OL_PLATFORM_BACKEND_AMDGPU),
                               OLX_PLATFORM_INFO_NO_DEVICES_REASON)
                  .find("memory fault or a reset"),
              std::string::npos);
    Workspace(hostDevice()).expectWorking();
  }

  bool IsLost = false;
};

TEST_F(Failures, TrapWakesEveryWaiterAndTheGpuWorksAfterARestart) {
  if (ranInOwnProcess())
    return;
  openSession();
  {
    Workspace Space(deviceUnderTest());
    ol_symbol_handle_t Trap = Space.kernel("trapAtOnce");
    expectAllWoken(Space, OL_ERRC_UNKNOWN, "HSA_STATUS_ERROR_EXCEPTION",
                   [&] { must(Space.launch(Space.Queue, Trap, OneItem)); });
  }
  closeSession();
  openSession();
  Workspace(deviceUnderTest()).expectWorking();
}

TEST_F(Failures, MemoryFaultNamesItsAddressAndEndsEveryGpu) {
  if (ranInOwnProcess())
    return;
  IsLost = true;
  openSession();
  {
    Workspace Space(amdGpus()[0]), Other(amdGpus()[1]);
    expectAllWoken(Space, OL_ERRC_UNKNOWN, "memory fault at 0xbad000", [&] {
      must(Space.launch(Space.Queue, Space.kernel("storeIds"), OneItem,
                        uintptr_t{0xBAD000}));
    });
    void *Memory = nullptr;
    EXPECT_FAILS(Other.tryAllocate(OL_ALLOC_TYPE_DEVICE, 1, &Memory), UNKNOWN,
                 "another GPU");
  }
  expectNoMoreGpus();
}

TEST_F(Failures, PageableMemoryIsOutOfAKernelsReach) {
  if (ranInOwnProcess())
    return;
  IsLost = true;
  openSession();
  Workspace Space(deviceUnderTest());
  uint32_t Word = 0;
  EXPECT_FAILS(Space.launch(nullptr, Space.kernel("storeIds"), OneItem, &Word),
               UNKNOWN, "memory fault", "storeIds");
}

TEST_F(Failures, FailedCopyWakesEveryWaiter) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  void *From = Space.shared<uint8_t>(LargeCopy);
  void *To = Space.allocate<uint8_t>(LargeCopy);
  expectAllWoken(Space, OL_ERRC_UNKNOWN, "copy by the DMA engine failed", [&] {
    KFD(fakeKfdFailNextCopy)(0);
    must(Space.upload(Space.Queue, To, From, LargeCopy));
  });
}

TEST_F(Failures, FailedCopyIsFoundWhenItIsTheLastWork) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  std::vector<uint8_t> Pageable(MiB);
  KFD(fakeKfdFailNextCopy)(0);
  EXPECT_FAILS(
      Space.download(nullptr, Pageable.data(), Space.allocate(MiB), MiB),
      UNKNOWN, "DMA");
}

TEST_F(Failures, NoMemoryForScratchWakesEveryWaiter) {
  if (ranInOwnProcess())
    return;
  // With more, ROCr would put some aside for scratch from the start.
  KFD(fakeKfdLimitMemory)(0, 64 * MiB);
  openSession();
  Workspace Space(deviceUnderTest());
  ol_symbol_handle_t Deep = Space.kernel("recurse", "Instructions");
  uint32_t *Out = Space.shared();
  expectAllWoken(Space, OL_ERRC_OUT_OF_RESOURCES, "OUT_OF_RESOURCES", [&] {
    KFD(fakeKfdLimitMemory)(0, 512 * KiB);
    must(Space.launch(Space.Queue, Deep, OneItem, Out, 3));
  });
}

TEST_F(Failures, ResetWakesAWaiter) {
  if (ranInOwnProcess())
    return;
  openSession();
  {
    Workspace Space(deviceUnderTest());
    BusyKernel Busy(Space, Space.Queue);
    // ROCr 5 does not listen for resets, so the simulator leaves that one be.
    IsLost = KFD(fakeKfdResetGpu)(0);
    if (!IsLost)
      return;
    EXPECT_FAILS(olSyncQueue(Space.Queue), UNKNOWN, "reset", "waitForFlag");
  }
  expectNoMoreGpus();
}

TEST_F(Failures, TrapReachesOnlyTheDependentQueuesOfAnotherGpu) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Failing(amdGpus()[0]), Other(amdGpus()[1]);
  ol_queue_handle_t Direct = Other.newQueue(), Indirect = Other.newQueue();
  ol_symbol_handle_t Trap = Failing.kernel("trapAtOnce");
  auto *OnHost = Other.shared<uint8_t>(LargeCopy);
  auto *OnDevice = Other.allocate<uint8_t>(LargeCopy);
  ASSERT_OK(Other.fill(nullptr, OnDevice, 9, LargeCopy));
  Other.expectWorking();

  BusyKernel Busy(Failing, Failing.Queue);
  ASSERT_OK(Failing.launch(Failing.Queue, Trap, OneItem));
  Workspace::chain(Failing.Queue, Direct);
  ASSERT_OK(Other.download(Direct, OnHost, OnDevice, LargeCopy));
  Workspace::chain(Direct, Indirect);
  ASSERT_OK(Other.fill(Indirect, OnHost, 1));
  Busy.open();
  for (ol_queue_handle_t Each : {Indirect, Direct}) {
    EXPECT_FAILS(olSyncQueue(Each), UNKNOWN, "trapped", "trapAtOnce");
    EXPECT_OK(olDestroyQueue(Each));
  }
  // Its engine for downloads waits for good, so these must go another way.
  for (int Round = 0; Round < 3; ++Round) {
    Other.Queue = Other.newQueue();
    EXPECT_EQ(Other.read(OnDevice, LargeCopy),
              std::vector<uint8_t>(LargeCopy, 9));
    Other.expectWorking();
  }
  EXPECT_EQ(*OnHost, 0);
}

TEST_F(Failures, TrapOfAQueueWithoutARingIsFound) {
  if (ranInOwnProcess({"LIBOMPTARGET_AMDGPU_NUM_HSA_QUEUES=1"}))
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  ol_symbol_handle_t Trap = Space.kernel("trapAtOnce");
  ol_queue_handle_t Spinning = Space.newQueue();
  const BusyKernel Busy(Space, Spinning);
  const Tally Since;
  ASSERT_OK(Space.launch(Space.Queue, Trap, OneItem));
  EXPECT_FAILS(olSyncQueue(Spinning), UNKNOWN, "trapAtOnce");
  EXPECT_EQ(Since[FakeKfdStoppedRings], count(FakeKfdLiveRings));
}

TEST_F(Failures, TrapStopsARingThatWasHandedOutAndLeavesItsHandle) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  ol_symbol_handle_t Trap = Space.kernel("trapAtOnce");
  ol_queue_handle_t Exposed = Space.newQueue();
  auto *Ring =
      ask<hsa_queue_t *>(olGetQueueInfo, Exposed, OL_QUEUE_INFO_NATIVE_HANDLE);
  const BusyKernel Busy(Space, Exposed);
  const Tally Since;
  ASSERT_OK(Space.launch(Space.Queue, Trap, OneItem));
  EXPECT_FAILS(olSyncQueue(Exposed), UNKNOWN, "trapAtOnce");
  EXPECT_EQ(Since[FakeKfdStoppedRings], count(FakeKfdLiveRings));
  EXPECT_EQ(ROCR(hsa_queue_load_write_index_relaxed)(Ring), 1U);
}

TEST_F(Failures, TrapInAWrappedRingEndsItsWaits) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  hsa_queue_t *Theirs = nullptr;
  ASSERT_EQ(ROCR(hsa_queue_create)(
                {Space.deviceInfo<uint64_t>(OL_DEVICE_INFO_NATIVE_HANDLE)}, 64,
                HSA_QUEUE_TYPE_MULTI,
                [](hsa_status_t, hsa_queue_t *, void *) {}, nullptr, 0, 0,
                &Theirs),
            HSA_STATUS_SUCCESS);
  ol_queue_handle_t Wrapped = nullptr;
  ASSERT_OK(olxWrapQueue(Space.Context, Space.Device, Theirs, &Wrapped));
  ASSERT_OK(Space.launch(Wrapped, Space.kernel("trapAtOnce"), OneItem));
  EXPECT_FAILS(olSyncQueue(Wrapped), UNKNOWN, "wrapped ring has stopped",
               "trapAtOnce");
  EXPECT_OK(Space.destroyContext());
  EXPECT_EQ(ROCR(hsa_queue_destroy)(Theirs), HSA_STATUS_SUCCESS);
}

TEST_F(Failures, MemoryFaultStopsTheKernelsOfAnotherGpu) {
  if (ranInOwnProcess())
    return;
  IsLost = true;
  openSession();
  Workspace Space(amdGpus()[0]), Other(amdGpus()[1]);
  ol_symbol_handle_t Store = Space.kernel("storeIds");
  const BusyKernel Busy(Other, Other.Queue);
  const Tally Since;
  ASSERT_OK(Space.launch(Space.Queue, Store, OneItem, uintptr_t{0xBAD000}));
  EXPECT_FAILS(olSyncQueue(Other.Queue), UNKNOWN, "another GPU");
  EXPECT_EQ(Since[FakeKfdStoppedRings], 1);
  EXPECT_FAILS(olSyncQueue(Space.Queue), UNKNOWN, "memory fault");
}

TEST_F(Failures, OtherEventsOfROCrAreToldFromFaults) {
  if (ranInOwnProcess())
    return;
  IsLost = true;
  openSession();
  Workspace Space(deviceUnderTest());
  uint32_t *Word = Space.allocate(1);
  // As hsa_amd_event_t, whose older versions lack these kinds.
  struct {
    uint64_t Kind, Agent, Address, Reasons;
  } const ShuttingDown = {3, 0, 0, 0}, HostMemoryInUse = {2, 1, 0xABC000, 1};
  KFD(fakeKfdRaiseEvent)(&ShuttingDown);
  Space.expectWorking();
  EXPECT_EQ(KFD(fakeKfdRaiseEvent)(&HostMemoryInUse), HSA_STATUS_SUCCESS)
      << "ROCr would abort";
  EXPECT_FAILS(Space.fill(nullptr, Word, 1), UNKNOWN,
               "refused to free the memory at 0xabc000");
}

TEST_F(Failures, NoDeviceMemoryIsAnErrorThatPasses) {
  openSession();
  Workspace Space(deviceUnderTest());
  Space.expectWorking();
  void *Memory = nullptr;
  KFD(fakeKfdLimitMemory)(0, 48 * MiB);
  EXPECT_FAILS(Space.tryAllocate(OL_ALLOC_TYPE_DEVICE, 64 * MiB, &Memory),
               OUT_OF_RESOURCES, "hsa_amd_memory_pool_allocate");
  // The pool gives up what it has cached.
  for (size_t Size : {30 * MiB, 40 * MiB}) {
    ASSERT_OK(Space.tryAllocate(OL_ALLOC_TYPE_DEVICE, Size, &Memory));
    ASSERT_OK(olMemFree(Space.Context, Memory));
  }
  KFD(fakeKfdLimitMemory)(0, SIZE_MAX);
  Space.expectWorking();
}

TEST_F(Failures, NoDeviceMemoryFindsNoRingDestroyed) {
  if (ranInOwnProcess())
    return;
  openSession();
  for (int Round = 0; Round < 30; ++Round) {
    Workspace Brief(deviceUnderTest());
    ask<void *>(olGetQueueInfo, Brief.Queue, OL_QUEUE_INFO_NATIVE_HANDLE);
    Brief.expectWorking();
  }
  EXPECT_LT(count(FakeKfdLiveRings), 10);
  Workspace Space(deviceUnderTest());
  void *Memory = nullptr;
  KFD(fakeKfdLimitMemory)(0, 48 * MiB);
  EXPECT_FAILS(Space.tryAllocate(OL_ALLOC_TYPE_DEVICE, 64 * MiB, &Memory),
               OUT_OF_RESOURCES);
  EXPECT_EQ(KFD(fakeKfdTakeViolations)(), 0U);
}

TEST_F(Failures, LaunchesThatEachNeedMostOfTheScratchTakeTurns) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  ol_symbol_handle_t Deep = Space.kernel("waitWithMuchScratch", "Resources");
  const ol_queue_handle_t Queues[] = {Space.Queue, Space.newQueue()};
  uint32_t *Flag = Space.shared(), *Started = Space.shared();
  Space.expectWorking();
  KFD(fakeKfdLimitMemory)(0, 1000 * MiB);
  const Tally Since;
  for (ol_queue_handle_t Each : Queues)
    ASSERT_OK(Space.launch(Each, Deep, line(128, 1), Flag, Started));
  pollUntil([&] { return std::atomic_ref(*Started) != 0; });
  EXPECT_EQ(Since[FakeKfdBarrierPackets], 1);
  std::atomic_ref{*Flag}.store(1);
  for (ol_queue_handle_t Each : Queues)
    EXPECT_OK(olSyncQueue(Each));
  EXPECT_EQ(*Started, 256U);
}

/// Each call of each function fails in turn.
TEST_F(Failures, RefusedCallIsAnErrorThatLeaksNothing) {
  // So that no ring is left from another test.
  if (ranInOwnProcess())
    return;
  std::vector<uint8_t> Buffer(LargeCopy);
  const auto Work = [&] {
    Workspace Space(deviceUnderTest());
    void *Mapped = nullptr;
    Space.expectWorking();
    must(olMemRegister(Space.Device, Buffer.data(), LargeCopy,
                       OL_MEMORY_REGISTER_FLAG_LOCK_MEMORY, &Mapped));
    must(Space.upload(nullptr, Space.allocate(LargeCopy), Buffer.data(),
                      LargeCopy));
  };
  for (const char *Function :
       {"hsa_queue_create", "hsa_amd_profiling_set_profiler_enabled",
        "hsa_amd_signal_create", "hsa_amd_memory_pool_allocate",
        "hsa_amd_agents_allow_access", "hsa_amd_memory_lock_to_pool",
        "hsa_amd_memory_async_copy",
        "hsa_code_object_reader_create_from_memory",
        "hsa_executable_create_alt", "hsa_executable_load_agent_code_object",
        "hsa_executable_freeze", "hsa_executable_get_symbol_by_name"})
    for (unsigned Skipped = 0;; ++Skipped) {
      SCOPED_TRACE(Function + (" " + std::to_string(Skipped)));
      const Tally Since;
      openSession();
      KFD(fakeKfdFailCall)(Function, Skipped);
      try {
        Work();
      } catch (const std::exception &Refusal) {
        EXPECT_NE(std::string(Refusal.what()).find(Function), std::string::npos)
            << Refusal.what();
      }
      const bool HasFailed = KFD(fakeKfdFailCall)(nullptr, 0);
      Workspace(deviceUnderTest()).expectWorking();
      closeSession();
      EXPECT_EQ(Since[FakeKfdLiveSignals], 0);
      EXPECT_TRUE(HasFailed || Skipped > 0);
      if (!HasFailed)
        break;
    }
}

} // namespace
} // namespace offload::test
