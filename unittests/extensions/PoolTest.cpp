// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Gate.h"

namespace offload::test {
namespace {

class Pools : public DeviceTest {
protected:
  static uint32_t *allocateOn(ol_queue_handle_t On, size_t Size,
                              ol_alloc_type_t Kind = OL_ALLOC_TYPE_DEVICE) {
    void *Memory = nullptr;
    must(olxMemAllocOnQueue(On, Kind, Size, &Memory));
    return static_cast<uint32_t *>(Memory);
  }

  olx_memory_usage_t usage(ol_alloc_type_t Kind = OL_ALLOC_TYPE_DEVICE) const {
    olx_memory_usage_t Usage = {sizeof(Usage)};
    must(olxGetMemoryUsage(Context, Device, Kind, &Usage));
    return Usage;
  }
};

TEST_F(Pools, ABusyQueueReusesItsOwnFreesAtOnceAndNoOtherDoes) {
  ol_queue_handle_t Other = newQueue();
  uint32_t *Results = shared(8);
  ol_symbol_handle_t Copy = kernel("copyWords");
  for (ol_alloc_type_t Kind : AllKinds) {
    Gate Shut(*this, Queue);
    uint32_t *First = nullptr;
    for (uint32_t Round = 0; Round < 8; ++Round) {
      uint32_t *Block = allocateOn(Queue, 1000 + Round, Kind);
      EXPECT_EQ(Block, First ? First : First = Block);
      EXPECT_EQ(askMemory<size_t>(Context, Block, OL_MEM_INFO_SIZE),
                1000 + Round);
      ASSERT_OK(fill(Queue, Block, Kind + Round));
      ASSERT_OK(launch(Queue, Copy, OneItem, Results + Round, Block, 0));
      ASSERT_OK(olxMemFreeOnQueue(Queue, Block));
    }
    EXPECT_NE(allocateOn(Other, 1000, Kind), First);
    EXPECT_NE(allocate<uint8_t>(1000, Kind), static_cast<void *>(First));
    Shut.open();
    ASSERT_OK(olSyncQueue(Queue));
    EXPECT_EQ(std::vector(Results, Results + 8), sequence(8, Kind));
  }
}

TEST_F(Pools, OthersGetABlockOnceItsQueueHasPassedOrGone) {
  for (bool Destroy : {false, true}) {
    ol_queue_handle_t Own = newQueue();
    Gate Shut(*this, Own);
    uint32_t *Block = allocateOn(Own, 4 * MiB);
    ASSERT_OK(olxMemFreeOnQueue(Own, Block));
    ol_event_handle_t Passed = newEvent(Own);
    if (Destroy)
      ASSERT_OK(olDestroyQueue(Own));
    EXPECT_NE(allocate(MiB), Block);
    Shut.open();
    ASSERT_OK(olSyncEvent(Passed));
    EXPECT_EQ(allocate(MiB), Block);
  }
}

TEST_F(Pools, EitherFreeTakesEitherAllocationButOnlyOnce) {
  ASSERT_OK(olMemFree(Context, allocateOn(Queue, 64)));
  Gate Shut(*this, Queue);
  void *Aligned = nullptr;
  ASSERT_OK(olMemAllocAligned(Context, Device, OL_ALLOC_TYPE_DEVICE, 64, 256,
                              &Aligned));
  ASSERT_OK(olxMemFreeOnQueue(Queue, Aligned));
  EXPECT_FAILS(olxMemFreeOnQueue(Queue, Aligned), NOT_FOUND, "freed");
  EXPECT_FAILS(olMemFree(Context, Aligned), NOT_FOUND, "freed");
  EXPECT_FAILS(fill(Queue, static_cast<uint32_t *>(Aligned), 1),
               INVALID_ARGUMENT, "freed");
  EXPECT_FAILS(olxMemFreeOnQueue(Queue, &Aligned), NOT_FOUND);
  Workspace Other(Device);
  EXPECT_FAILS(olxMemFreeOnQueue(Other.Queue, allocate(1)), NOT_FOUND,
               "another context");
  EXPECT_FAILS(
      olxMemAllocOnQueue(Queue, OL_ALLOC_TYPE_DEVICE, SIZE_MAX, &Aligned),
      OUT_OF_RESOURCES);
}

TEST_F(Pools, FiguresFollowAllocationFreeAndTrim) {
  for (ol_alloc_type_t Kind : AllKinds) {
    const auto Figures = [&] {
      return std::pair(usage(Kind).PooledBytes / MiB,
                       usage(Kind).UsedBytes / MiB);
    };
    EXPECT_EQ(Figures(), std::pair(0UL, 0UL));
    uint32_t *Kept = allocate(MiB, Kind);
    ASSERT_OK(olMemFree(Context, allocate(2 * MiB, Kind)));
    EXPECT_EQ(Figures(), std::pair(12UL, 4UL));
    ASSERT_OK(olxTrimMemory(Context, Device));
    EXPECT_EQ(Figures(), std::pair(4UL, 4UL));
    ASSERT_OK(fill(Queue, Kept, 3));
    EXPECT_EQ(read(Kept, 1).front(), 3U);
  }
  EXPECT_GE(usage().FreeBytes, -1);
  EXPECT_LE(usage().FreeBytes,
            deviceInfo<int64_t>(OL_DEVICE_INFO_GLOBAL_MEM_SIZE));
  olx_memory_usage_t Short = {8};
  EXPECT_FAILS(olxGetMemoryUsage(Context, Device, OL_ALLOC_TYPE_DEVICE, &Short),
               INVALID_SIZE, "Usage->Size");
}

TEST_F(Pools, TrimmingLeavesWhatHeldWorkMayUse) {
  uint32_t *Out = shared();
  Gate Shut(*this, Queue);
  uint32_t *Block = allocateOn(Queue, 4 * MiB);
  ASSERT_OK(fill(Queue, Block, 6));
  ASSERT_OK(download(Queue, Out, Block, 4));
  ASSERT_OK(olxMemFreeOnQueue(Queue, Block));
  ASSERT_OK(olxTrimMemory(Context, Device));
  EXPECT_EQ(usage().UsedBytes, 4 * MiB);
  Shut.open();
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(*Out, 6U);
  ASSERT_OK(olxTrimMemory(Context, Device));
  EXPECT_EQ(usage().PooledBytes, 0U);
}

} // namespace
} // namespace offload::test
