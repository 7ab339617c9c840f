// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "FakeTest.h"
#include "support/Images.h"
#include "support/Process.h"

using namespace offload::test;
using Driver = FakeTest;

TEST_F(Driver, RunsWorkLaterAndInOrder) {
  fakeCudaPause(0, true);
  Pinned[0] = 0;
  uint32_t Pageable = 7;
  ASSERT_CU(cuMemcpyHtoDAsync(OnDevice, &Pageable, 4, Stream));
  Pageable = 8;
  ASSERT_CU(cuMemcpyDtoHAsync(Pinned, OnDevice, 4, Stream));
  EXPECT_EQ(cuStreamQuery(Stream), CUDA_ERROR_NOT_READY);
  EXPECT_EQ(Pinned[0], 0U);
  fakeCudaPause(0, false);
  ASSERT_CU(cuMemcpyDtoHAsync(&Pageable, OnDevice, 4, Stream));
  EXPECT_EQ(Pageable, 7U);
  EXPECT_EQ(Pinned[0], 7U);
}

TEST_F(Driver, WaitKeepsItsRecordingAndAFaultReleasesIt) {
  CUevent Event = nullptr;
  ASSERT_CU(cuEventCreate(&Event, CU_EVENT_DISABLE_TIMING));
  ASSERT_CU(load("trap;"));
  fakeCudaPause(0, true);
  ASSERT_CU(launch());
  ASSERT_CU(cuEventRecord(Event, Stream));

  CUcontext Other = nullptr;
  ASSERT_CU(cuDevicePrimaryCtxRetain(&Other, 1));
  ASSERT_CU(cuCtxSetCurrent(Other));
  ASSERT_CU(cuStreamWaitEvent(nullptr, Event, 0));
  ASSERT_CU(cuEventDestroy(Event));
  EXPECT_EQ(cuStreamQuery(nullptr), CUDA_ERROR_NOT_READY);
  fakeCudaPause(0, false);
  ASSERT_CU(cuStreamSynchronize(nullptr));
  ASSERT_CU(cuDevicePrimaryCtxRelease(1));

  ASSERT_CU(cuCtxSetCurrent(Context));
  EXPECT_EQ(cuStreamQuery(Stream), CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_EQ(cuMemAlloc(&OnDevice, 1), CUDA_ERROR_LAUNCH_FAILED);
  ASSERT_CU(cuDevicePrimaryCtxRelease(0));
  ASSERT_CU(cuDevicePrimaryCtxRetain(&Context, 0));
  ASSERT_CU(cuMemAlloc(&OnDevice, 1));
}

TEST_F(Driver, RecordsViolations) {
  ASSERT_CU(load(""));
  EXPECT_VIOLATION(launch(1025), CUDA_ERROR_INVALID_VALUE);
  EXPECT_VIOLATION(launch(1, 49 << 10), CUDA_ERROR_INVALID_VALUE);
  EXPECT_VIOLATION(cuMemsetD8Async(OnDevice, 0, Size + 1, Stream),
                   CUDA_ERROR_INVALID_VALUE);
  EXPECT_VIOLATION(cuMemFree(OnDevice + 256), CUDA_ERROR_INVALID_VALUE);

  char Buffer[64] = {};
  ASSERT_CU(cuMemHostRegister(Buffer, 32, 0));
  EXPECT_VIOLATION(cuMemcpyHtoD(OnDevice, Buffer, 64),
                   CUDA_ERROR_INVALID_VALUE);

  CUresult Inside = CUDA_SUCCESS;
  ASSERT_CU(cuLaunchHostFunc(
      Stream,
      [](void *Out) { *static_cast<CUresult *>(Out) = cuCtxSynchronize(); },
      &Inside));
  ASSERT_CU(cuStreamSynchronize(Stream));
  EXPECT_VIOLATION(Inside, CUDA_ERROR_NOT_PERMITTED);

  ASSERT_CU(cuCtxSetCurrent(nullptr));
  CUdeviceptr Unallocated = 0;
  EXPECT_VIOLATION(cuMemAlloc(&Unallocated, 1), CUDA_ERROR_INVALID_CONTEXT);
  ASSERT_CU(launch());
  ASSERT_CU(cuStreamSynchronize(Stream));
  fakeCudaSetStreamsLendContext(false);
  EXPECT_EQ(launch(), CUDA_ERROR_INVALID_CONTEXT);
  fakeCudaSetStreamsLendContext(true);
  ASSERT_CU(cuStreamDestroy(Stream));
  EXPECT_VIOLATION(cuStreamQuery(Stream), CUDA_ERROR_INVALID_HANDLE);
}

TEST_F(Driver, CountsLeaks) {
  ASSERT_CU(cuMemFree(OnDevice));
  EXPECT_EQ(fakeCudaLive(FakeCudaAllocations), 1U);
  ASSERT_CU(cuDevicePrimaryCtxRelease(0));
  EXPECT_EQ(fakeCudaTakeLeaks(), 2U);
  ASSERT_CU(cuDevicePrimaryCtxRetain(&Context, 0));
}

TEST_F(Driver, CountsCallsAndFailsThoseItIsToldTo) {
  const uint64_t Before = fakeCudaCalls("cuMemAlloc");
  fakeCudaFail("cuMemAlloc", 1, 1, CUDA_ERROR_UNKNOWN);
  for (CUresult Result : {CUDA_SUCCESS, CUDA_ERROR_UNKNOWN, CUDA_SUCCESS})
    EXPECT_EQ(cuMemAlloc(&OnDevice, 1), Result);
  EXPECT_EQ(cuMemAlloc(&OnDevice, size_t{1} << 40), CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(fakeCudaCalls("cuMemAlloc"), Before + 4);
}

TEST_F(Driver, KeepsDeviceMemoryFromTheHost) {
  EXPECT_NE(statusOfFork([&] {
              close(STDERR_FILENO); // A sanitizer would report the crash.
              return *reinterpret_cast<volatile char *>(OnDevice) * 0;
            }),
            0);
}

TEST_F(Driver, FailsInAForkedChild) {
  EXPECT_EQ(statusOfFork([&]() -> int { _exit(cuStreamQuery(Stream)); }),
            CUDA_ERROR_NOT_INITIALIZED);
}

TEST_F(Driver, FailsAProcessThatIgnoresAViolation) {
  if (isOwnProcess())
    std::exit(cuStreamQuery(reinterpret_cast<CUstream>(64)));
  EXPECT_EQ(runCurrentTest().Status, FAKE_CUDA_VIOLATION_STATUS);
}

TEST_F(Driver, ShowsOnlyVisibleDevices) {
  if (ranInOwnProcess({"CUDA_VISIBLE_DEVICES=1,7,0"}))
    return;
  int Count = 0;
  ASSERT_CU(cuDeviceGetCount(&Count));
  EXPECT_EQ(Count, 1);
  EXPECT_EQ(fakeCudaUsedMemory(1), Size);
}

TEST_F(Driver, SkipsWorkWhenInert) {
  if (ranInOwnProcess({"FAKE_CUDA_INERT=1"}))
    return;
  ASSERT_CU(run("trap;"));
  EXPECT_EQ(fakeCudaCalls("cuLaunchKernel"), 0U);
}

TEST_F(Driver, FindsFunctionsByVersion) {
  void *Function = nullptr;
  ASSERT_CU(
      cuGetProcAddress("cuMemAlloc", &Function, CUDA_VERSION, 0, nullptr));
  EXPECT_EQ(Function, reinterpret_cast<void *>(cuMemAlloc));
}

TEST_F(Driver, LoadsEveryTestImage) {
  for (const char *Name : {"Arguments.bin", "Basic.bin", "Cooperation.bin",
                           "DynamicMemory.bin", "Lifetime.bin"}) {
    const std::string Container = readImage(Name);
    const std::string Rest = Container.substr(Container.find("\n.version"));
    const std::string Text = Rest.substr(0, Rest.find('\x10')); // Next record.
    CUmodule Module = nullptr;
    EXPECT_EQ(cuModuleLoadData(&Module, Text.c_str()), CUDA_SUCCESS) << Name;
  }
}
