// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Backends.h"
#include "support/Gate.h"

#include <set>

namespace offload::test {
namespace {

class Allocation : public DeviceTest {
protected:
  ol_result_t allocateAligned(ol_alloc_type_t Kind, size_t Size,
                              size_t Alignment, void **Out) {
    return Kind == OL_ALLOC_TYPE_HOST
               ? olMemAllocAlignedHost(Context, Device, Size, Alignment, Out)
               : olMemAllocAligned(Context, Device, Kind, Size, Alignment, Out);
  }

  static ol_result_t lookUp(ol_context_handle_t In, const void *Address) {
    size_t Size = 0;
    return olGetMemInfo(In, Address, OL_MEM_INFO_SIZE, sizeof(Size), &Size);
  }

  bool isAccessible(const void *Address, size_t Size) {
    bool InContext = false, Anywhere = true;
    must(olMemIsAccessible(Context, Device, Address, Size, &InContext));
    must(olMemIsAccessible(nullptr, Device, Address, Size, &Anywhere));
    EXPECT_EQ(InContext, Anywhere);
    return InContext;
  }

  /// Frees a block that work behind \p Closed will write, and checks that this
  /// work spoils no block that is handed out meanwhile.
  template <typename GateTy> void expectFreeIsDeferred() {
    constexpr size_t Count = 64;
    ol_symbol_handle_t Store = kernel("storeValue");
    ol_queue_handle_t Other = newQueue();
    uint32_t *Freed = allocate(Count);
    GateTy Closed(*this, Queue);
    ASSERT_OK(launch(Queue, Store, OneGroup, Freed, 1));
    ASSERT_OK(olMemFree(Context, Freed));
    std::vector<uint32_t *> Fresh(8);
    for (uint32_t *&Block : Fresh) {
      Block = allocate(Count);
      EXPECT_NE(Block, Freed);
      ASSERT_OK(fill(Other, Block, 2, Count));
    }
    Closed.open();
    ASSERT_OK(olSyncQueue(Other));
    for (uint32_t *Block : Fresh)
      EXPECT_EQ(read(Block, Count), sequence(Count, 2, 0));
  }
};

TEST_F(Allocation, IsDescribedFromAnyOfItsBytes) {
  for (ol_alloc_type_t Kind : AllKinds) {
    for (size_t Size : {size_t{1}, size_t{1000}, KiB, 3 * MiB + 1}) {
      uint8_t *Base = allocate<uint8_t>(Size, Kind);
      EXPECT_EQ(reinterpret_cast<uintptr_t>(Base) % 256, 0U);
      for (uint8_t *Inside : {Base, Base + Size / 2, Base + Size - 1}) {
        EXPECT_EQ(askMemory<void *>(Context, Inside, OL_MEM_INFO_BASE), Base);
        EXPECT_EQ(askMemory<size_t>(Context, Inside, OL_MEM_INFO_SIZE), Size);
        EXPECT_EQ(askMemory<ol_alloc_type_t>(Context, Inside, OL_MEM_INFO_TYPE),
                  Kind);
      }
      EXPECT_FAILS(lookUp(Context, Base + Size), NOT_FOUND);
      ASSERT_OK(olMemFree(Context, Base));
      EXPECT_FAILS(lookUp(Context, Base), NOT_FOUND);
    }
  }
}

TEST_F(Allocation, HasADeviceUnlessItIsHostMemory) {
  for (ol_alloc_type_t Kind : {OL_ALLOC_TYPE_DEVICE, OL_ALLOC_TYPE_MANAGED})
    EXPECT_EQ(askMemory<ol_device_handle_t>(Context, allocate(1, Kind),
                                            OL_MEM_INFO_DEVICE),
              Device);
  size_t Answer = 0;
  EXPECT_FAILS(olGetMemInfo(Context, shared(), OL_MEM_INFO_DEVICE, 8, &Answer),
               INVALID_ARGUMENT);
  EXPECT_OK(olGetMemInfoSize(Context, shared(), OL_MEM_INFO_DEVICE, &Answer));
}

TEST_F(Allocation, UnknownAddressComesBeforeUnknownQuestion) {
  size_t Answer = 0;
  EXPECT_FAILS(
      olGetMemInfo(Context, &Answer, OL_MEM_INFO_FORCE_UINT32, 8, &Answer),
      NOT_FOUND);
  EXPECT_FAILS(
      olGetMemInfoSize(Context, &Answer, OL_MEM_INFO_FORCE_UINT32, &Answer),
      NOT_FOUND);
}

TEST_F(Allocation, IsFreedOnceByItsStartAndItsContext) {
  const Workspace Other(Device);
  int OnStack = 0;
  EXPECT_FAILS(olMemFree(Context, &OnStack), NOT_FOUND);
  for (ol_alloc_type_t Kind : AllKinds) {
    for (size_t Count : {size_t{256}, MiB}) {
      uint32_t *Block = allocate(Count, Kind);
      EXPECT_FAILS(olMemFree(Context, Block + 64), NOT_FOUND);
      EXPECT_FAILS(lookUp(Other.Context, Block), NOT_FOUND);
      EXPECT_FAILS(olMemFree(Other.Context, Block), NOT_FOUND);
      ASSERT_OK(olMemFree(Context, Block));
      EXPECT_FAILS(olMemFree(Context, Block), NOT_FOUND);
      EXPECT_NE(allocate(Count, Kind), allocate(Count, Kind));
    }
  }
  expectWorking();
}

TEST_F(Allocation, AThousandLiveBlocksLieApart) {
  std::map<uint8_t *, size_t> Blocks;
  for (size_t Index = 1; Index <= 1000; ++Index)
    Blocks[allocate<uint8_t>(Index * KiB, AllKinds[Index % 3])] = Index * KiB;
  ASSERT_EQ(Blocks.size(), 1000U);
  const uint8_t *PreviousEnd = nullptr;
  for (auto [Begin, Size] : Blocks) {
    EXPECT_GE(Begin, PreviousEnd);
    PreviousEnd = Begin + Size;
    ASSERT_OK(olMemFree(Context, Begin));
  }
}

TEST_F(Allocation, HonoursAlignments) {
  for (ol_alloc_type_t Kind : AllKinds) {
    for (size_t Alignment = 1; Alignment <= 2 * MiB; Alignment *= 2) {
      for (size_t Size : {size_t{24}, Alignment + 1}) {
        void *Block = nullptr;
        ASSERT_OK(allocateAligned(Kind, Size, Alignment, &Block));
        EXPECT_EQ(reinterpret_cast<uintptr_t>(Block) % Alignment, 0U);
        EXPECT_EQ(askMemory<void *>(Context, Block, OL_MEM_INFO_BASE), Block);
        EXPECT_EQ(askMemory<size_t>(Context, Block, OL_MEM_INFO_SIZE), Size);
      }
    }
  }
}

TEST_F(Allocation, RefusesAlignmentsOutOfReach) {
  void *Block = nullptr;
  for (ol_alloc_type_t Kind : AllKinds)
    for (size_t Alignment : {256 * MiB, size_t{1} << 63})
      EXPECT_FAILS(allocateAligned(Kind, 8, Alignment, &Block), UNSUPPORTED);
}

TEST_F(Allocation, ReportsImpossibleSizes) {
  void *Block = nullptr;
  for (ol_alloc_type_t Kind : AllKinds)
    for (size_t Size : {size_t{1} << 60, SIZE_MAX - 100, SIZE_MAX})
      EXPECT_FAILS(tryAllocate(Kind, Size, &Block), OUT_OF_RESOURCES);
  EXPECT_EQ(Block, nullptr);
  expectWorking();
}

TEST_F(Allocation, WorksFromManyThreads) {
  inThreads(16, [&](unsigned Thread) {
    for (size_t Round = 0; Round < 100; ++Round) {
      const size_t Size = 1 + Thread * 100 + Round * Round * 7;
      uint8_t *Block = allocate<uint8_t>(Size, AllKinds[Round % 3]);
      uint8_t *Inside = Block + Size / 2;
      ASSERT_EQ(askMemory<void *>(Context, Inside, OL_MEM_INFO_BASE), Block);
      ASSERT_EQ(askMemory<size_t>(Context, Inside, OL_MEM_INFO_SIZE), Size);
      ASSERT_OK(olMemFree(Context, Block));
    }
  });
}

TEST_F(Allocation, IsNotReusedBeforeHeldWorkEnds) {
  expectFreeIsDeferred<Gate>();
}

TEST_F(Allocation, IsNotReusedBeforeRunningWorkEnds) {
  expectFreeIsDeferred<BusyKernel>();
}

TEST_F(Allocation, IsReusedInALoopThatNeverSyncs) {
  constexpr size_t Rounds = 2000;
  std::set<void *> Seen;
  for (size_t Round = 0; Round < Rounds; ++Round) {
    uint32_t *Block = allocate(MiB);
    ASSERT_OK(launch(Queue, kernel("storeValue"), OneItem, Block, 1));
    ASSERT_OK(olMemFree(Context, Block));
    Seen.insert(Block);
  }
  EXPECT_LT(Seen.size(), Rounds / 2);
}

TEST_F(Allocation, IsReusedBesideAQueueThatWasBlockedBeforeItsLife) {
  const Gate Blocked(*this, newQueue());
  std::set<uint32_t *> Seen;
  for (int Round = 0; Round < 100; ++Round) {
    uint32_t *Block = allocate(MiB / 4);
    Seen.insert(Block);
    ASSERT_OK(fill(Queue, Block, Round));
    ASSERT_OK(olSyncQueue(Queue));
    ASSERT_OK(olMemFree(Context, Block));
  }
  EXPECT_LE(Seen.size(), 2U);
}

TEST_F(Allocation, VariablesAndRegisteredRangesAreAccessibleToo) {
  const auto *Table = static_cast<uint8_t *>(
      ask<void *>(olGetSymbolInfo, variable("Table"),
                  OL_SYMBOL_INFO_GLOBAL_VARIABLE_ADDRESS));
  EXPECT_TRUE(isAccessible(Table, 256));
  EXPECT_TRUE(isAccessible(Table + 255, 1));
  EXPECT_FALSE(isAccessible(Table + 1, 256));

  std::vector<uint8_t> Pageable(KiB);
  void *Mapped = nullptr;
  ASSERT_OK(olMemRegister(Device, Pageable.data(), KiB,
                          OL_MEMORY_REGISTER_FLAG_LOCK_MEMORY, &Mapped));
  EXPECT_TRUE(isAccessible(Mapped, KiB));
  ASSERT_OK(olMemUnregister(Device, Pageable.data(),
                            OL_MEMORY_REGISTER_FLAG_UNLOCK_MEMORY));
  EXPECT_EQ(isAccessible(Pageable.data(), KiB), reachesPageableMemory());
}

TEST_F(Allocation, IsAccessibleUpToItsEnd) {
  for (ol_alloc_type_t Kind : AllKinds) {
    const uint8_t *Block = allocate<uint8_t>(1000, Kind);
    EXPECT_TRUE(isAccessible(Block, 1000));
    EXPECT_TRUE(isAccessible(Block + 999, 1));
    EXPECT_FALSE(isAccessible(Block + 1, 1000));
    EXPECT_FALSE(isAccessible(Block + 1, SIZE_MAX));
  }
}

TEST_F(Allocation, PageableMemoryIsAccessibleOnlyIfKernelsCanUseIt) {
  std::vector<uint32_t> Words(64);
  if (!isAccessible(Words.data(), 256))
    return;
  EXPECT_NE(testedBackend().Kind, OL_PLATFORM_BACKEND_HOST);
  ASSERT_OK(launch(nullptr, kernel("storeIds"), OneGroup, Words.data()));
  EXPECT_EQ(Words, sequence(64));
}

TEST_F(Allocation, OnOneDeviceIsNotAccessibleFromAnother) {
  const Workspace All(devicesOf(backendOf(Device)));
  for (ol_alloc_type_t Kind : AllKinds) {
    const void *Block = All.allocate(1, Kind);
    for (ol_device_handle_t Each : devicesOf(backendOf(Device))) {
      bool Accessible = false;
      ASSERT_OK(olMemIsAccessible(All.Context, Each, Block, 4, &Accessible));
      EXPECT_EQ(Accessible, Kind != OL_ALLOC_TYPE_DEVICE || Each == All.Device);
    }
  }
}

TEST_F(Allocation, PrefetchKeepsContents) {
  constexpr size_t Count = 4096;
  uint32_t *Managed = allocate(Count, OL_ALLOC_TYPE_MANAGED);
  std::ranges::copy(sequence(Count), Managed);
  const void *Ranges[] = {Managed, Managed + 1, allocate(1), shared(), this};
  const size_t Sizes[] = {Count * 4, 0, 4, 4, 4};
  for (ol_mem_migration_flags_t Flags : {0, 1, 2, 3}) {
    ASSERT_OK(olMemPrefetch(Queue, 0, nullptr, nullptr, Flags));
    ASSERT_OK(olMemPrefetch(Queue, std::size(Sizes), Ranges, Sizes, Flags));
    EXPECT_EQ(read(Managed, Count), sequence(Count));
  }
  Gate Closed(*this, Queue);
  ASSERT_OK(olMemPrefetch(Queue, 1, Ranges, Sizes, 1));
}

} // namespace
} // namespace offload::test
