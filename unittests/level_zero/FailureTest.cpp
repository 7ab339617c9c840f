// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What comes of the driver's errors.

#include "LevelZeroTest.h"

#include <atomic>
#include <cstring>
#include <thread>

namespace offload::test {
namespace {

using Refusals = CountingTest;

TEST_F(Refusals, OfABuildCarryTheLog) {
  // An OpReturn becomes an OpNop, so its block has no end.
  std::string Image = readImage("Globals.spv");
  const uint32_t Return = 1 << 16 | 253;
  Image[Image.rfind(reinterpret_cast<const char *>(&Return), Image.size(), 4)] =
      0;
  ol_program_handle_t Program = nullptr;
  EXPECT_FAILS(tryLoad(Image, &Program), INVALID_BINARY,
               "ZE_RESULT_ERROR_MODULE_BUILD_FAILURE", "the compiler says",
               "block");
  expectWorking();
}

TEST_F(Refusals, OfMemoryComeFromTheAllocationEvenIfTheDriverIsLate) {
  const size_t Before = FAKE(fakeZeSetMemorySize, 0, 100 * MiB);
  uint8_t *First = allocate<uint8_t>(60 * MiB);
  olx_memory_usage_t Usage = {sizeof(Usage)};
  EXPECT_OK(olxGetMemoryUsage(Context, Device, OL_ALLOC_TYPE_DEVICE, &Usage));
  EXPECT_EQ(Usage.FreeBytes + Usage.PooledBytes, 100 * MiB);
  const size_t Live = FAKE(fakeZeLive, "allocation");
  void *Second = nullptr;
  EXPECT_FAILS(tryAllocate(OL_ALLOC_TYPE_DEVICE, 70 * MiB, &Second),
               OUT_OF_RESOURCES, "zeContextMakeMemoryResident",
               "OUT_OF_DEVICE_MEMORY");
  EXPECT_EQ(FAKE(fakeZeLive, "allocation"), Live);
  EXPECT_OK(olMemFree(Context, First));
  EXPECT_OK(tryAllocate(OL_ALLOC_TYPE_DEVICE, 70 * MiB, &Second));
  FAKE(fakeZeSetMemorySize, 0, Before);
}

TEST_F(Refusals, OfAnArgumentLeaveTheKernelToOtherThreads) {
  ol_symbol_handle_t Kernel = kernel("sumInDynamicMemory", "DynamicMemory");
  uint32_t *Sum = shared();
  {
    const Failing Once("zeKernelSetArgumentValue",
                       ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE);
    EXPECT_FAILS(launch(Queue, Kernel, line(1, 4, 16), Sum), INVALID_ARGUMENT,
                 "sumInDynamicMemory", "argument 0");
  }
  inThreads(1, [&](unsigned) {
    ASSERT_OK(launch(Queue, Kernel, line(1, 4, 16), Sum));
  });
  EXPECT_EQ(read(Sum, 1)[0], 8U);
}

TEST_F(Refusals, OfAListsFlagsBringAPlainerList) {
  for (auto [Refused, Flags] :
       {std::pair<int, uint32_t>(1, ZE_COMMAND_QUEUE_FLAG_IN_ORDER), {2, 0}}) {
    const Failing Picky("zeCommandListCreateImmediate",
                        ZE_RESULT_ERROR_INVALID_ENUMERATION, 0, Refused);
    Workspace Own(Device);
    EXPECT_EQ(FAKE(fakeZeLastCalls).ListFlags, Flags);
    Own.expectWorking();
  }
}

using Failures = UninitializedTest;

TEST_F(Failures, OfAnyOneCallLeakNothingAndLeaveTheDeviceWorking) {
  openSession();
  ol_device_handle_t Device = deviceUnderTest();
  const auto Attempt = [&] {
    Workspace Space(Device);
    uint32_t *Words = Space.allocate(64);
    must(Space.fill(Space.Queue, Words, 0x01020304, 64));
    must(storeThroughStruct(Space, Words));
    Space.newEvent(Space.Queue, OL_EVENT_FLAGS_ENABLE_PROFILING);
    Space.variable("Table");
    Space.newQueue();
    EXPECT_EQ(Space.read(Words, 64), sequence(64));
  };
  for (const char *Function :
       {"zeContextCreate", "zeCommandListCreateImmediate", "zeMemAllocDevice",
        "zeMemAllocHost", "zeContextMakeMemoryResident", "zeModuleCreate",
        "zeModuleGetKernelNames", "zeModuleGetGlobalPointer", "zeKernelCreate",
        "zeKernelGetProperties", "zeKernelSetIndirectAccess",
        "zeEventPoolCreate", "zeEventCreate", "zeCommandListAppendMemoryFill",
        "zeCommandListAppendLaunchKernel",
        "zeCommandListAppendWriteGlobalTimestamp"}) {
    // A workspace that gets no queue keeps its context.
    const Failing Short(Function, ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
                        std::strstr(Function, "CreateImmediate") ? 1 : 0);
    try {
      Attempt();
      ADD_FAILURE() << Function << " failed unnoticed";
    } catch (const std::runtime_error &Error) {
      EXPECT_TRUE(std::strstr(Error.what(), Function)) << Error.what();
    }
    // A worker may be the last to let go of the context.
    pollUntil([] { return FAKE(fakeZeLive, nullptr) == 0; });
  }
  Attempt();
}

TEST_F(Failures, OfTheWaitForConstructorsKeepTheModuleWhileTheyRun) {
  openSession();
  const Workspace Space(deviceUnderTest());
  const char *Query = "zeCommandListHostSynchronize";
  const Failing Glitch(Query, ZE_RESULT_ERROR_UNKNOWN, 0, 1);
  FAKE(fakeZePause, 0, true);
  const uint64_t Before = FAKE(fakeZeCalls, Query);
  std::atomic<bool> HasReturned = false;
  const std::jthread Resumer([&] {
    pollUntil(
        [&] { return HasReturned || FAKE(fakeZeCalls, Query) > Before + 10; });
    EXPECT_FALSE(HasReturned);
    FAKE(fakeZePause, 0, false);
  });
  ol_program_handle_t Program = nullptr;
  EXPECT_FAILS(Space.tryLoad(readImage("Lifetime.bin"), &Program), UNKNOWN,
               Query);
  HasReturned = true;
}

class LostDevice : public UninitializedTest,
                   public testing::WithParamInterface<const char *> {
protected:
  static bool ranAlone() {
    return ranInOwnProcess({std::string(ModeVariable) + "=" + GetParam()});
  }
};

TEST_P(LostDevice, EndsWaitsAlthoughQueriesOnlySayNotReady) {
  if (ranAlone())
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  ol_symbol_handle_t Kernel = Space.kernel("doNothing");
  const Paused Never;
  ASSERT_OK(Space.launch(Space.Queue, Kernel, OneItem));
  ol_event_handle_t Event = Space.newEvent(Space.Queue);
  FAKE(fakeZeLose, 0);
  void *Memory = nullptr;
  for (ol_result_t Result :
       {olSyncEvent(Event), olSyncQueue(Space.Queue),
        Space.launch(Space.Queue, Kernel, OneItem),
        Space.tryAllocate(OL_ALLOC_TYPE_DEVICE, 4, &Memory)})
    EXPECT_FAILS(Result, UNKNOWN, "LEVEL_ZERO device 0 has failed",
                 "ZE_RESULT_ERROR_DEVICE_LOST", "doNothing");
  Workspace(devicesOf(LevelZero)[1]).expectWorking();
}

TEST_P(LostDevice, FailsAPeersQueueThatWaitsForItAndLeavesNothingBehind) {
  if (ranAlone())
    return;
  openSession();
  Workspace Both(devicesOf(LevelZero));
  ol_queue_handle_t Waiter = nullptr;
  ASSERT_OK(olCreateQueue(Both.Context, devicesOf(LevelZero)[1], &Waiter));
  uint32_t *Words = Both.shared(2);
  const Paused Never;
  ASSERT_OK(Both.fill(Both.Queue, Words, 1));
  Both.chain(Both.Queue, Waiter);
  ASSERT_OK(Both.fill(Waiter, Words + 1, 1));
  FAKE(fakeZeLose, 0);
  EXPECT_FAILS(olSyncQueue(Waiter), UNKNOWN, "DEVICE_LOST");
  EXPECT_OK(Both.destroyContext());
  pollUntil([] { return FAKE(fakeZeLive, nullptr) == 0; });
}

TEST_P(LostDevice, IsFoundByASubmission) {
  if (ranAlone())
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  ol_queue_handle_t Other = Space.newQueue();
  uint32_t *Word = Space.shared();
  FAKE(fakeZeLose, 0);
  EXPECT_FAILS(Space.fill(Space.Queue, Word, 1), UNKNOWN, "DEVICE_LOST");
  EXPECT_FAILS(olSyncQueue(Other), UNKNOWN, "DEVICE_LOST");
}

INSTANTIATE_TEST_SUITE_P(Asynchronous, LostDevice,
                         testing::Values("inorder", "async"));

/// The core stops waiting at a failure, but after a trap the device works on.
TEST_F(Failures, OfAKernelDestroyNothingThatOtherWorkStillUses) {
  openSession();
  Workspace Space(deviceUnderTest());
  uint32_t *Word = Space.shared();
  ol_symbol_handle_t Trap = Space.kernel("trapIfZero", "Language");
  BusyKernel Other(Space, Space.newQueue());
  ASSERT_OK(Space.launch(Space.Queue, Trap, OneItem, Word));
  EXPECT_FAILS(olSyncQueue(Space.Queue), UNKNOWN, "trapped", "trapIfZero");
  const Calls Queries("zeCommandListHostSynchronize");
  const std::jthread Opener([&] {
    pollUntil([&] { return Queries() > 100; });
    Other.open();
  });
  EXPECT_OK(Space.destroyContext());
}

/// The first has no policies for freeing.
class Freeing : public UninitializedTest,
                public testing::WithParamInterface<const char *> {};

TEST_P(Freeing, WaitsForKernelsThatMayHoldTheMemoryIndirectly) {
  if (ranInOwnProcess({GetParam(), "OFFLOAD_POOL_LIMIT=0"}))
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  FAKE(fakeZeSetMemorySize, 0, 100 * MiB);
  uint32_t *Flag = Space.shared();
  ol_symbol_handle_t Wait = Space.kernel("waitForFlag");
  uint8_t *Unused = Space.allocate<uint8_t>(60 * MiB);

  // The core frees a block once the work before olMemFree is done. Here a later
  // kernel is still running then.
  BusyKernel Earlier(Space, Space.Queue);
  ASSERT_OK(olMemFree(Space.Context, Unused));
  ASSERT_OK(Space.launch(Space.newQueue(), Wait, OneItem, Flag));
  Earlier.open();
  ASSERT_OK(olSyncQueue(Space.Queue));
  const Calls Blocking("zeMemFreeExt"), Attempts("zeMemAllocDevice");
  inThreads(2, [&](unsigned Thread) {
    if (Thread == 0) {
      Space.allocate<uint8_t>(80 * MiB);
      return;
    }
    pollUntil([&] { return Blocking() != 0 || Attempts() > 3; });
    std::atomic_ref(*Flag).store(1);
  });
}

INSTANTIATE_TEST_SUITE_P(OldAndNewDriver, Freeing,
                         testing::Values("FAKE_ZE_VERSION=1.6",
                                         "FAKE_ZE_VERSION=1.15"));

using WrappedList = UninitializedTest;

TEST_F(WrappedList, IsLeftAloneOnceItsQueueIsDestroyed) {
  if (ranInOwnProcess())
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  ol_symbol_handle_t Trap = Space.kernel("trapAtOnce");
  const ze_command_queue_desc_t Plain = {
      .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
      .ordinal = 1,
      .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  ze_command_list_handle_t List = nullptr;
  ASSERT_ZE(zeCommandListCreateImmediate,
            nativeOf<ze_context_handle_t>(Space.Context),
            Space.deviceInfo<ze_device_handle_t>(OL_DEVICE_INFO_NATIVE_HANDLE),
            &Plain, &List);
  ol_queue_handle_t Wrapped = nullptr;
  ASSERT_OK(olxWrapQueue(Space.Context, Space.Device, List, &Wrapped));
  {
    // A long wait goes on with a marker, and never sees the list empty.
    const Paused Stopped;
    Workspace::newEvent(Wrapped);
    const Calls Queries("zeEventQueryStatus");
    const std::jthread Resumer([&] {
      pollUntil([&] { return Queries() > 0; });
      Paused::resume();
    });
    ASSERT_OK(olDestroyQueue(Wrapped));
  }
  ASSERT_ZE(zeCommandListDestroy, List);
  // After a failure, the plugin waits for every list that it knows.
  EXPECT_FAILS(Space.launch(nullptr, Trap, OneItem), UNKNOWN);
  EXPECT_OK(Space.destroyContext());
  closeSession();
}

} // namespace
} // namespace offload::test
