// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Starting and stopping ROCr, and GPUs other than the usual ones.

#include "amdgpu/SimulatedTest.h"

#include <hsa/hsa.h>

namespace offload::test {
namespace {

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
    EXPECT_EQ(count(FakeKfdLiveSignals) + count(FakeKfdLiveRings), 0);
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

/// LLVM has dropped gfx940. ROCr 5 lacks it too, but there gfx900 is as good.
TEST_F(Startup, GpuWithoutOurKernelsFillsByCopies) {
  if (ranInOwnProcess({OFFLOAD_ROCR_TAKES_VERSION_6
                           ? "FAKE_KFD_GFX_VERSION=90400"
                           : "FAKE_KFD_GFX_VERSION=90000"}))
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
