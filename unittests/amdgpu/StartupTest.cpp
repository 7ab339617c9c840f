// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Starting and stopping ROCr, and GPUs other than the usual ones.

#include "amdgpu/SimulatedTest.h"

#include <hsa/hsa.h>

namespace offload::test {
namespace {

/// A gfx900, for which the library has only generic code.
Environment withoutOurKernels(Environment More = {}) {
  More.insert(More.end(),
              {"FAKE_KFD_GFX_VERSION=90000", "FAKE_KFD_NO_GENERIC_CODE=1"});
  return More;
}

class Startup : public UninitializedTest {
protected:
  static std::string reasonForNoDevices() {
    return ask<std::string>(olGetPlatformInfo,
                            platformOf(OL_PLATFORM_BACKEND_AMDGPU),
                            OLX_PLATFORM_INFO_NO_DEVICES_REASON);
  }

  static void expectFillsAndCopies(Workspace &Space) {
    for (ol_alloc_type_t Kind : AllKinds)
      for (size_t Period : {1, 3, 256, 1001}) {
        const std::vector<uint8_t> Pattern = noise(Period, Period);
        const size_t Size = Period * 37;
        auto *Bytes = Space.allocate<uint8_t>(2 * Size + 2, Kind);
        ASSERT_OK(Space.fill(Space.Queue, Bytes, 0, 2 * Size + 2));
        ASSERT_OK(
            olMemFill(Space.Queue, Bytes + 1, Period, Pattern.data(), Size));
        ASSERT_OK(olMemcpy(Space.Queue, Bytes + 1 + Size, Space.Device,
                           Bytes + 1, Space.Device, Size));
        std::vector<uint8_t> Wanted(2 * Size + 2);
        for (size_t Index = 0; Index < 2 * Size; ++Index)
          Wanted[1 + Index] = Pattern[Index % Period];
        EXPECT_TRUE(sameBytes(Space.read(Bytes, Wanted.size()), Wanted));
      }
  }

  struct Box {
    size_t Width, Height, Depth, ToRow, ToSlice, FromRow, FromSlice;
  };

  /// Gives the calls that it took.
  static int64_t expectBoxCopied(Workspace &Space, const Box &Shape,
                                 size_t Offset, ol_alloc_type_t ToKind,
                                 ol_alloc_type_t FromKind) {
    const auto [Width, Height, Depth, ToRow, ToSlice, FromRow, FromSlice] =
        Shape;
    const std::vector<uint8_t> Data = noise(Depth * FromSlice + 4);
    std::vector<uint8_t> Wanted = noise(Depth * ToSlice + 4, 7);
    auto *Source = Space.allocate<uint8_t>(Data.size(), FromKind);
    auto *Target = Space.allocate<uint8_t>(Wanted.size(), ToKind);
    must(Space.upload(nullptr, Source, Data.data(), Data.size()));
    must(Space.upload(nullptr, Target, Wanted.data(), Wanted.size()));
    const size_t Skew = Offset * 3 % 4;
    for (size_t Z = 0; Z < Depth; ++Z)
      for (size_t Y = 0; Y < Height; ++Y)
        std::copy_n(&Data[Skew + Z * FromSlice + Y * FromRow], Width,
                    &Wanted[Offset + Z * ToSlice + Y * ToRow]);
    const olx_strided_memory_t From = {sizeof(From), Source + Skew,
                                       Space.Device, FromRow, FromSlice};
    const olx_strided_memory_t To = {sizeof(To), Target + Offset, Space.Device,
                                     ToRow, ToSlice};
    const Tally Since;
    must(olxMemcpy3D(Space.Queue, &To, &From, Width, Height, Depth));
    must(olSyncQueue(Space.Queue));
    const int64_t Calls = Since[FakeKfdCopies];
    EXPECT_TRUE(sameBytes(Space.read(Target, Wanted.size()), Wanted))
        << Width << " wide at " << Offset;
    return Calls;
  }
};

TEST_F(Startup, ROCrIsNotLoadedUnlessItsGpusAreAskedFor) {
  if (ranInOwnProcess())
    return;
  ASSERT_OK(initWith({OL_PLATFORM_BACKEND_HOST}));
  Workspace(hostDevice()).expectWorking();
  ASSERT_OK(olShutDown());
  EXPECT_EQ(ROCR(hsa_init), nullptr);

  openSession();
  EXPECT_EQ(amdGpus().size(), 2U);
  for (FakeKfdCounter Each : {FakeKfdLiveRings, FakeKfdLiveSignals,
                              FakeKfdLiveAllocations, FakeKfdLiveExecutables})
    EXPECT_EQ(count(Each), 0) << Each;

  // From 6.4 it might not start again.
  uint16_t Version = 0;
  ROCR(hsa_system_get_info)(static_cast<hsa_system_info_t>(0x208), &Version);
  closeSession();
  EXPECT_EQ(count(FakeKfdLiveRuntimes), Version >= 7);
}

TEST_F(Startup, ROCrIsNotLoadedWithoutTheKernelDriver) {
  if (ranInOwnProcess({"FAKE_KFD_MISSING=1"}))
    return;
  openSession();
  EXPECT_TRUE(amdGpus().empty());
  EXPECT_NE(reasonForNoDevices().find("/dev/kfd"), std::string::npos);
  EXPECT_EQ(ROCR(hsa_init), nullptr);
  Workspace(hostDevice()).expectWorking();
}

TEST_F(Startup, FailureWhileListingLeavesNoDevices) {
  if (ranInOwnProcess())
    return;
  for (unsigned Skipped : {0, 4, 12, 30}) {
    KFD(fakeKfdFailCall)("hsa_agent_get_info", Skipped);
    openSession();
    EXPECT_TRUE(amdGpus().empty()) << Skipped;
    EXPECT_NE(reasonForNoDevices().find("hsa_agent_get_info"),
              std::string::npos);
    closeSession();
  }
}

TEST_F(Startup, ShuttingDownLeavesROCrToItsOtherUsers) {
  if (ranInOwnProcess())
    return;
  openSession();
  amdGpus();
  ASSERT_EQ(ROCR(hsa_init)(), HSA_STATUS_SUCCESS);
  for (int Round = 0; Round < 3; ++Round) {
    Workspace(deviceUnderTest()).expectWorking();
    closeSession(/*ExpectNothingLeft=*/false);
    EXPECT_EQ(count(FakeKfdLiveRuntimes), 1);
    EXPECT_EQ(count(FakeKfdLiveSignals), 0);
    EXPECT_LE(count(FakeKfdLiveRings), 1);
    openSession();
  }
  {
    // The handlers of the earlier rounds are still registered.
    Workspace Space(deviceUnderTest());
    EXPECT_FAILS(Space.launch(nullptr, Space.kernel("storeIds"), OneItem,
                              uintptr_t{0x1000}),
                 UNKNOWN, "memory fault");
  }
  closeSession(/*ExpectNothingLeft=*/false);
}

TEST_F(Startup, EngineThatAFailureLeftWaitingIsAvoidedIfROCrStayedUp) {
  if (ranInOwnProcess())
    return;
  openSession();
  {
    Workspace Space(deviceUnderTest());
    ASSERT_EQ(ROCR(hsa_init)(), HSA_STATUS_SUCCESS);
    ol_symbol_handle_t Trap = Space.kernel("trapAtOnce");
    void *To = Space.shared(LargeCopy), *From = Space.allocate(LargeCopy);
    BusyKernel Busy(Space, Space.Queue);
    ASSERT_OK(Space.launch(Space.Queue, Trap, OneItem));
    ASSERT_OK(Space.download(Space.Queue, To, From, LargeCopy));
    Busy.open();
    EXPECT_FAILS(olSyncQueue(Space.Queue), UNKNOWN, "trapped");
  }
  closeSession();
  openSession();
  Workspace Space(deviceUnderTest());
  expectFillsAndCopies(Space);
}

TEST_F(Startup, ForkedChildOfAUserHasNoGpusAndIsToldWhy) {
  if (ranInOwnProcess(
          {"TSAN_OPTIONS=die_after_fork=0", "LSAN_OPTIONS=detect_leaks=0"}))
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  Space.expectWorking();
  EXPECT_EQ(statusOfFork([] {
              must(olInit(nullptr));
              return !amdGpus().empty() ||
                     reasonForNoDevices().find("forked") == std::string::npos;
            }),
            0);
  Space.expectWorking();
}

TEST_F(Startup, GpuWithoutOurKernelsFillsByCopies) {
  if (ranInOwnProcess(withoutOurKernels()))
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  expectFillsAndCopies(Space);
  auto *Rows = Space.allocate<char>(16);
  ASSERT_OK(Space.upload(Space.Queue, Rows, "ab.cd.ef........", 16));
  const olx_strided_memory_t From = {sizeof(From), Rows, Space.Device, 3, 9};
  const olx_strided_memory_t To = {sizeof(To), Rows + 10, Space.Device, 2, 6};
  ASSERT_OK(olxMemcpy3D(Space.Queue, &To, &From, 2, 3, 1));
  EXPECT_EQ(std::string(Space.read(Rows + 10, 6).data(), 6), "abcdef");
  EXPECT_EQ(count(FakeKfdLiveExecutables), 0);
  EXPECT_EQ(count(FakeKfdPackets), 0);
}

TEST_F(Startup, GpuWithoutOurKernelsMakesNoCallForEachRow) {
  if (ranInOwnProcess(withoutOurKernels()))
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  constexpr auto OnGpu = OL_ALLOC_TYPE_DEVICE, OnHost = OL_ALLOC_TYPE_HOST;
  EXPECT_EQ(
      expectBoxCopied(Space, {32, 50, 9, 48, 2416, 64, 3200}, 0, OnGpu, OnGpu),
      1);
  const Box Shapes[] = {{1, 333, 1, 2, 666, 3, 999},
                        {4, 20000, 1, 4, 80000, 8, 160000},
                        {7, 21, 23, 7, 149, 10, 211},
                        {5, 2, 2100, 6, 13, 5, 11},
                        {16390, 40, 1, 16391, 655640, 16400, 656000}};
  for (const Box &Each : Shapes)
    for (auto [Offset, To, From] : {std::tuple(0, OnGpu, OnHost),
                                    {1, OnHost, OnGpu},
                                    {2, OnGpu, OnGpu},
                                    {3, OnGpu, OnHost}})
      EXPECT_LE(expectBoxCopied(Space, Each, Offset, To, From), 16)
          << Each.Width;
  // These rows are further apart than an engine counts.
  expectBoxCopied(Space, {3, 5, 1, MiB, 5 * MiB, 4, 20}, 0, OnGpu, OnGpu);

  auto *Bytes = Space.allocate<uint8_t>(5000);
  const uint8_t Value = 9;
  ASSERT_OK(Space.fill(Space.Queue, Bytes, 0, 5000));
  const olx_strided_memory_t Rows = {sizeof(Rows), Bytes, Space.Device, 5,
                                     5000};
  const Tally Since;
  ASSERT_OK(olxMemFill3D(Space.Queue, &Rows, 1, &Value, 3, 1000, 1));
  EXPECT_LE(Since[FakeKfdCopies], 50);
  std::vector<uint8_t> Wanted(5000);
  for (size_t Index = 0; Index < Wanted.size(); ++Index)
    Wanted[Index] = Index % 5 < 3 ? Value : 0;
  EXPECT_TRUE(sameBytes(Space.read(Bytes, Wanted.size()), Wanted));
}

TEST_F(Startup, StridedCopyWorksWithNeitherOurKernelsNorDmaEngines) {
  if (ranInOwnProcess(withoutOurKernels({"HSA_ENABLE_SDMA=0"})))
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  expectBoxCopied(Space, {7, 5, 3, 8, 44, 12, 60}, 1, OL_ALLOC_TYPE_DEVICE,
                  OL_ALLOC_TYPE_HOST);
}

TEST_F(Startup, CopyBehindAnotherQueuesStrandedCopyFails) {
  if (ranInOwnProcess(withoutOurKernels()))
    return;
  openSession();
  Workspace Failing(amdGpus()[0]), Other(amdGpus()[1]);
  ol_queue_handle_t Stranded = Other.newQueue();
  void *OnHost = Other.shared(LargeCopy), *OnDevice = Other.allocate(LargeCopy);
  void *To = Failing.allocate(LargeCopy), *From = Failing.shared(LargeCopy);
  const PausedGpu Paused;
  KFD(fakeKfdFailNextCopy)(0);
  ASSERT_OK(Failing.upload(Failing.Queue, To, From, LargeCopy));
  Workspace::chain(Failing.Queue, Stranded);
  for (ol_queue_handle_t Each : {Stranded, Other.Queue})
    ASSERT_OK(Other.download(Each, OnHost, OnDevice, LargeCopy));
  Paused.resume();
  // On this GPU, ROCr 7 may let the second copy pass the first.
  if (ol_result_t Result = olSyncQueue(Other.Queue);
      Result || numberIn("FAKE_KFD_ROCR", 0) != 7)
    EXPECT_FAILS(Result, UNKNOWN, "DMA engine waits");
  for (ol_queue_handle_t Each : {Stranded, Failing.Queue})
    EXPECT_FAILS(olSyncQueue(Each), UNKNOWN, "DMA engine");
}

TEST_F(Startup, CopiesBehindAKernelNeverFillTheEnginesRing) {
  if (ranInOwnProcess({"LIBOMPTARGET_AMDGPU_HSA_QUEUE_SIZE=8192"}))
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  ol_symbol_handle_t Trap = Space.kernel("trapAtOnce");
  void *To = Space.shared(LargeCopy), *From = Space.allocate(LargeCopy);
  BusyKernel Busy(Space, Space.Queue);
  ASSERT_OK(Space.launch(Space.Queue, Trap, OneItem));
  const Tally Since;
  for (int Round = 0; Round < 5000; ++Round)
    ASSERT_OK(Space.download(Space.Queue, To, From, LargeCopy));
  // ROCr 5 has 1 MiB there, and pads each copy to 256 bytes.
  EXPECT_LT(Since[FakeKfdCopies], 4096);
  Busy.open();
  EXPECT_FAILS(olSyncQueue(Space.Queue), UNKNOWN, "trapped");
}

TEST_F(Startup, Gfx12HasNoMoreGroupsThanItsIdsCanCount) {
  if (ranInOwnProcess({OFFLOAD_ROCR_TAKES_VERSION_6
                           ? "FAKE_KFD_GFX_VERSION=120000"
                           : "FAKE_KFD_GFX_VERSION=90010"}))
    return;
  openSession();
  const auto Counts =
      ask<ol_dimensions_t>(olGetDeviceInfo, deviceUnderTest(),
                           OL_DEVICE_INFO_MAX_WORK_SIZE_PER_DIMENSION);
  EXPECT_EQ(Counts.y <= UINT16_MAX, OFFLOAD_ROCR_TAKES_VERSION_6);
  EXPECT_EQ(Counts.z <= UINT16_MAX, OFFLOAD_ROCR_TAKES_VERSION_6);
}

TEST_F(Startup, GpuOfAFamilyRunsGenericCodeIfROCrLoadsIt) {
  if (ranInOwnProcess({"FAKE_KFD_GFX_VERSION=90000"}))
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  expectFillsAndCopies(Space);
  ol_program_handle_t Program = nullptr;
  ol_result_t Loaded = Space.tryLoad(readImage("Generic.bin"), &Program);
  if (hsa_isa_t Isa = {};
      ROCR(hsa_isa_from_name)("amdgcn-amd-amdhsa--gfx9-generic", &Isa) !=
      HSA_STATUS_SUCCESS) {
    EXPECT_FAILS(Loaded, INVALID_BINARY,
                 "gfx9-generic, which this ROCr is too old");
    return;
  }
  ASSERT_OK(Loaded);
  EXPECT_EQ(count(FakeKfdLiveExecutables), 2);
  uint32_t *Out = Space.shared(64);
  ASSERT_OK(Space.launch(Space.Queue, Space.symbol(Program, "storeIds"),
                         OneGroup, Out));
  EXPECT_EQ(Space.read(Out, 64), sequence(64, 1));
}

TEST_F(Startup, CopiesWorkWithoutTheDmaEngines) {
  if (ranInOwnProcess({"HSA_ENABLE_SDMA=0"}))
    return;
  openSession();
  Workspace Space(deviceUnderTest());
  expectFillsAndCopies(Space);
  EXPECT_GT(count(FakeKfdCopies), 0);
  EXPECT_EQ(count(FakeKfdDmaBytes), 0);
}

} // namespace
} // namespace offload::test
