// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the library leaves alone in a process that may use CUDA itself.

#include "CudaTest.h"
#include "conformance/ApiCalls.h"
#include "support/Backends.h"
#include "support/Images.h"
#include "support/Process.h"

namespace offload::test {
namespace {

class Embedding : public UninitializedTest {
protected:
  static int activeContexts() {
    int Count = 0, Sum = 0;
    EXPECT_EQ(CUDA(cuDeviceGetCount)(&Count), CUDA_SUCCESS);
    for (CUdevice Gpu = 0; Gpu < Count; ++Gpu) {
      unsigned Flags = 0;
      int Active = 0;
      EXPECT_EQ(CUDA(cuDevicePrimaryCtxGetState)(Gpu, &Flags, &Active),
                CUDA_SUCCESS);
      Sum += Active;
    }
    return Sum;
  }

  static CUcontext currentContext() {
    CUcontext Current = nullptr;
    EXPECT_EQ(CUDA(cuCtxGetCurrent)(&Current), CUDA_SUCCESS);
    return Current;
  }

  /// Makes a context current that the library does not use. The fake has only
  /// primary contexts, but a second GPU.
  static CUcontext enterForeignContext() {
    CUcontext Foreign = nullptr;
    EXPECT_EQ(CUDA(cuInit)(0), CUDA_SUCCESS);
    // cuda.h's own cuCtxCreate differs between toolkits.
    const auto Create =
        reinterpret_cast<CUresult (*)(CUcontext *, unsigned, CUdevice)>(
            findInLoaded("libcuda.so.1", "cuCtxCreate_v2"));
    EXPECT_EQ(Create ? Create(&Foreign, 0, 0)
                     : CUDA(cuDevicePrimaryCtxRetain)(&Foreign, 1),
              CUDA_SUCCESS);
    EXPECT_EQ(CUDA(cuCtxSetCurrent)(Foreign), CUDA_SUCCESS);
    return Foreign;
  }

  static void expectEachCallKeeps(CUcontext Mine) {
    const size_t NumCalls = CallObjects(deviceUnderTest()).calls().size();
    for (size_t Index = 0; Index < NumCalls; ++Index) {
      CallObjects Objects(deviceUnderTest());
      const ApiCall Call = Objects.calls()[Index];
      EXPECT_OK(Call.Plain(Call.Valid)) << Call.Name;
      ASSERT_EQ(currentContext(), Mine) << Call.Name;
      if (Call.Name == "olDestroyContext")
        Objects.Context = nullptr;
    }
  }
};

TEST_F(Embedding, HostAloneNeedsNoDriver) {
  if (ranInOwnProcess())
    return;
  ASSERT_OK(initWith({OL_PLATFORM_BACKEND_HOST}));
  Workspace(hostDevice()).expectWorking();
  EXPECT_FALSE(FIND_IN_CUDA(cuInit));
  ASSERT_OK(olShutDown());
}

TEST_F(Embedding, OnlyAGpuInUseGetsAContext) {
  if (ranInOwnProcess())
    return;
  openSession();
  const std::string Image = readImage("Basic.bin");
  for (ol_device_handle_t Each : allDevices()) {
    char Answer[256];
    for (int Question = 0; Question < OL_DEVICE_INFO_LAST; ++Question)
      olGetDeviceInfo(Each, static_cast<ol_device_info_t>(Question),
                      sizeof(Answer), Answer);
    bool Valid = false;
    ASSERT_OK(olIsValidBinary(Each, Image.data(), Image.size(), &Valid));
  }
  Workspace(hostDevice()).expectWorking();
  EXPECT_EQ(activeContexts(), 0);
  Workspace(devicesOf(OL_PLATFORM_BACKEND_CUDA)).expectWorking();
  EXPECT_EQ(activeContexts(), 1);
}

TEST_F(Embedding, HostWorksWhenNoGpuIsVisible) {
  // The driver reads the variable once.
  if (!isOwnProcess()) {
    for (const std::string List : {"", "-1", "99"})
      ranInOwnProcess({"CUDA_VISIBLE_DEVICES=" + List});
    return;
  }
  openSession();
  EXPECT_TRUE(devicesOf(OL_PLATFORM_BACKEND_CUDA).empty());
  Workspace(hostDevice()).expectWorking();
}

TEST_F(Embedding, EveryFunctionLeavesTheCallersContextCurrent) {
  if (ranInOwnProcess())
    return;
  CUcontext Foreign = enterForeignContext();
  ASSERT_TRUE(Foreign);
  openSession();
  expectEachCallKeeps(Foreign);
  inThreads(1, [](unsigned) { expectEachCallKeeps(nullptr); });
  closeSession(/*ExpectNothingLeft=*/false);
  EXPECT_EQ(currentContext(), Foreign);
}

} // namespace
} // namespace offload::test
