// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Gate.h"
#include "support/Images.h"

namespace offload::test {
namespace {

using Contexts = DeviceTest;

TEST_F(Contexts, CopyAndReportTheirDevices) {
  auto Given = devicesOf(backendOf(Device));
  std::ranges::reverse(Given);
  const Workspace Space(Given);
  EXPECT_EQ(
      ask<size_t>(olGetContextInfo, Space.Context, OL_CONTEXT_INFO_NUM_DEVICES),
      Given.size());
  std::vector<ol_device_handle_t> Reported(Given.size());
  ASSERT_OK(olGetContextInfo(Space.Context, OL_CONTEXT_INFO_DEVICES,
                             Given.size() * sizeof(void *), Reported.data()));
  EXPECT_EQ(Reported, Given);
  EXPECT_EQ(ask<ol_platform_handle_t>(olGetContextInfo, Space.Context,
                                      OL_CONTEXT_INFO_PLATFORM),
            platformOf(backendOf(Device)));
}

TEST_F(Contexts, TakeDevicesOfOnePlatformOnly) {
  for (ol_device_handle_t Other : allDevices()) {
    if (Other == Device)
      continue;
    for (auto Pair : {std::array{Device, Other}, std::array{Other, Device}}) {
      ol_context_handle_t Made = nullptr;
      ol_result_t Result = olCreateContext(2, Pair.data(), &Made);
      if (backendOf(Other) == backendOf(Device))
        EXPECT_OK(Result ? Result : olDestroyContext(Made));
      else
        EXPECT_FAILS(Result, INVALID_DEVICE);
    }
  }
}

TEST_F(Contexts, RefuseDevicesThatTheyLack) {
  const std::string Image = readImage("Basic.bin");
  void *Memory = nullptr;
  ol_queue_handle_t NewQueue = nullptr;
  ol_program_handle_t Program = nullptr;
  bool Accessible = false;
  for (ol_device_handle_t Other : allDevices()) {
    if (Other == Device)
      continue;
    for (ol_result_t Result :
         {olMemAlloc(Context, Other, OL_ALLOC_TYPE_DEVICE, 8, &Memory),
          olMemAllocHost(Context, Other, 8, &Memory),
          olMemAllocAligned(Context, Other, OL_ALLOC_TYPE_MANAGED, 8, 8,
                            &Memory),
          olMemAllocAlignedHost(Context, Other, 8, 8, &Memory),
          olMemIsAccessible(Context, Other, this, 1, &Accessible),
          olCreateQueue(Context, Other, &NewQueue),
          olCreateProgram(Context, Other, Image.data(), Image.size(),
                          &Program)})
      EXPECT_FAILS(Result, INVALID_DEVICE);
  }
  expectWorking();
}

TEST_F(Contexts, OfOneDeviceLiveIndependently) {
  Workspace Second(Device);
  EXPECT_NE(Second.Context, Context);
  expectWorking();
  ASSERT_OK(destroyContext());
  Second.expectWorking();
}

TEST_F(Contexts, ComeAndGoOnManyThreads) {
  inThreads(8, [&](unsigned) {
    for (int Round = 0; Round < 4; ++Round)
      Workspace(Device).expectWorking();
  });
}

TEST_F(Contexts, RefuseTheCallsOfOtherThreadsOnceDestroyed) {
  for (int Round = 0; Round < 30; ++Round) {
    Workspace Doomed(deviceUnderTest());
    ol_context_handle_t Handle = Doomed.Context;
    std::atomic<int> Calls = 0;
    std::vector<void *> Blocks[3];
    inThreads(4, [&](unsigned Thread) {
      if (Thread == 3) {
        pollUntil([&] { return Calls >= Round; });
        EXPECT_OK(Doomed.destroyContext());
        return;
      }
      for (ol_result_t Refusal = nullptr; !Refusal; ++Calls) {
        void *Block = nullptr;
        ol_queue_handle_t Opened = nullptr;
        Refusal = Thread == 0
                      ? olCreateQueue(Handle, Doomed.Device, &Opened)
                      : olMemAlloc(Handle, Doomed.Device, OL_ALLOC_TYPE_DEVICE,
                                   KiB << Calls % 10, &Block);
        if (Refusal)
          EXPECT_FAILS(Refusal, INVALID_CONTEXT);
        else if (Opened)
          olDestroyQueue(Opened);
        else if (Blocks[Thread].size() < 20)
          Blocks[Thread].push_back(Block);
        else
          olMemFree(Handle, Block);
      }
    });
    for (const std::vector<void *> &OfThread : Blocks)
      for (void *Block : OfThread) {
        bool IsKnown = true;
        ASSERT_OK(
            olMemIsAccessible(nullptr, Doomed.Device, Block, 1, &IsKnown));
        ASSERT_EQ(IsKnown, reachesPageableMemory());
      }
  }
}

TEST_F(Contexts, FinishTheirWorkWhenDestroyed) {
  std::atomic<int> Finished = 0;
  uint32_t *Word = shared();
  for (bool KeepsQueue : {true, false}) {
    ol_queue_handle_t Busy = newQueue();
    ASSERT_OK(
        launch(Busy, kernel("slowAdd"), OneItem, 20000, 1, Word, allocate(1)));
    onHost(Busy, [&] { ++Finished; });
    newEvent(Busy);
    if (!KeepsQueue)
      ASSERT_OK(olDestroyQueue(Busy));
  }
  ASSERT_OK(destroyContext());
  EXPECT_EQ(Finished, 2);
}

} // namespace
} // namespace offload::test
