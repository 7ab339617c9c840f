// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Machines on which the host and the GPU reach more of each other's memory.

#include "amdgpu/SimulatedTest.h"

namespace offload::test {
namespace {

class Sharing : public CountingTest {
protected:
  ol_result_t prefetch(const void *Memory, size_t Size,
                       ol_mem_migration_flags_t Way) {
    return olMemPrefetch(Queue, 1, &Memory, &Size, Way);
  }
  /// The GPU stands still from \p Before until the upload sleeps, or has
  /// returned and \p After has run.
  void uploadWhilePaused(
      void *To, const void *From, size_t Size,
      const std::function<void()> &Before,
      const std::function<void()> &After = [] {}) {
    const PausedGpu Paused;
    std::atomic<pid_t> Uploader = 0;
    std::atomic<bool> HasReturned = false;
    Before();
    inThreads(2, [&](unsigned Thread) {
      if (Thread == 0) {
        Uploader = gettid();
        EXPECT_OK(upload(Queue, To, From, Size));
        After();
        HasReturned = true;
        return;
      }
      pollUntil(
          [&] { return HasReturned || (Uploader != 0 && isAsleep(Uploader)); });
      Paused.resume();
    });
  }
  /// Gives the bytes that went through the DMA engines.
  int64_t copyPageableBothWays() {
    const std::vector<uint8_t> Data = noise(LargeCopy);
    auto *OnDevice = allocate<uint8_t>(LargeCopy);
    const Tally Since;
    must(upload(Queue, OnDevice, Data.data(), LargeCopy));
    EXPECT_TRUE(sameBytes(read(OnDevice, LargeCopy), Data));
    return Since[FakeKfdDmaBytes];
  }
};

TEST_F(Sharing, ManagedMemoryMovesWhereTheKernelDriverHasHmm) {
  if (ranInOwnProcess({"FAKE_KFD_SHARING=hmm"}))
    return;
  uint32_t *Words = shared(MiB / 4, OL_ALLOC_TYPE_MANAGED);
  const Tally Since;
  ASSERT_OK(prefetch(Words, MiB, OL_MEM_MIGRATION_FLAG_HOST_TO_DEVICE));
  ASSERT_OK(launch(Queue, kernel("storeValue"), OneItem, Words, 3));
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_GE(Since[FakeKfdBytesMovedToGpu], int64_t{MiB});
  ASSERT_OK(prefetch(Words, MiB, OL_MEM_MIGRATION_FLAG_DEVICE_TO_HOST));
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_GE(Since[FakeKfdBytesMovedToHost], int64_t{MiB});
  EXPECT_EQ(*Words, 3U);

  Workspace Peer(amdGpus()[1]);
  ASSERT_OK(Peer.launch(nullptr, Peer.kernel("storeValue"), OneItem, Words, 4));
  EXPECT_EQ(*Words, 4U);
  EXPECT_FALSE(reachesPageableMemory());
}

TEST_F(Sharing, PagesDoNotLeaveAheadOfAPendingKernel) {
  if (ranInOwnProcess({"FAKE_KFD_SHARING=hmm"}))
    return;
  void *Managed = shared(64, OL_ALLOC_TYPE_MANAGED);
  const BusyKernel Busy(*this, Queue);
  const Tally Since;
  ASSERT_OK(prefetch(Managed, 256, OL_MEM_MIGRATION_FLAG_DEVICE_TO_HOST));
  EXPECT_EQ(Since[FakeKfdPackets] + Since[FakeKfdBytesMovedToHost], 0);
}

TEST_F(Sharing, RefusedCallsOfHmmAreErrorsThatPass) {
  if (ranInOwnProcess({"FAKE_KFD_SHARING=hmm"}))
    return;
  void *Managed = nullptr;
  KFD(fakeKfdFailCall)("hsa_amd_svm_attributes_set", 0);
  if (ol_result_t Refused = tryAllocate(OL_ALLOC_TYPE_MANAGED, MiB, &Managed))
    EXPECT_FAILS(Refused, OUT_OF_RESOURCES, "hsa_amd_svm_attributes_set");
  EXPECT_TRUE(KFD(fakeKfdFailCall)("hsa_amd_svm_prefetch_async", 0));
  Managed = shared(64, OL_ALLOC_TYPE_MANAGED);
  EXPECT_FAILS(prefetch(Managed, 256, OL_MEM_MIGRATION_FLAG_HOST_TO_DEVICE),
               OUT_OF_RESOURCES, "hsa_amd_svm_prefetch_async");
  expectWorking();
}

TEST_F(Sharing, RegisteredMemoryStaysKnownThoughROCrKeepsNoRecord) {
  if (ranInOwnProcess({"FAKE_KFD_SHARING=hmm"}))
    return;
  std::vector<uint8_t> Buffer(LargeCopy);
  void *Mapped = nullptr, *OnDevice = allocate(LargeCopy);
  ASSERT_OK(olMemRegister(Device, Buffer.data(), LargeCopy,
                          OL_MEMORY_REGISTER_FLAG_LOCK_MEMORY, &Mapped));
  ask<void *>(olGetQueueInfo, Queue, OL_QUEUE_INFO_NATIVE_HANDLE);
  // Pageable memory would make this wait.
  BusyKernel Busy(*this, Queue);
  ASSERT_OK(download(Queue, Buffer.data(), OnDevice, LargeCopy));
  Busy.open();
  ASSERT_OK(olSyncQueue(Queue));
  ASSERT_OK(olMemUnregister(Device, Buffer.data(),
                            OL_MEMORY_REGISTER_FLAG_UNLOCK_MEMORY));
}

TEST_F(Sharing, WithXnackKernelsReachPageableMemoryAndCopiesStillUseDma) {
  if (ranInOwnProcess({"FAKE_KFD_SHARING=xnack"}))
    return;
  uint32_t Word = 0;
  EXPECT_TRUE(reachesPageableMemory());
  ASSERT_OK(launch(nullptr, kernel("storeValue"), OneItem, &Word, 6));
  EXPECT_EQ(Word, 6U);
  EXPECT_EQ(copyPageableBothWays(), 2 * int64_t{LargeCopy});
}

TEST_F(Sharing, ApuCopiesAndFillsPageableMemoryInPlace) {
  if (ranInOwnProcess({"FAKE_KFD_SHARING=apu"}))
    return;
  expectWorking();
  const Tally Since;
  EXPECT_EQ(copyPageableBothWays(), 0);
  EXPECT_EQ(Since[FakeKfdPackets], 2);
  std::vector<uint32_t> Pageable(100);
  ASSERT_OK(fill(Queue, Pageable.data(), 7, 100));
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(Pageable, sequence(100, 7, 0));
}

TEST_F(Sharing, UploadFollowsTheKernelThatWritesItsSource) {
  if (!isOwnProcess()) {
    for (const char *Kind : {"xnack", "apu"})
      ranInOwnProcess({std::string("FAKE_KFD_SHARING=") + Kind});
    return;
  }
  ol_symbol_handle_t Store = kernel("storeValue");
  std::vector<uint32_t> Source(MiB);
  uint32_t *Target = allocate(MiB);
  olx_graph_handle_t Graph = record(
      {Queue}, [&] { must(launch(Queue, Store, OneItem, Source.data(), 5)); });
  for (const bool IsGraph : {false, true})
    for (const size_t Size : {size_t{4}, 4 * MiB}) {
      Source[0] = 0;
      uploadWhilePaused(Target, Source.data(), Size, [&] {
        must(IsGraph ? olxLaunchGraph(Queue, Graph)
                     : launch(Queue, Store, OneItem, Source.data(), 5));
      });
      EXPECT_EQ(read(Target, 1)[0], 5U) << IsGraph << " " << Size;
    }
}

TEST_F(Sharing, ApuReadsASourceBeforeItReturnsAlsoOnAnExposedQueue) {
  if (ranInOwnProcess({"FAKE_KFD_SHARING=apu"}))
    return;
  uint32_t Source = 111, *Target = allocate(1);
  ask<void *>(olGetQueueInfo, Queue, OL_QUEUE_INFO_NATIVE_HANDLE);
  uploadWhilePaused(Target, &Source, 4, [] {}, [&] { Source = 222; });
  EXPECT_EQ(read(Target, 1)[0], 111U);
}

/// By GPU, whether the host can map its memory, and whether it is an APU.
TEST_F(Sharing, ArgumentsAreOnTheDeviceOnlyWhereHipPutsThemThere) {
  const std::string MI300 = "FAKE_KFD_GFX_VERSION=90402",
                    LargeBar = "FAKE_KFD_LARGE_BAR=1";
  if (!isOwnProcess()) {
    for (const Environment &Machine :
         {Environment{MI300, LargeBar, "WANTED=3"},
          {MI300},
          {LargeBar},
          {MI300, LargeBar, "FAKE_KFD_SHARING=apu"}})
      if (OFFLOAD_ROCR_TAKES_VERSION_6 || Machine[0] != MI300)
        ranInOwnProcess(Machine);
    return;
  }
  uint32_t *Words = shared(300);
  olx_graph_handle_t Graph = record({Queue}, [&] {
    must(fill(Queue, Words + 100, 2, 200));
    must(fill(Queue, Words + 200, 3, 100));
  });
  const Tally Since;
  ASSERT_OK(fill(Queue, Words, 1, 300));
  ASSERT_OK(olxLaunchGraph(Queue, Graph));
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(Words[99] * 100 + Words[199] * 10 + Words[299], 123U);
  EXPECT_EQ(Since[FakeKfdArgumentsOnDevice], int64_t(numberIn("WANTED", 0)));
}

} // namespace
} // namespace offload::test
