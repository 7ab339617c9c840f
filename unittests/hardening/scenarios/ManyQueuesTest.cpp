// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Past a few busy queues, a free no longer visits each of them.

#include "support/Gate.h"
#include "support/Process.h"

#include <filesystem>
#include <fstream>
#include <span>

namespace offload::test {
namespace {

class ManyBusyQueues : public DeviceTest {
protected:
  /// Each waits for what \p Source has now.
  std::vector<ol_queue_handle_t> crowdBehind(ol_queue_handle_t Source) {
    std::vector<ol_queue_handle_t> Crowd(40);
    for (ol_queue_handle_t &Each : Crowd)
      chain(Source, Each = newQueue());
    return Crowd;
  }

  /// Takes a slab's worth of blocks, which makes the pool look for freed ones.
  bool isHandedOutAgain(const void *Freed) {
    std::vector<void *> Taken(4);
    for (void *&Each : Taken)
      Each = allocate(Words);
    return std::ranges::count(Taken, Freed) != 0;
  }

  static constexpr size_t Words = MiB / 4;
  ol_symbol_handle_t Store = kernel("storeValue");
};

TEST_F(ManyBusyQueues, EachHoldUpEveryLaterFree) {
  for (size_t Writer : {0, 20, 39}) {
    uint32_t *Block = allocate(Words);
    Gate Common(*this, Queue);
    const std::vector<ol_queue_handle_t> Crowd = crowdBehind(Queue);
    Gate Last(*this, Crowd[Writer]);
    ASSERT_OK(launch(Crowd[Writer], Store, OneItem, Block, 1));
    ASSERT_OK(olMemFree(Context, allocate(1)));
    Common.open();
    for (ol_queue_handle_t Each : Crowd)
      if (Each != Crowd[Writer])
        ASSERT_OK(olSyncQueue(Each));
    ASSERT_OK(olMemFree(Context, Block));
    EXPECT_FALSE(isHandedOutAgain(Block));
    Last.open();
    ASSERT_OK(olSyncQueue(Crowd[Writer]));
  }
}

TEST_F(ManyBusyQueues, HoldUpAFreeWithWorkThatCameAfterAnEarlierOne) {
  uint32_t *Block = allocate(Words);
  Gate Common(*this, Queue);
  const std::vector<ol_queue_handle_t> Crowd = crowdBehind(Queue);
  ol_event_handle_t Earlier = newEvent(Crowd[0]);
  ASSERT_OK(olMemFree(Context, allocate(1)));
  const Gate Later(*this, Crowd[0]);
  ASSERT_OK(launch(Crowd[0], Store, OneItem, Block, 1));
  ASSERT_OK(olMemFree(Context, Block));
  Common.open();
  ASSERT_OK(olSyncEvent(Earlier));
  for (ol_queue_handle_t Each : std::span(Crowd).subspan(1))
    ASSERT_OK(olSyncQueue(Each));
  EXPECT_FALSE(isHandedOutAgain(Block));
}

TEST_F(ManyBusyQueues, GiveUpTheBlocksThatTheyKeptOnceTheyAreDone) {
  uint32_t *Block = allocate(Words);
  Gate Common(*this, Queue);
  const std::vector<ol_queue_handle_t> Crowd = crowdBehind(Queue);
  for (ol_queue_handle_t Each : Crowd)
    ASSERT_OK(olxMemFreeOnQueue(Each, Each == Crowd[0] ? Block : allocate(1)));
  EXPECT_FALSE(isHandedOutAgain(Block));
  Common.open();
  for (ol_queue_handle_t Each : Crowd)
    ASSERT_OK(olSyncQueue(Each));
  // Among so many, only some allocations look.
  EXPECT_TRUE(isHandedOutAgain(Block) || isHandedOutAgain(Block));
}

/// Unlike the simulators' threads, which start as their queues are used.
size_t countWorkers() {
  return std::ranges::count_if(
      std::filesystem::directory_iterator("/proc/self/task"),
      [](const auto &Thread) {
        std::string Name;
        std::ifstream(Thread.path() / "comm") >> Name;
        return Name == "offload-worker";
      });
}

TEST_F(ManyBusyQueues, NeedNoThreadWhileTheyWaitToDownload) {
  // Workers may still be starting for what an earlier test has left.
  if (ranInOwnProcess())
    return;
  uint32_t *Source = allocate(16);
  ASSERT_OK(fill(Queue, Source, 5, 16));
  EXPECT_EQ(read(Source, 16), sequence(16, 5, 0));
  std::vector<ol_queue_handle_t> Crowd(100);
  std::ranges::generate(Crowd, [&] { return newQueue(); });
  std::vector Results(Crowd.size(), sequence(16));
  BusyKernel Busy(*this, Queue);
  const size_t Threads = countWorkers();
  for (size_t Index = 0; Index < Crowd.size(); ++Index) {
    chain(Queue, Crowd[Index]);
    ASSERT_OK(download(Crowd[Index], Results[Index].data(), Source, 64));
  }
  EXPECT_LE(countWorkers(), Threads + 4);
  Busy.open();
  for (size_t Index = 0; Index < Crowd.size(); ++Index) {
    ASSERT_OK(olSyncQueue(Crowd[Index]));
    EXPECT_EQ(Results[Index], sequence(16, 5, 0));
  }
}

TEST_F(ManyBusyQueues, GiveBlocksBackThoughNobodySyncsThem) {
  std::vector<ol_queue_handle_t> Crowd(40);
  for (ol_queue_handle_t &Each : Crowd)
    Each = newQueue();
  inThreads(2, [&](unsigned Thread) {
    for (size_t Round = Thread; Round < 400; Round += 2) {
      uint32_t *Block = allocate(Words);
      ASSERT_OK(launch(Crowd[Round % Crowd.size()], Store, OneItem, Block, 1));
      ASSERT_OK(olMemFree(Context, Block));
    }
  });
  ASSERT_OK(olxTrimMemory(Context, Device));
  olx_memory_usage_t Usage = {sizeof(Usage)};
  ASSERT_OK(olxGetMemoryUsage(Context, Device, OL_ALLOC_TYPE_DEVICE, &Usage));
  EXPECT_EQ(Usage.PooledBytes, 0U);
}

} // namespace
} // namespace offload::test
