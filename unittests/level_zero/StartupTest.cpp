// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Drivers that are old, several, missing or going.

#include "LevelZeroTest.h"

#include <level_zero/loader/ze_loader.h>

namespace offload::test {
namespace {

using Startup = UninitializedTest;

std::string whyNoDevices() {
  EXPECT_TRUE(devicesOf(LevelZero).empty());
  Workspace(hostDevice()).expectWorking();
  return ask<std::string>(olGetPlatformInfo, platformOf(LevelZero),
                          OLX_PLATFORM_INFO_NO_DEVICES_REASON);
}

TEST_F(Startup, OpensTheLoaderOnlyForDevicesAndMakesNoContextForThem) {
  if (ranInOwnProcess())
    return;
  openSession();
  platformOf(LevelZero);
  EXPECT_FALSE(findInLoaded("libze_loader.so.1", "zeInit"));
  EXPECT_EQ(devicesOf(LevelZero).size(), 2U);
  EXPECT_EQ(FAKE(fakeZeLive, nullptr), 0U);
  EXPECT_NE(FAKE(fakeZeCalls, "zeInitDrivers"), 0U);
  EXPECT_EQ(FAKE(fakeZeCalls, "zeInit"), 0U);
}

TEST_F(Startup, WithoutADriverSaysSo) {
  if (ranInOwnProcess({"FAKE_ZE_DRIVERS=0"}))
    return;
  openSession();
  EXPECT_TRUE(whyNoDevices().starts_with("the loader found no working GPU"))
      << whyNoDevices();
}

TEST_F(Startup, PassesOverADeviceThatDoesNotAnswer) {
  openSession();
  deviceUnderTest();
  closeSession();
  for (uint64_t Broken : {1, 2}) {
    const Failing Silent("zeDeviceGetComputeProperties",
                         ZE_RESULT_ERROR_UNKNOWN, 0, Broken);
    openSession();
    if (Broken == 1)
      EXPECT_EQ(devicesOf(LevelZero).size(), 1U);
    else
      EXPECT_TRUE(whyNoDevices().ends_with(
          "zeDeviceGetComputeProperties: ZE_RESULT_ERROR_UNKNOWN"));
    closeSession();
  }
}

TEST_F(Startup, FallsBackToTheCallsOfTheFirstVersion) {
  if (ranInOwnProcess({"FAKE_ZE_VERSION=1.0"}))
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  EXPECT_NE(FAKE(fakeZeCalls, "zeInit"), 0U);
  EXPECT_EQ(FAKE(fakeZeLastCalls).ListFlags, 0U);

  // The fake runs the last command first unless events forbid it.
  uint32_t *Values = Space.allocate(20);
  ol_symbol_handle_t Kernel = Space.kernel("fibonacci");
  const Paused Backlog;
  for (uint32_t Index = 0; Index < 20; ++Index)
    ASSERT_OK(Space.launch(Space.Queue, Kernel, OneItem, Index, Values));
  Paused::resume();
  EXPECT_EQ(Space.read(Values + 19, 1)[0], 4181U);

  void *Answer = nullptr;
  EXPECT_FAILS(olMemRegister(Space.Device, static_cast<void *>(&Answer), 8,
                             OL_MEMORY_REGISTER_FLAG_LOCK_MEMORY, &Answer),
               UNSUPPORTED, "memmap_sysmem");
  EXPECT_FAILS(olGetQueueInfo(Space.Queue, OL_QUEUE_INFO_NATIVE_HANDLE, 8,
                              static_cast<void *>(&Answer)),
               UNSUPPORTED);
}

TEST_F(Startup, KeepsSeveralDriversApart) {
  if (ranInOwnProcess({"FAKE_ZE_DRIVERS=2"}))
    return;
  openSession();
  const auto All = devicesOf(LevelZero);
  ASSERT_EQ(All.size(), 4U);
  ol_context_handle_t Mixed = nullptr;
  EXPECT_FAILS(olCreateContext(4, All.data(), &Mixed), INVALID_DEVICE);

  Workspace First(All[0]), Second(All[3]);
  uint32_t *Here = First.allocate(64), *There = Second.allocate(64);
  ASSERT_OK(storeThroughStruct(First, Here));
  Workspace::chain(First.Queue, Second.Queue);
  ASSERT_OK(olMemcpy(Second.Queue, There, All[3], Here, All[0], 256));
  EXPECT_EQ(Second.read(There, 64), sequence(64));
}

TEST_F(Startup, LeavesALoaderAloneThatIsGoing) {
  if (ranInOwnProcess())
    return;
  ASSERT_OK(olInit(nullptr));
  Workspace Space(deviceUnderTest());
  Space.expectWorking();
  Space.Context = nullptr;
  ASSERT_ZE(zelSetDriverTeardown);
  const Calls All;
  ASSERT_OK(olShutDown());
  EXPECT_EQ(All(), 0U);
}

using BuildOptions = DeviceTest;

TEST_F(BuildOptions, OfAContainerFollowOurOwn) {
  // The record's format, which is 1, becomes its options.
  std::string Image = readImage("Parameters.bin");
  const char Key[] = "compile-opts";
  Image.replace(Image.find("liboffload-format"), sizeof(Key), Key, sizeof(Key));
  load(Image);
  EXPECT_STREQ(FAKE(fakeZeLastCalls).BuildOptions,
               "-ze-opt-greater-than-4GB-buffer-required "
               "-ze-fp32-correctly-rounded-divide-sqrt 1");
}

} // namespace
} // namespace offload::test
