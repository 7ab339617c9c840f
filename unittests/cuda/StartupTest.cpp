// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CudaTest.h"
#include "support/Images.h"
#include "support/Process.h"
#include <OffloadExt.h>
#include <filesystem>

namespace offload::test {
namespace {

constexpr auto CudaBackend = OL_PLATFORM_BACKEND_CUDA;

const size_t ThreadsBeforeMain = countInProc("task");

class Startup : public UninitializedTest {
protected:
  static bool isDriverLoaded() { return FIND_IN_CUDA(cuInit) != nullptr; }

  static void expectHostOnly(const std::string &Reason) {
    openSession();
    EXPECT_EQ(allDevices(), std::vector{hostDevice()});
    ol_platform_handle_t Platform = platformOf(CudaBackend);
    EXPECT_FALSE(
        ask<bool>(olGetPlatformInfo, Platform, OL_PLATFORM_INFO_ACTIVE));
    const auto Given = ask<std::string>(olGetPlatformInfo, Platform,
                                        OLX_PLATFORM_INFO_NO_DEVICES_REASON);
    EXPECT_NE(Given.find(Reason), std::string::npos) << Given;
    EXPECT_OK(olPlatformRegisterRPCCallback(
        Platform, [](void *, unsigned) { return 0U; }));
    Workspace(hostDevice()).expectWorking();
    closeSession();
  }

  /// Runs the test in its own process, with \p File as the driver.
  static bool ranWithDriver(const std::filesystem::path &File) {
    if (isOwnProcess())
      return false;
    std::string Folder = testing::TempDir() + "offload-test-XXXXXX";
    EXPECT_TRUE(mkdtemp(Folder.data()));
    std::filesystem::create_symlink(File, Folder + "/libcuda.so.1");
    ranInOwnProcess({"LD_LIBRARY_PATH=" + Folder});
    std::filesystem::remove_all(Folder);
    return true;
  }
};

TEST_F(Startup, LoadsNoDriverUntilItsDevicesAreAskedFor) {
  if (ranInOwnProcess())
    return;
  EXPECT_EQ(ThreadsBeforeMain, 1U);
  ASSERT_OK(initWith({OL_PLATFORM_BACKEND_HOST}));
  Workspace(hostDevice()).expectWorking();
  ASSERT_OK(olShutDown());

  openSession();
  ask<std::string>(olGetPlatformInfo, platformOf(CudaBackend),
                   OL_PLATFORM_INFO_NAME);
  const std::string Image = readImage("Globals.so");
  std::vector<ol_device_handle_t> Suited;
  ASSERT_OK(
      olIterateCompatibleDevices(Image.data(), Image.size(), collect, &Suited));
  Workspace(Suited.at(0)).expectWorking();
  EXPECT_FALSE(isDriverLoaded());
  allDevices();
  EXPECT_TRUE(isDriverLoaded());
}

TEST_F(Startup, ReportsTheDriversFigures) {
  openSession();
  const Workspace Space(devicesOf(CudaBackend).at(1));
  const auto TextOf = [&](ol_device_info_t Question) {
    return Space.deviceInfo<std::string>(Question);
  };
  EXPECT_EQ(TextOf(OL_DEVICE_INFO_NAME), "Simulated NVIDIA GPU");
  EXPECT_EQ(TextOf(OL_DEVICE_INFO_VENDOR), "NVIDIA");
  EXPECT_EQ(TextOf(OL_DEVICE_INFO_COMPUTE_UNIT_KIND), "sm_90");
  EXPECT_TRUE(TextOf(OL_DEVICE_INFO_UID).starts_with("CUDA-a1a1"));
  for (auto [Question, Figure] :
       {std::pair<ol_device_info_t, uint64_t>(OL_DEVICE_INFO_VENDOR_ID, 0x10DE),
        {OL_DEVICE_INFO_NUM_COMPUTE_UNITS, 4},
        {OL_DEVICE_INFO_HARDWARE_PARALLELISM, 4 * 64},
        {OL_DEVICE_INFO_MAX_CLOCK_FREQUENCY, 1980},
        {OL_DEVICE_INFO_GLOBAL_MEM_SIZE, 4096 * MiB},
        {OL_DEVICE_INFO_WORK_GROUP_LOCAL_MEM_SIZE, 227 * KiB},
        {OL_DEVICE_INFO_NATIVE_HANDLE, 1}})
    EXPECT_EQ(Space.deviceInfo<uint64_t>(Question), Figure) << Question;
}

TEST_F(Startup, SurvivesAFileThatIsNoLibrary) {
  if (!ranWithDriver(programFolder() + "/images/Globals.ptx"))
    expectHostOnly("libcuda.so.1");
}

TEST_F(Startup, SurvivesALibraryThatLacksFunctions) {
  if (!ranWithDriver(programFolder() + "/images/Globals.so"))
    expectHostOnly("cuInit");
}

TEST_F(Startup, SurvivesAMissingDriver) {
  if (ranInOwnProcess({"LD_LIBRARY_PATH=", "CUDA_VISIBLE_DEVICES="}))
    return;
  // A machine's own driver cannot be hidden, but its devices can.
  expectHostOnly(dlopen("libcuda.so.1", RTLD_NOW) ? "cuInit" : "libcuda.so.1");
}

TEST_F(Startup, SurvivesAnEmptyListOfVisibleDevices) {
  if (ranInOwnProcess())
    return;
  for (const char *List : {"", "-1", "7"}) {
    const ScopedVariable Visible("CUDA_VISIBLE_DEVICES", List);
    expectHostOnly("CUDA_ERROR_NO_DEVICE");
  }
}

TEST_F(Startup, SurvivesAStubAndADriverThatFails) {
  for (auto [Function, Result, Reason] :
       {std::tuple("cuInit", CUDA_ERROR_STUB_LIBRARY, "STUB_LIBRARY"),
        {"cuInit", CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, "DRIVER_MISMATCH"},
        {"cuDeviceGetCount", CUDA_ERROR_UNKNOWN, "cuDeviceGetCount"},
        {"cuDeviceGetAttribute", CUDA_ERROR_UNKNOWN, "cuDeviceGetAttribute"}}) {
    const FailingCalls Failing(Function, Result);
    expectHostOnly(Reason);
  }
  openSession();
  EXPECT_EQ(devicesOf(CudaBackend).size(), 2U);
}

TEST_F(Startup, WorksOnADriverThatAlwaysNeedsACurrentContext) {
  CUDA(fakeCudaSetStreamsLendContext)(false);
  CUcontext Foreign = nullptr;
  ASSERT_CU(CUDA(cuInit)(0));
  ASSERT_CU(CUDA(cuDevicePrimaryCtxRetain)(&Foreign, 1));
  for (CUcontext Mine : {Foreign, CUcontext{}}) {
    ASSERT_CU(CUDA(cuCtxSetCurrent)(Mine));
    openSession();
    Workspace(deviceUnderTest()).expectWorking();
    closeSession(/*ExpectNothingLeft=*/false);
    CUcontext Current = nullptr;
    ASSERT_CU(CUDA(cuCtxGetCurrent)(&Current));
    EXPECT_EQ(Current, Mine);
  }
  ASSERT_CU(CUDA(cuDevicePrimaryCtxRelease)(1));
  CUDA(fakeCudaSetStreamsLendContext)(true);
}

TEST_F(Startup, FillsWithCopiesIfTheDriverCompilesNoPtx) {
  const FailingCalls Failing("cuModuleLoadDataEx",
                             CUDA_ERROR_JIT_COMPILATION_DISABLED);
  openSession();
  const Workspace Space(deviceUnderTest());
  for (size_t Period : {3, 300}) {
    const std::vector<uint8_t> Pattern = noise(Period);
    std::vector<uint8_t> Wanted;
    for (int Repeat = 0; Repeat < 11; ++Repeat)
      Wanted.insert(Wanted.end(), Pattern.begin(), Pattern.end());
    auto *Memory = Space.allocate<uint8_t>(Wanted.size());
    ASSERT_OK(
        olMemFill(Space.Queue, Memory, Period, Pattern.data(), Wanted.size()));
    EXPECT_TRUE(sameBytes(Space.read(Memory, Wanted.size()), Wanted));
  }
}

TEST_F(Startup, LeavesTheCallersContextCurrent) {
  CUcontext Foreign = nullptr;
  ASSERT_CU(CUDA(cuInit)(0));
  ASSERT_CU(CUDA(cuDevicePrimaryCtxRetain)(&Foreign, 1));
  for (CUcontext Mine : {Foreign, CUcontext{}}) {
    ASSERT_CU(CUDA(cuCtxSetCurrent)(Mine));
    const auto ExpectKept = [Mine](ol_result_t Result) {
      CUcontext Current = nullptr;
      EXPECT_OK(Result);
      ASSERT_CU(CUDA(cuCtxGetCurrent)(&Current));
      EXPECT_EQ(Current, Mine);
    };
    ExpectKept(olInit(nullptr));
    Workspace Space(deviceUnderTest());
    std::vector<uint8_t> Pageable(4 * MiB);
    void *Memory = nullptr, *Mapped = nullptr;
    ExpectKept(Space.tryAllocate(OL_ALLOC_TYPE_DEVICE, 4 * MiB, &Memory));
    ExpectKept(Space.launch(Space.Queue, Space.kernel("doNothing"), OneItem));
    ExpectKept(olSyncEvent(Space.newEvent(Space.Queue)));
    ExpectKept(olMemFill(Space.Queue, Memory, 3, "abc", 300));
    ExpectKept(olSyncQueue(Space.Queue));
    ExpectKept(Space.upload(nullptr, Memory, Pageable.data(), 4 * MiB));
    ExpectKept(Space.download(nullptr, Pageable.data(), Memory, 4 * MiB));
    ExpectKept(olMemRegister(Space.Device, Pageable.data(), 64,
                             OL_MEMORY_REGISTER_FLAG_LOCK_MEMORY, &Mapped));
    ExpectKept(olMemUnregister(Space.Device, Mapped, 0));
    ExpectKept(olDestroyProgram(Space.program("Lifetime")));
    ExpectKept(Space.destroyContext());
    ExpectKept(olShutDown());
  }
  ASSERT_CU(CUDA(cuDevicePrimaryCtxRelease)(1));
}

} // namespace
} // namespace offload::test
