// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Backends.h"
#include "support/Gate.h"
#include "support/Images.h"
#include "support/Process.h"

namespace offload::test {
namespace {

using Init = UninitializedTest;

constexpr auto HostBackend = OL_PLATFORM_BACKEND_HOST;

void expectDown() { EXPECT_FAILS(olShutDown(), UNINITIALIZED); }

TEST_F(Init, FindsTheSameDevicesInEachCycle) {
  std::set<size_t> Counts;
  for (int Cycle = 0; Cycle < 10; ++Cycle) {
    ASSERT_OK(olInit(nullptr));
    Counts.insert(allDevices().size());
    ASSERT_OK(olShutDown());
  }
  EXPECT_EQ(Counts.size(), 1U);
  expectDown();
}

TEST_F(Init, CountsReferences) {
  ol_code_location_t Location = {"caller", "file.c", 1, 2};
  expectDown();
  ASSERT_OK(olInit(nullptr));
  ASSERT_OK(olInitWithCodeLoc(nullptr, &Location));
  {
    Workspace Space(deviceUnderTest());
    ASSERT_OK(olShutDownWithCodeLoc(&Location));
    Space.expectWorking();
  }
  ASSERT_OK(olShutDown());
  expectDown();
}

TEST_F(Init, KeepsItsLastReferenceDuringAnIteration) {
  const auto ShutDown = [](auto, void *Calls) {
    ++*static_cast<int *>(Calls);
    EXPECT_FAILS(olShutDown(), INVALID_ARGUMENT, "callback");
    return false;
  };
  ASSERT_OK(olInit(nullptr));
  {
    Workspace Space(deviceUnderTest());
    const std::string Image = readImage("Basic.bin");
    int Calls = 0;
    ASSERT_OK(olIteratePlatforms(ShutDown, &Calls));
    ASSERT_OK(olIterateDevices(ShutDown, &Calls));
    ASSERT_OK(olIterateCompatibleDevices(Image.data(), Image.size(), ShutDown,
                                         &Calls));
    ASSERT_OK(olIterateSymbols(Space.program("Basic"), OL_SYMBOL_KIND_KERNEL,
                               ShutDown, &Calls));
    EXPECT_EQ(Calls, 4);
  }
  ASSERT_OK(olShutDown());
}

TEST_F(Init, CountsReferencesOfManyThreads) {
  inThreads(16, [](unsigned) { must(olInit(nullptr)); });
  inThreads(16, [](unsigned) { must(olShutDown()); });
  expectDown();
}

TEST_F(Init, CyclesOnManyThreadsAtOnce) {
  inThreads(8, [](unsigned) {
    for (int Cycle = 0; Cycle < 10; ++Cycle) {
      must(initWith({HostBackend}));
      Workspace(hostDevice()).expectWorking();
      must(olShutDown());
    }
  });
  expectDown();
}

TEST_F(Init, CyclesLeaveNoThreadsOrFiles) {
  const auto Cycle = [] {
    must(olInit(nullptr));
    Workspace Space(deviceUnderTest());
    Gate(Space, Space.Queue).waitUntilReached();
    Space.expectWorking();
    Space.Context = nullptr;
    must(olShutDown());
  };
  Cycle();
  const size_t Threads = countInProc("task"), Files = countInProc("fd");
  for (int Round = testedBackend().isRealGpu() ? 2 : 20; Round > 0; --Round)
    Cycle();
  // A thread stays listed for a moment after it is joined.
  pollUntil([&] { return countInProc("task") <= Threads; });
  EXPECT_EQ(countInProc("fd"), Files);
}

TEST_F(Init, ChecksArgumentsOfTheFirstReferenceOnly) {
  const ol_init_args_t TooSmall = {sizeof(ol_init_args_t) - 1, 1, nullptr};
  const ol_init_args_t NoList = {sizeof(ol_init_args_t), 1, nullptr};
  EXPECT_FAILS(olInit(&TooSmall), INVALID_SIZE);
  EXPECT_FAILS(olInit(&NoList), INVALID_NULL_POINTER);
  expectDown();

  ASSERT_OK(initWith({HostBackend}));
  ASSERT_OK(olInit(&TooSmall));
  ASSERT_OK(olInit(&NoList));
  ASSERT_OK(olInit(nullptr));
  EXPECT_EQ(allPlatforms().size(), 1U);
  for (int Reference = 0; Reference < 4; ++Reference)
    ASSERT_OK(olShutDown());
}

TEST_F(Init, AcceptsALargerStructAndTakesNoListAsAll) {
  ol_init_args_t Arguments[2] = {OL_INIT_ARGS_INIT};
  Arguments[0].Size = sizeof(Arguments);
  ASSERT_OK(olInit(Arguments));
  EXPECT_EQ(backendOf(deviceUnderTest()), testedBackend().Kind);
  ASSERT_OK(olShutDown());
}

TEST_F(Init, AlwaysAddsTheHostAndSkipsUnknownBackends) {
  for (auto Asked : {HostBackend, OL_PLATFORM_BACKEND_UNKNOWN,
                     OL_PLATFORM_BACKEND_FORCE_UINT32}) {
    ASSERT_OK(initWith({Asked, Asked}));
    EXPECT_EQ(allPlatforms(), std::vector{platformOf(HostBackend)});
    EXPECT_EQ(allDevices().size(), 1U);
    ASSERT_OK(olShutDown());
  }
}

TEST_F(Init, SelectsABackendOnceAndStartsItOnDemand) {
  const ol_platform_backend_t Kind = testedBackend().Kind;
  ASSERT_OK(initWith({Kind, Kind}));
  EXPECT_EQ(allPlatforms().size(), Kind == HostBackend ? 1U : 2U);
  const auto IsActive = [&] {
    return ask<bool>(olGetPlatformInfo, platformOf(Kind),
                     OL_PLATFORM_INFO_ACTIVE);
  };
  EXPECT_FALSE(IsActive());
  EXPECT_FALSE(IsActive());
  deviceUnderTest();
  EXPECT_TRUE(IsActive());
  ASSERT_OK(olShutDown());
}

TEST_F(Init, ErrorsAreSharedAndOutliveTheLibrary) {
  ASSERT_OK(olInit(nullptr));
  ol_result_t Error = olSyncQueue(nullptr);
  ASSERT_TRUE(Error);
  const std::string Details = Error->Details;
  inThreads(8, [&](unsigned) { EXPECT_EQ(olSyncQueue(nullptr), Error); });
  ASSERT_OK(olShutDown());
  EXPECT_FAILS(Error, INVALID_NULL_HANDLE, Details);
}

using Settings = UninitializedTest;

std::string stderrOf(const std::function<void()> &Body) {
  testing::internal::CaptureStderr();
  Body();
  return testing::internal::GetCapturedStderr();
}

TEST_F(Settings, TraceIsReadAtTheFirstInit) {
  const auto Call = [] { olSyncQueue(nullptr); };
  ASSERT_OK(olInit(nullptr));
  {
    const ScopedVariable Trace("OFFLOAD_TRACE", "0");
    EXPECT_EQ(stderrOf(Call), "");
    ASSERT_OK(olShutDown());
    EXPECT_EQ(stderrOf(Call), "");
    stderrOf([] { EXPECT_OK(olInit(nullptr)); });
  }
  const std::string Failure = stderrOf(Call);
  EXPECT_TRUE(Failure.starts_with("---> olSyncQueue(.Queue = nullptr)-> "
                                  "OL_ERRC_INVALID_NULL_HANDLE\n"
                                  "     *Error Details* "))
      << Failure;
  const std::string Success = stderrOf([] { hostDevice(); });
  for (const char *Part : {"---> olGetPlatformInfo(.Platform = 0x",
                           ".PropName = OL_PLATFORM_INFO_BACKEND",
                           "(OL_PLATFORM_BACKEND_HOST))-> OL_SUCCESS\n"})
    EXPECT_NE(Success.find(Part), std::string::npos) << Success;
  stderrOf([] { EXPECT_OK(olShutDown()); });
}

TEST_F(Settings, ValidationCannotBeTurnedOff) {
  const ScopedVariable Disable("OFFLOAD_DISABLE_VALIDATION", "1");
  openSession();
  EXPECT_FAILS(olSyncQueue(nullptr), INVALID_NULL_HANDLE);
}

TEST_F(Settings, MalformedValueIsNamed) {
  const ScopedVariable Blocking("OFFLOAD_FORCE_BLOCKING", "perhaps");
  EXPECT_FAILS(olInit(nullptr), INVALID_VALUE, "OFFLOAD_FORCE_BLOCKING");
  expectDown();
}

TEST_F(Settings, ForceBlockingFinishesEachOperation) {
  const ScopedVariable Blocking("OFFLOAD_FORCE_BLOCKING", "1");
  openSession();
  Workspace Space(deviceUnderTest());
  ol_queue_handle_t Queue = Space.Queue;
  uint32_t *Words = Space.shared(2), *OnDevice = Space.allocate(1), Copy = 0;
  ASSERT_OK(Space.fill(Queue, Words, 5));
  EXPECT_EQ(Words[0], 5U);
  ASSERT_OK(Space.launch(Queue, Space.kernel("slowAdd"), OneItem, 20000, 1,
                         Words, OnDevice));
  EXPECT_TRUE(isIdle(Queue));
  ASSERT_OK(Space.download(Queue, &Copy, OnDevice, sizeof(Copy)));
  EXPECT_EQ(Copy, 20005U);
  Space.onHost(Queue, [&] { Words[1] = 6; });
  EXPECT_EQ(Words[1], 6U);
}

} // namespace
} // namespace offload::test
