// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "CudaTest.h"
#include "support/Images.h"

#include <atomic>
#include <thread>

namespace offload::test {
namespace {

class DriverFailures : public CountingTest {
protected:
  ~DriverFailures() override { SetMemorySize(0, FullSize); }

  decltype(&fakeCudaSetMemorySize) SetMemorySize = CUDA(fakeCudaSetMemorySize);
  size_t FullSize = SetMemorySize(0, 256 * MiB);
};

TEST_F(DriverFailures, OutOfMemoryIsExplainedAndPasses) {
  void *Memory = nullptr;
  void *Hog = allocate<char>(200 * MiB);
  EXPECT_FAILS(tryAllocate(OL_ALLOC_TYPE_DEVICE, 100 * MiB, &Memory),
               OUT_OF_RESOURCES, "CUDA_ERROR_OUT_OF_MEMORY", "104857600");
  expectWorking();
  ASSERT_OK(olMemFree(Context, Hog));
  EXPECT_OK(tryAllocate(OL_ALLOC_TYPE_DEVICE, 100 * MiB, &Memory));
}

TEST_F(DriverFailures, RefusedCubinGivesWayToItsPtx) {
  const std::string Image = readImage("Basic.bin");
  const FailingCalls TooOld("cuModuleLoadDataEx", CUDA_ERROR_INVALID_IMAGE, 0,
                            1);
  ol_program_handle_t Program = load(Image);
  const std::string_view Loaded(
      ask<const char *>(olGetProgramInfo, Program, OL_PROGRAM_INFO_IMAGE_BASE),
      ask<size_t>(olGetProgramInfo, Program, OL_PROGRAM_INFO_IMAGE_SIZE));
  EXPECT_FALSE(Loaded.starts_with("\177ELF"));
  uint32_t *Word = shared();
  ASSERT_OK(launch(nullptr, symbol(Program, "storeValue"), OneItem, Word, 7));
  EXPECT_EQ(*Word, 7U);
}

TEST_F(DriverFailures, RefusalOfEveryImageIsToldAndOtherErrorsTryNoSecond) {
  const std::string Image = readImage("Basic.bin");
  ol_program_handle_t Program = nullptr;
  const auto LoadsWith = [&](CUresult Result,
                             const std::function<void()> &Body) {
    const FailingCalls Failing("cuModuleLoadDataEx", Result);
    return driverCallsIn(Body, "cuModuleLoadDataEx");
  };
  EXPECT_EQ(LoadsWith(CUDA_ERROR_NO_BINARY_FOR_GPU,
                      [&] {
                        EXPECT_FAILS(tryLoad(Image, &Program), INVALID_BINARY,
                                     "CUDA_ERROR_NO_BINARY_FOR_GPU");
                      }),
            2U);
  EXPECT_EQ(LoadsWith(CUDA_ERROR_OUT_OF_MEMORY,
                      [&] {
                        EXPECT_FAILS(tryLoad(Image, &Program),
                                     OUT_OF_RESOURCES);
                      }),
            1U);
}

TEST_F(DriverFailures, OutOfMemoryTrimsTheCacheAndTriesAgain) {
  std::vector<void *> Blocks(10);
  for (void *&Block : Blocks)
    Block = allocate<char>(4 * MiB);
  for (void *Block : Blocks)
    ASSERT_OK(olMemFree(Context, Block));
  ASSERT_GT(CUDA(fakeCudaUsedMemory)(0), 16 * MiB);
  EXPECT_GT(driverCallsIn([&] { allocate<char>(240 * MiB); }, "cuMemFree"), 0U);
}

TEST_F(DriverFailures, OutOfMemoryTrimsTheCachesOfOtherContextsToo) {
  const Workspace Other(Device);
  ASSERT_OK(olMemFree(Other.Context, Other.allocate<char>(40 * MiB)));
  void *Memory = nullptr;
  EXPECT_OK(tryAllocate(OL_ALLOC_TYPE_DEVICE, 240 * MiB, &Memory));
}

TEST_F(DriverFailures, OutOfMemoryWaitsForRunningWorkToFreeSome) {
  uint32_t *Word = shared();
  for (int Round = 0; Round < 10; ++Round) {
    auto *Block = allocate<char>(150 * MiB);
    ASSERT_OK(launch(Queue, kernel("slowAdd"), OneItem, 10000, 1, Word, Block));
    ASSERT_OK(olMemFree(Context, Block));
  }
}

TEST_F(DriverFailures, OutOfMemoryNeverWaitsForHeldWork) {
  auto *Block = allocate<char>(150 * MiB);
  Gate Closed(*this, Queue);
  ASSERT_OK(fill(Queue, Block, 1));
  ASSERT_OK(olMemFree(Context, Block));
  void *Memory = nullptr;
  EXPECT_FAILS(tryAllocate(OL_ALLOC_TYPE_DEVICE, 150 * MiB, &Memory),
               OUT_OF_RESOURCES);
  Closed.open();
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_OK(tryAllocate(OL_ALLOC_TYPE_DEVICE, 150 * MiB, &Memory));
}

TEST_F(DriverFailures, ImpossibleSizeNeverReachesTheDriver) {
  void *Memory = nullptr;
  const auto Ask = [&] {
    EXPECT_FAILS(tryAllocate(OL_ALLOC_TYPE_MANAGED, size_t{1} << 60, &Memory),
                 OUT_OF_RESOURCES);
  };
  EXPECT_EQ(driverCallsIn(Ask, "cuMemAllocManaged"), 0U);
}

TEST_F(DriverFailures, ContextGivesItsMemoryBack) {
  const size_t Before = CUDA(fakeCudaUsedMemory)(0);
  allocate(MiB);
  ASSERT_OK(olMemFree(Context, allocate(1)));
  ASSERT_OK(destroyContext());
  EXPECT_EQ(CUDA(fakeCudaUsedMemory)(0), Before);
}

TEST_F(DriverFailures, RefusedLaunchIsReturnedAndSparesTheQueue) {
  ol_symbol_handle_t Kernel = kernel("doNothing");
  {
    const FailingCalls Failing("cuLaunchKernelEx",
                               CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    EXPECT_FAILS(launch(Queue, Kernel, OneItem), OUT_OF_RESOURCES, "doNothing",
                 "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES");
  }
  expectWorking();
}

TEST_F(DriverFailures, RefusedHeldLaunchFailsItsQueueAlone) {
  ol_queue_handle_t Held = newQueue();
  {
    const FailingCalls Failing("cuLaunchKernelEx", CUDA_ERROR_INVALID_VALUE);
    Gate Closed(*this, Held);
    ASSERT_OK(launch(Held, kernel("doNothing"), OneItem));
    Closed.open();
    EXPECT_FAILS(olSyncQueue(Held), INVALID_VALUE, "doNothing");
  }
  EXPECT_FAILS(olSyncQueue(Held), INVALID_VALUE);
  expectWorking();
}

TEST_F(DriverFailures, FailedWaitOfABlockingCopyOutlastsTheCopy) {
  uint32_t *From = allocate(1), *To = shared();
  ASSERT_OK(fill(nullptr, From, 7));
  const auto Queries = [] { return CUDA(fakeCudaCalls)("cuStreamQuery"); };
  const FailingCalls Failing("cuStreamQuery", CUDA_ERROR_UNKNOWN, 0, 1);
  CUDA(fakeCudaPause)(0, true);
  const uint64_t Before = Queries();
  std::atomic<bool> HasReturned = false;
  const std::jthread Resumer([&] {
    pollUntil([&] { return HasReturned || Queries() > Before + 10; });
    EXPECT_FALSE(HasReturned);
    CUDA(fakeCudaPause)(0, false);
  });
  EXPECT_FAILS(download(nullptr, To, From, sizeof(*To)), UNKNOWN,
               "cuStreamQuery");
  HasReturned = true;
}

TEST_F(DriverFailures, FailedSyncOutlastsTheWorkBeforeTheFailure) {
  uint32_t *Word = shared();
  const auto Queries = [] { return CUDA(fakeCudaCalls)("cuStreamQuery"); };
  const Pause Paused;
  ASSERT_OK(fill(Queue, Word, 7));
  const auto Refuse = [](void *, void *) { return OL_ERRC_HOST_IO; };
  EXPECT_FAILS(olxEnqueueNative(Queue, Refuse, nullptr), HOST_IO);
  const uint64_t Before = Queries();
  std::atomic<bool> HasReturned = false;
  const std::jthread Resumer([&] {
    pollUntil([&] { return HasReturned || Queries() > Before + 10; });
    EXPECT_FALSE(HasReturned);
    Paused.end();
  });
  EXPECT_FAILS(olSyncQueue(Queue), HOST_IO);
  HasReturned = true;
  EXPECT_EQ(*Word, 7U);
}

using BrokenDriver = UninitializedTest;

TEST_F(BrokenDriver, DestroyedContextOfTheCallerIsNoFaultOfTheDevice) {
  openSession();
  Workspace Space(deviceUnderTest());
  ol_symbol_handle_t Kernel = Space.kernel("doNothing");
  const FailingCalls Failing("cuLaunchKernelEx",
                             CUDA_ERROR_CONTEXT_IS_DESTROYED, 0, 1);
  EXPECT_OK(Space.launch(Space.Queue, Kernel, OneItem));
  Space.expectWorking();
}

TEST_F(BrokenDriver, FillsWorkWithoutThePtxCompiler) {
  const FailingCalls Failing("cuModuleLoadDataEx",
                             CUDA_ERROR_JIT_COMPILER_NOT_FOUND);
  openSession();
  const Workspace Space(deviceUnderTest());
  for (size_t Period : {3, 300}) {
    std::vector<uint8_t> Wanted = noise(Period);
    auto *Block = Space.allocate<uint8_t>(7 * Period);
    ASSERT_OK(olMemFill(Space.Queue, Block, Period, Wanted.data(), 7 * Period));
    while (Wanted.size() < 7 * Period)
      Wanted.push_back(Wanted[Wanted.size() - Period]);
    EXPECT_TRUE(sameBytes(Space.read(Block, 7 * Period), Wanted));
  }
}

} // namespace
} // namespace offload::test
