// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Gate.h"

namespace offload::test {
namespace {

class Copy : public DeviceTest {
protected:
  void expectRoundTrip(ol_queue_handle_t On, size_t Size, size_t Offset) {
    SCOPED_TRACE(std::to_string(Size) + " bytes");
    const std::vector<uint8_t> Source = noise(Size + 2 * Offset, Size);
    std::vector<uint8_t> Target(Source.size()), Wanted(Source.size());
    std::copy_n(&Source[Offset], Size, &Wanted[Offset]);
    uint8_t *Middle = allocate<uint8_t>(Size + Offset);
    ASSERT_OK(upload(On, Middle + Offset, &Source[Offset], Size));
    ASSERT_OK(download(On, &Target[Offset], Middle + Offset, Size));
    if (On)
      ASSERT_OK(olSyncQueue(On));
    EXPECT_TRUE(sameBytes(Target, Wanted));
    ASSERT_OK(olMemFree(Context, Middle));
  }

  /// Each step reads what the step before wrote.
  void submitChain(const uint8_t *From, uint8_t *To, size_t Size) {
    uint8_t *First = &Scratch.emplace_back(Size)[0];
    uint8_t *Second = &Scratch.emplace_back(Size)[0];
    uint8_t *OnDevice = allocate<uint8_t>(2 * Size);
    must(upload(Queue, OnDevice, From, Size));
    must(download(Queue, First, OnDevice, Size));
    must(olMemcpy(Queue, Second, Host, First, nullptr, Size));
    must(upload(Queue, OnDevice + Size, Second, Size));
    must(download(Queue, To, OnDevice + Size, Size));
  }

  std::list<std::vector<uint8_t>> Scratch;
};

TEST_F(Copy, CarriesPageableMemoryOfAnySize) {
  for (size_t Power = 1; Power <= 4 * MiB; Power *= 4)
    for (size_t Size : {Power, Power + 1, 2 * Power - 1})
      expectRoundTrip(Size % 3 ? Queue : nullptr, Size, Size % 13);
  expectRoundTrip(Queue, 41 * MiB + 4097, 3);
}

TEST_F(Copy, CarriesPageableMemoryOnManyThreads) {
  inThreads(4, [&](unsigned Thread) {
    for (ol_queue_handle_t On : {Queue, newQueue(), ol_queue_handle_t{}})
      expectRoundTrip(On, Thread * MiB + 100, Thread);
  });
}

TEST_F(Copy, WorksBetweenAllKindsWhicheverSideTheyAreCalled) {
  constexpr size_t Size = 1000;
  uint64_t Seed = 0;
  const auto SidesOf = [&](ol_alloc_type_t Kind) {
    return Kind == OL_ALLOC_TYPE_DEVICE
               ? std::vector{Device}
               : std::vector<ol_device_handle_t>{Device, Host, nullptr};
  };
  for (ol_alloc_type_t FromKind : AllKinds) {
    for (ol_alloc_type_t ToKind : AllKinds) {
      uint8_t *From = allocate<uint8_t>(Size, FromKind);
      uint8_t *To = allocate<uint8_t>(Size, ToKind);
      for (ol_device_handle_t FromSide : SidesOf(FromKind)) {
        for (ol_device_handle_t ToSide : SidesOf(ToKind)) {
          const std::vector<uint8_t> Data = noise(Size, ++Seed);
          ol_queue_handle_t On = Seed % 2 ? Queue : nullptr;
          ASSERT_OK(upload(On, From, Data.data(), Size));
          ASSERT_OK(olMemcpy(On, To, ToSide, From, FromSide, Size));
          EXPECT_TRUE(sameBytes(read(To, Size), Data));
        }
      }
    }
  }
}

TEST_F(Copy, ChainCarriesDataWithOneSync) {
  for (size_t Size : {size_t{64}, 3 * MiB}) {
    const std::vector<uint8_t> Data = noise(Size);
    std::vector<uint8_t> Result(Size);
    submitChain(Data.data(), Result.data(), Size);
    ASSERT_OK(olSyncQueue(Queue));
    EXPECT_TRUE(sameBytes(Result, Data));
  }
}

TEST_F(Copy, ChainBehindAGateMovesNothingEarly) {
  constexpr size_t Size = 1000;
  kernel("doNothing");
  std::vector<uint8_t> Pageable(Size);
  for (uint8_t *Source : {Pageable.data(), shared<uint8_t>(Size)}) {
    std::vector<uint8_t> Result(Size);
    Scratch.clear();
    Gate Closed(*this, Queue);
    submitChain(Source, Result.data(), Size);
    std::ranges::copy(noise(Size), Source);
    runElsewhere();
    for (const auto &Stage : {Scratch.front(), Scratch.back(), Result})
      EXPECT_TRUE(sameBytes(Stage, std::vector<uint8_t>(Size)));
    Closed.open();
    ASSERT_OK(olSyncQueue(Queue));
    EXPECT_TRUE(sameBytes(Result, noise(Size)));
  }
}

TEST_F(Copy, DownloadDoesNotWaitForARunningKernel) {
  uint32_t *OnDevice = allocate(1), Result = 0;
  ASSERT_OK(fill(Queue, OnDevice, 9));
  read(OnDevice, 1); // Staging buffers exist from here on.
  BusyKernel Busy(*this, Queue);
  ASSERT_OK(download(Queue, &Result, OnDevice, sizeof(Result)));
  EXPECT_FALSE(isIdle(Queue));
  Busy.open();
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(Result, 9U);
}

TEST_F(Copy, UploadReadsItsSourceBeforeItReturns) {
  for (size_t Size : {size_t{8}, 100 * KiB, 9 * MiB}) {
    std::vector<uint8_t> Data = noise(Size);
    uint8_t *OnDevice = allocate<uint8_t>(Size);
    ASSERT_OK(upload(Queue, OnDevice, Data.data(), Size));
    std::ranges::fill(Data, 0);
    EXPECT_TRUE(sameBytes(read(OnDevice, Size), noise(Size)));
  }
}

TEST_F(Copy, SmallUploadBehindARunningKernelReadsItsSourceAtOnce) {
  // There, no upload is ever behind a running kernel.
  if (!backendWithKind(backendOf(Device)).can(Ability::LaunchingWithoutWaiting))
    return;
  uint32_t *OnDevice = allocate(2), Value = 1;
  expectRoundTrip(Queue, 4, 0);
  BusyKernel Busy(*this, Queue);
  ASSERT_OK(upload(Queue, OnDevice, &Value, 4));
  Value = 2;
  ASSERT_OK(upload(Queue, OnDevice + 1, &Value, 4));
  Value = 3;
  Busy.open();
  EXPECT_EQ(read(OnDevice, 2), sequence(2, 1));
}

TEST_F(Copy, OneBufferFeedsEveryUploadOfALoopThatDownloads) {
  ol_symbol_handle_t Move = kernel("copyWords");
  const auto OwnQueue = [&] { return Queue; };
  const auto NextQueue = [&, Last = Queue]() mutable {
    ol_queue_handle_t Next = newQueue();
    chain(std::exchange(Last, Next), Next);
    return Next;
  };
  for (const std::function<ol_queue_handle_t()> &Choose :
       {std::function<ol_queue_handle_t()>(OwnQueue), {NextQueue}})
    for (size_t Count : {size_t{64}, 8 * KiB, 40 * KiB, 600 * KiB}) {
      uint32_t *In = allocate(Count), *Out = allocate(Count);
      std::vector<uint32_t> Source;
      std::vector<std::vector<uint32_t>> Results(12, sequence(Count));
      ol_queue_handle_t On = nullptr;
      for (uint32_t Frame = 0; Frame < Results.size(); ++Frame) {
        On = Choose();
        Source.assign(Count, Frame + 1);
        ASSERT_OK(upload(On, In, Source.data(), 4 * Count));
        ASSERT_OK(olMemcpy(On, Out, Device, In, Device, 4 * Count));
        ASSERT_OK(launch(On, Move, OneGroup, Out, In, 1));
        ASSERT_OK(download(On, Results[Frame].data(), Out, 4 * Count));
      }
      std::ranges::fill(Source, 0);
      ASSERT_OK(olSyncQueue(On));
      for (uint32_t Frame = 0; Frame < Results.size(); ++Frame)
        EXPECT_TRUE(Results[Frame] == sequence(Count, Frame + 1, 0))
            << "frame " << Frame << " of " << Count << " words";
    }
}

TEST_F(Copy, UploadBesideAPendingDownloadReadsItsSourceBeforeItReturns) {
  // Column 0 of a matrix goes up, and comes down again as column 1.
  constexpr size_t Rows = 64;
  uint32_t *Column = allocate(Rows), *Log = allocate(8 * Rows),
           *Sink = allocate(1);
  std::vector<uint32_t> Matrix(2 * Rows);
  const olx_strided_memory_t Left = {sizeof(Left), &Matrix[0], nullptr, 8},
                             Right = {sizeof(Right), &Matrix[1], nullptr, 8},
                             OnDevice = {sizeof(OnDevice), Column, Device, 4};
  std::vector<uint32_t> Wanted;
  for (uint32_t Frame = 0; Frame < 8; ++Frame) {
    for (size_t Row = 0; Row < Rows; ++Row)
      Matrix[2 * Row] = Wanted.emplace_back(Frame + 1);
    ASSERT_OK(olxMemcpy3D(Queue, &OnDevice, &Left, 4, Rows, 1));
    ASSERT_OK(
        olMemcpy(Queue, Log + Frame * Rows, Device, Column, Device, 4 * Rows));
    ASSERT_OK(launch(Queue, kernel("slowAdd"), OneItem, 2000, 1, Column, Sink));
    ASSERT_OK(olxMemcpy3D(Queue, &Right, &OnDevice, 4, Rows, 1));
  }
  EXPECT_EQ(read(Log, 8 * Rows), Wanted);
}

TEST_F(Copy, UploadReadsWhatAnotherQueuesDownloadBrings) {
  for (size_t Count : {size_t{1}, 200 * KiB}) {
    uint32_t *First = allocate(Count), *Second = allocate(Count);
    std::vector<uint32_t> Between(Count);
    ol_queue_handle_t Other = newQueue();
    expectRoundTrip(Other, 4 * Count, 0);
    BusyKernel Busy(*this, Other);
    ASSERT_OK(fill(Other, First, 7, Count));
    ASSERT_OK(download(Other, Between.data(), First, 4 * Count));
    chain(Other, Queue);
    ASSERT_OK(upload(Queue, Second, Between.data(), 4 * Count));
    Busy.open();
    EXPECT_TRUE(read(Second, Count) == sequence(Count, 7, 0));
  }
}

TEST_F(Copy, WithoutAQueueIsCompleteOnReturn) {
  constexpr uint32_t Count = MiB / 4, Stride = (Count - 1) / 63;
  uint32_t *OnDevice = allocate(Count), *Samples = shared(64);
  for (uint32_t Round = 0; Round < 20; ++Round) {
    ASSERT_OK(Round % 2 ? fill(nullptr, OnDevice, Round, Count)
                        : upload(nullptr, OnDevice,
                                 sequence(Count, Round, 0).data(), Count * 4));
    ASSERT_OK(launch(Queue, kernel("copyWords"), OneGroup, Samples, OnDevice,
                     Stride));
    ASSERT_EQ(read(Samples, 64), sequence(64, Round, 0));
  }
}

TEST_F(Copy, WorksBetweenAnyTwoDevices) {
  constexpr size_t Size = MiB + 3;
  Workspace Together(devicesOf(backendOf(Device)));
  uint64_t Seed = 0;
  for (ol_device_handle_t Other : allDevices()) {
    Workspace Apart(Other);
    const bool SamePlatform = backendOf(Other) == backendOf(Device);
    void *Here = nullptr, *There = nullptr;
    must(olMemAlloc(Together.Context, Device, OL_ALLOC_TYPE_DEVICE, 2 * Size,
                    &Here));
    must(olMemAlloc(SamePlatform ? Together.Context : Apart.Context, Other,
                    OL_ALLOC_TYPE_DEVICE, Size, &There));
    uint8_t *Back = static_cast<uint8_t *>(Here) + Size;
    for (ol_queue_handle_t On : {Queue, Apart.Queue, ol_queue_handle_t{}}) {
      const std::vector<uint8_t> Data = noise(Size, ++Seed);
      ASSERT_OK(upload(On, Here, Data.data(), Size));
      ASSERT_OK(olMemcpy(On, There, Other, Here, Device, Size));
      ASSERT_OK(olMemcpy(On, Back, Device, There, Other, Size));
      if (On)
        ASSERT_OK(olSyncQueue(On));
      EXPECT_TRUE(sameBytes(read(Back, Size), Data));
    }
  }
}

TEST_F(Copy, OfNothingSucceedsAndKeepsOrder) {
  uint32_t *Word = shared(), Source = 1;
  Gate Closed(*this, Queue);
  ASSERT_OK(upload(Queue, Word, &Source, 0));
  ASSERT_OK(upload(nullptr, Word, &Source, 0));
  ASSERT_OK(fill(Queue, Word, 1, 0));
  EXPECT_FALSE(isIdle(Queue));
  Closed.open();
  EXPECT_EQ(read(Word, 1)[0], 0U);
}

TEST_F(Copy, RefusesToOverrun) {
  std::vector<uint8_t> Large(2000);
  for (ol_alloc_type_t Kind : AllKinds) {
    uint8_t *Block = allocate<uint8_t>(1000, Kind);
    for (ol_queue_handle_t On : {Queue, ol_queue_handle_t{}}) {
      EXPECT_FAILS(upload(On, Block, Large.data(), 1001), INVALID_SIZE, "1001");
      EXPECT_FAILS(download(On, Large.data(), Block + 999, 2), INVALID_SIZE);
      EXPECT_FAILS(upload(On, Block + 1, Large.data(), SIZE_MAX), INVALID_SIZE);
      EXPECT_FAILS(fill(On, Block + 500, 0, 501), INVALID_SIZE, "501");
    }
  }
  EXPECT_FAILS(
      olMemcpy(Queue, Large.data(), Host, &Large[1000], Host, SIZE_MAX),
      INVALID_SIZE, "address space");
  expectWorking();
}

TEST_F(Copy, RefusesFreedMemory) {
  uint32_t Word = 0;
  for (ol_alloc_type_t Kind : AllKinds) {
    for (size_t Count : {size_t{16}, MiB}) {
      uint32_t *Freed = allocate(Count, Kind);
      ASSERT_OK(olMemFree(Context, Freed));
      EXPECT_FAILS(upload(Queue, Freed, &Word, 4), INVALID_ARGUMENT, "free");
      EXPECT_FAILS(download(nullptr, &Word, Freed + 1, 4), INVALID_ARGUMENT);
      EXPECT_FAILS(fill(Queue, Freed, 0), INVALID_ARGUMENT, "free");
    }
  }
  expectWorking();
}

TEST_F(Copy, RefusesOverlappingRanges) {
  uint32_t *Block = allocate(4);
  EXPECT_FAILS(olMemcpy(Queue, Block + 1, Device, Block, Device, 8),
               INVALID_ARGUMENT, "overlap");
  EXPECT_OK(olMemcpy(Queue, Block + 2, Device, Block, Device, 8));
}

} // namespace
} // namespace offload::test
