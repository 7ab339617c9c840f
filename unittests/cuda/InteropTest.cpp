// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CudaTest.h"
#include "support/Backends.h"

namespace offload::test {
namespace {

/// Holds the primary context, as a program that also uses CUDA itself does.
class Interop : public DeviceTest {
protected:
  void SetUp() override {
    ASSERT_CU(CUDA(cuDevicePrimaryCtxRetain)(&Primary, Native));
    ASSERT_CU(CUDA(cuCtxSetCurrent)(Primary));
    ASSERT_CU(CUDA(cuMemAlloc)(&Foreign, Size));
  }

  void TearDown() override {
    ASSERT_CU(CUDA(cuMemFree)(Foreign));
    ASSERT_CU(CUDA(cuCtxSetCurrent)(nullptr));
    ASSERT_CU(CUDA(cuDevicePrimaryCtxRelease)(Native));
  }

  void expectUsable(uint32_t *Words) {
    ASSERT_OK(upload(Queue, Words, Data.data(), 256));
    ASSERT_OK(launch(Queue, kernel("addPositions"), OneGroup, Words));
    EXPECT_EQ(read(Words, 64), sequence(64, 0, 2));
    ASSERT_OK(fill(Queue, Words, 5, 64));
    EXPECT_EQ(read(Words, 64), sequence(64, 5, 0));
    EXPECT_FAILS(fill(nullptr, Words, 1), INVALID_ARGUMENT, "queue");
    ASSERT_OK(fill(Queue, reinterpret_cast<uint64_t *>(Words), 6, 32));
    EXPECT_EQ(read(Words, 2), (std::vector{6U, 0U}));
    EXPECT_FAILS(olMemFree(Context, Words), NOT_FOUND);
  }

  static constexpr size_t Size = 256;
  const std::vector<uint32_t> Data = sequence(64);
  CUdevice Native = deviceInfo<intptr_t>(OL_DEVICE_INFO_NATIVE_HANDLE);
  CUcontext Primary = nullptr;
  CUdeviceptr Foreign = 0;
};

TEST_F(Interop, ContextIsThePrimaryOne) {
  EXPECT_EQ(
      ask<CUcontext>(olGetContextInfo, Context, OL_CONTEXT_INFO_NATIVE_HANDLE),
      Primary);
}

TEST_F(Interop, DriversDeviceMemoryIsUsableAndSurvivesShutDown) {
  expectUsable(reinterpret_cast<uint32_t *>(Foreign));
  ASSERT_OK(destroyContext());
  closeSession(/*ExpectNothingLeft=*/false);
  uint32_t Word = 0;
  ASSERT_CU(CUDA(cuMemcpyDtoH)(&Word, Foreign, sizeof(Word)));
  EXPECT_EQ(Word, 6U);
}

TEST_F(Interop, DriversManagedMemoryIsUsable) {
  CUdeviceptr Managed = 0;
  ASSERT_CU(CUDA(cuMemAllocManaged)(&Managed, Size, CU_MEM_ATTACH_GLOBAL));
  const void *Range = reinterpret_cast<void *>(Managed);
  ASSERT_OK(olMemPrefetch(Queue, 1, &Range, &Size, 0));
  expectUsable(reinterpret_cast<uint32_t *>(Managed));
  ASSERT_CU(CUDA(cuMemFree)(Managed));
}

TEST_F(Interop, DriversPinnedMemoryIsUsableAndStaysPinned) {
  void *Pinned = nullptr, *Mapped = nullptr;
  ASSERT_CU(CUDA(cuMemHostAlloc)(&Pinned, Size, CU_MEMHOSTALLOC_PORTABLE));
  ASSERT_OK(olMemRegister(Device, Pinned, Size, 0, &Mapped));
  EXPECT_EQ(Mapped, Pinned);
  ASSERT_OK(
      olMemUnregister(Device, Pinned, OL_MEMORY_REGISTER_FLAG_UNLOCK_MEMORY));
  expectUsable(static_cast<uint32_t *>(Pinned));
  ASSERT_CU(CUDA(cuMemFreeHost)(Pinned));
}

TEST_F(Interop, MemoryThatTheDriverPinnedInPartIsCopiedWhole) {
  std::vector<uint8_t> Buffer = noise(MiB);
  auto *OnDevice = allocate<uint8_t>(MiB);
  ASSERT_CU(CUDA(cuMemHostRegister)(Buffer.data(), MiB / 2, 0));
  ASSERT_OK(upload(nullptr, OnDevice, Buffer.data(), MiB));
  std::ranges::fill(Buffer, 0);
  ASSERT_OK(download(nullptr, Buffer.data(), OnDevice, MiB));
  EXPECT_TRUE(sameBytes(Buffer, noise(MiB)));
  ASSERT_CU(CUDA(cuMemHostUnregister)(Buffer.data()));
}

TEST_F(Interop, RegistrationReallyPins) {
  std::vector<uint8_t> Buffer(MiB);
  const auto IsPinned = [&] {
    CUdeviceptr Address = 0;
    return CUDA(cuMemHostGetDevicePointer)(&Address, Buffer.data(), 0) ==
           CUDA_SUCCESS;
  };
  void *Mapped = nullptr;
  ASSERT_OK(olMemRegister(Device, Buffer.data(), MiB,
                          OL_MEMORY_REGISTER_FLAG_LOCK_MEMORY, &Mapped));
  EXPECT_TRUE(IsPinned());
  ASSERT_OK(olMemUnregister(Device, Buffer.data(), 0));
  EXPECT_FALSE(IsPinned());
}

TEST_F(Interop, NativeWorkAndOursShareOneOrder) {
  auto Stream =
      ask<CUstream>(olGetQueueInfo, Queue, OL_QUEUE_INFO_NATIVE_HANDLE);
  uint32_t *Words = allocate(64);
  const auto Address = reinterpret_cast<CUdeviceptr>(Words);
  ASSERT_OK(launch(Queue, kernel("storeIds"), OneGroup, Words));
  ASSERT_CU(CUDA(cuMemcpyDtoDAsync)(Foreign, Address, Size, Stream));
  ASSERT_CU(CUDA(cuMemsetD32Async)(Address, 7, 64, Stream));
  ASSERT_OK(launch(Queue, kernel("addPositions"), OneGroup, Words));
  EXPECT_EQ(read(Words, 64), sequence(64, 7));
  EXPECT_EQ(read(reinterpret_cast<uint32_t *>(Foreign), 64), sequence(64));
}

TEST_F(Interop, ExposedQueueIsNotIdleWhileNativeWorkRuns) {
  auto Stream =
      ask<CUstream>(olGetQueueInfo, Queue, OL_QUEUE_INFO_NATIVE_HANDLE);
  ASSERT_OK(olSyncQueue(Queue));
  std::promise<void> Opener;
  std::future<void> Opened = Opener.get_future();
  ASSERT_CU(CUDA(cuLaunchHostFunc)(
      Stream,
      [](void *Future) { static_cast<std::future<void> *>(Future)->wait(); },
      &Opened));
  EXPECT_FALSE(isIdle(Queue));
  EXPECT_FALSE(isComplete(newEvent(Queue)));
  Opener.set_value();
  ASSERT_OK(olSyncQueue(Queue));
  ASSERT_CU(CUDA(cuStreamQuery)(Stream));
}

TEST_F(Interop, NativeWorkFollowsPageableCopiesOfAnExposedQueue) {
  auto Stream =
      ask<CUstream>(olGetQueueInfo, Queue, OL_QUEUE_INFO_NATIVE_HANDLE);
  uint32_t *Words = allocate(MiB);
  const auto Address = reinterpret_cast<CUdeviceptr>(Words);
  for (size_t Count : {size_t{64}, MiB})
    for (bool Strided : {false, true}) {
      const std::vector<uint32_t> Sent = sequence(Count, 1);
      std::vector<uint32_t> Received(Count + 1);
      const olx_strided_memory_t To = {sizeof(To), Received.data(), nullptr,
                                       2 * Count + 4},
                                 From = {sizeof(From), Words, Device,
                                         2 * Count};
      ASSERT_OK(upload(Queue, Words, Sent.data(), 4 * Count));
      ASSERT_CU(CUDA(cuMemcpyDtoDAsync)(Foreign, Address, Size, Stream));
      ASSERT_OK(Strided ? olxMemcpy3D(Queue, &To, &From, 2 * Count, 2, 1)
                        : download(Queue, Received.data(), Words, 4 * Count));
      ASSERT_CU(CUDA(cuMemsetD32Async)(Address, 0, Count, Stream));
      ASSERT_CU(CUDA(cuStreamSynchronize)(Stream));
      std::erase(Received, 0);
      EXPECT_TRUE(Received == Sent) << Count << ", " << Strided;
      EXPECT_EQ(read(reinterpret_cast<uint32_t *>(Foreign), 64),
                sequence(64, 1));
    }
}

TEST_F(Interop, NativeWorkFollowsHeldWorkInACallbackAndAfterASync) {
  auto Stream =
      ask<CUstream>(olGetQueueInfo, Queue, OL_QUEUE_INFO_NATIVE_HANDLE);
  uint32_t *Words = allocate(3);
  auto Address = reinterpret_cast<CUdeviceptr>(Words);
  Gate Shut(*this, Queue);
  ASSERT_OK(fill(Queue, Words, 1, 3));
  ASSERT_OK(olxEnqueueNative(
      Queue,
      [](void *Given, void *Start) {
        // On a worker, with no context of its own.
        CUcontext Current = nullptr;
        CUDA(cuCtxGetCurrent)(&Current);
        return Current && CUDA(cuMemsetD32Async)(
                              *static_cast<CUdeviceptr *>(Start), 2, 2,
                              static_cast<CUstream>(Given)) == CUDA_SUCCESS
                   ? OL_ERRC_SUCCESS
                   : OL_ERRC_UNKNOWN;
      },
      &Address));
  ol_event_handle_t Done = newEvent(Queue);
  Shut.open();
  pollUntil([&] { return isComplete(Done); });
  ASSERT_OK(olSyncQueue(Queue));
  ASSERT_CU(CUDA(cuMemsetD32Async)(Address, 3, 1, Stream));
  EXPECT_EQ(read(Words, 3), (std::vector{3U, 2U, 1U}));
}

TEST_F(Interop, CallsDuringTheCallersCaptureSpoilNothing) {
  CUstream Stream = nullptr;
  ol_queue_handle_t Wrapped = nullptr;
  ASSERT_CU(CUDA(cuStreamCreate)(&Stream, CU_STREAM_NON_BLOCKING));
  ASSERT_OK(olxWrapQueue(Context, Device, Stream, &Wrapped));
  ol_symbol_handle_t Add = kernel("addPositions");
  // Its fence is still open when the capture begins.
  uint32_t *Temporary = allocate(64);
  ASSERT_OK(fill(Wrapped, Temporary, 1, 64));
  ASSERT_OK(olMemFree(Context, Temporary));

  ASSERT_CU(CUDA(cuStreamBeginCapture)(Stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  uint32_t *Words = allocate(4 * MiB);
  ASSERT_OK(olMemFree(Context, allocate(MiB, OL_ALLOC_TYPE_HOST)));
  ASSERT_OK(fill(Wrapped, Words, 7, 64));
  ASSERT_OK(launch(Wrapped, Add, OneGroup, Words));
  EXPECT_FALSE(isIdle(Wrapped));
  EXPECT_FAILS(olSyncQueue(Wrapped), UNSUPPORTED, "captured");
  expectWorking();
  CUgraph Graph = nullptr;
  ASSERT_CU(CUDA(cuStreamEndCapture)(Stream, &Graph));

  CUgraphExec Runnable = nullptr;
  ASSERT_CU(CUDA(cuGraphInstantiateWithFlags)(&Runnable, Graph, 0));
  ASSERT_CU(CUDA(cuGraphLaunch)(Runnable, Stream));
  ASSERT_OK(olDestroyQueue(Wrapped));
  EXPECT_EQ(read(Words, 64), sequence(64, 7));
  ASSERT_CU(CUDA(cuGraphExecDestroy)(Runnable));
  ASSERT_CU(CUDA(cuGraphDestroy)(Graph));
  ASSERT_CU(CUDA(cuStreamDestroy)(Stream));
}

TEST_F(Interop, HeldWorkThatEndsDuringTheCallersCaptureSpoilsNothing) {
  CUstream Stream = nullptr;
  ASSERT_CU(CUDA(cuStreamCreate)(&Stream, CU_STREAM_NON_BLOCKING));
  uint32_t *Words = allocate(MiB);
  std::vector<uint32_t> Pageable(MiB);
  ASSERT_OK(fill(Queue, Words, 3, MiB));
  read(Words, MiB);
  std::promise<void> Called;
  BusyKernel Busy(*this, Queue);
  ASSERT_OK(download(Queue, Pageable.data(), Words, 4 * MiB));
  onHost(Queue, [&] { Called.set_value(); });

  ASSERT_CU(CUDA(cuStreamBeginCapture)(Stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  Busy.open();
  // So it is the library's own threads that ask the driver.
  Called.get_future().wait();
  CUgraph Graph = nullptr;
  ASSERT_CU(CUDA(cuStreamEndCapture)(Stream, &Graph));
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_TRUE(Pageable == sequence(MiB, 3, 0));
  ASSERT_CU(CUDA(cuGraphDestroy)(Graph));
  ASSERT_CU(CUDA(cuStreamDestroy)(Stream));
}

TEST_F(Interop, TheCallersStreamsCanBeWrappedAndOutliveTheQueue) {
  CUstream Own = nullptr;
  ASSERT_CU(CUDA(cuStreamCreate)(&Own, CU_STREAM_NON_BLOCKING));
  auto *Words = reinterpret_cast<uint32_t *>(Foreign);
  for (CUstream Stream : {Own, CUstream{}, CU_STREAM_LEGACY}) {
    ASSERT_OK(olxWrapQueue(Context, Device, Stream, &Queue));
    ASSERT_CU(CUDA(cuMemsetD32Async)(Foreign, 7, 64, Stream));
    // The default stream is that of the device, whichever context is current.
    inThreads(1, [&](unsigned) {
      ASSERT_OK(launch(Queue, kernel("addPositions"), OneGroup, Words));
      EXPECT_EQ(read(Words, 64), sequence(64, 7));
    });
    ASSERT_OK(olDestroyQueue(Queue));
    ASSERT_CU(CUDA(cuStreamQuery)(Stream));
  }
  ASSERT_CU(CUDA(cuStreamDestroy)(Own));
  ASSERT_OK(olMemFree(Context, allocate(1)));
  EXPECT_FAILS(olxWrapQueue(Context, Device, CU_STREAM_PER_THREAD, &Queue),
               INVALID_ARGUMENT, "each thread");
}

TEST_F(Interop, PrioritiesReachTheStreamAndNotItsSuccessor) {
  int Least = 0, Greatest = 0;
  ASSERT_CU(CUDA(cuCtxGetStreamPriorityRange)(&Least, &Greatest));
  for (auto [Priority, Wanted] : {std::pair(OLX_PRIORITY_HIGH, Greatest),
                                  {OLX_PRIORITY_NORMAL, 0},
                                  {OLX_PRIORITY_LOW, Least}}) {
    ol_queue_handle_t Made = nullptr;
    int Found = 1;
    ASSERT_OK(olxCreateQueue(Context, Device, Priority, &Made));
    ASSERT_CU(CUDA(cuStreamGetPriority)(
        ask<CUstream>(olGetQueueInfo, Made, OL_QUEUE_INFO_NATIVE_HANDLE),
        &Found));
    EXPECT_EQ(Found, Wanted);
    ASSERT_OK(olDestroyQueue(Made));
  }
}

TEST_F(Interop, TrimmedMemoryIsTheDriversAgain) {
  const auto FreeBytes = [&] {
    olx_memory_usage_t Usage = {sizeof(Usage)};
    must(olxGetMemoryUsage(Context, Device, OL_ALLOC_TYPE_DEVICE, &Usage));
    return Usage.FreeBytes;
  };
  ASSERT_OK(olMemFree(Context, allocate<uint8_t>(64 * MiB)));
  const int64_t Before = FreeBytes();
  ASSERT_OK(olxTrimMemory(Context, Device));
  EXPECT_GE(FreeBytes() - Before, int64_t{64 * MiB});
}

TEST_F(Interop, WaitsWriteOutWhatKernelsPrinted) {
  if (!testedBackend().isRealGpu())
    GTEST_SKIP() << "Needs a real GPU: the fake driver prints at once.";
  ol_symbol_handle_t Greet = symbol(load(R"(
    .version 7.0
    .target sm_52
    .address_size 64
    .extern .func (.param .b32 Result) vprintf(.param .b64 F, .param .b64 A);
    .global .b8 Text[4] = {104, 105, 10, 0};
    .visible .entry greet() {
      .reg .b64 %text;
      .param .b64 Format;
      .param .b64 Arguments;
      .param .b32 Result;
      cvta.global.u64 %text, Text;
      st.param.b64 [Format], %text;
      st.param.b64 [Arguments], 0;
      call.uni (Result), vprintf, (Format, Arguments);
      ret;
    })"),
                                    "greet");
  for (bool ByEvent : {false, true}) {
    testing::internal::CaptureStdout();
    EXPECT_OK(launch(Queue, Greet, OneItem));
    EXPECT_OK(ByEvent ? olSyncEvent(newEvent(Queue)) : olSyncQueue(Queue));
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "hi\n");
  }
}

} // namespace
} // namespace offload::test
