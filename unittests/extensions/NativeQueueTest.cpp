// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Wrapped queues, native callbacks and priorities. The native queue is that of
// another of ours, whose work the wrapping queue knows nothing of.

#include "support/Backends.h"
#include "support/Gate.h"
#include "support/Process.h"

#include <thread>

namespace offload::test {
namespace {

class NativeQueues : public DeviceTest {
protected:
  static bool exist() { return testedBackend().can(Ability::NativeHandles); }

  static void *nativeOf(ol_queue_handle_t Ours) {
    return ask<void *>(olGetQueueInfo, Ours, OL_QUEUE_INFO_NATIVE_HANDLE);
  }

  /// Null, after checking the refusal, if the backend has none.
  ol_queue_handle_t wrap() {
    ol_queue_handle_t Wrapped = nullptr;
    ol_result_t Result = olxWrapQueue(
        Context, Device, exist() ? nativeOf(Queue) : nullptr, &Wrapped);
    EXPECT_TRUE(exist() ? succeeded(Result)
                        : failedWith(Result, OL_ERRC_UNSUPPORTED));
    return Wrapped;
  }

  void enqueue(ol_queue_handle_t On, std::function<ol_errc_t(void *)> Body) {
    must(olxEnqueueNative(
        On,
        [](void *Native, void *Function) {
          return (*static_cast<decltype(Body) *>(Function))(Native);
        },
        &Callbacks.emplace_back(std::move(Body))));
  }

  /// Shifts \p Digit into Word, so that the order of such steps shows.
  void append(ol_queue_handle_t On, int Digit) {
    must(launch(On, Append, OneItem, Word, Digit));
  }

  ol_symbol_handle_t Append = kernel("appendDigit", "Sequence");
  uint32_t *Word = shared();
  std::list<std::function<ol_errc_t(void *)>> Callbacks;
};

TEST_F(NativeQueues, AWrappedOneSharesItsOrderAndIsNotOwned) {
  ol_queue_handle_t Wrapped = wrap();
  if (!Wrapped)
    return;
  EXPECT_EQ(nativeOf(Wrapped), nativeOf(Queue));
  BusyKernel Busy(*this, Queue);
  append(Queue, 1);
  append(Wrapped, 2);
  append(Queue, 3);
  append(Wrapped, 4);
  Busy.open();
  ASSERT_OK(olDestroyQueue(Wrapped));
  EXPECT_EQ(*Word, 1234U);
  EXPECT_NE(nativeOf(newQueue()), nativeOf(Queue));
  expectWorking();
}

TEST_F(NativeQueues, AWrappedOneNeverCountsAsIdle) {
  ol_queue_handle_t Wrapped = wrap();
  if (!Wrapped)
    return;
  uint32_t *Block = allocate(64);
  ASSERT_OK(olSyncQueue(Wrapped));
  BusyKernel Busy(*this, Queue);
  append(Queue, 7);
  EXPECT_FALSE(isIdle(Wrapped));
  EXPECT_FALSE(isComplete(newEvent(Wrapped)));
  ASSERT_OK(olxMemFreeOnQueue(Wrapped, Block));
  EXPECT_NE(allocate(64), Block);
  Busy.open();
  ASSERT_OK(olSyncQueue(Wrapped));
  EXPECT_EQ(*Word, 7U);
}

TEST_F(NativeQueues, DestroyingAWrappedOneWaitsForItsHeldWork) {
  ol_queue_handle_t Wrapped = wrap();
  if (!Wrapped)
    return;
  Gate Shut(*this, Wrapped);
  onHost(Wrapped, [&] {
    EXPECT_FAILS(olDestroyQueue(Wrapped), INVALID_ARGUMENT, "itself");
  });
  ol_event_handle_t Tried = newEvent(Wrapped);
  Gate Second(*this, Wrapped);
  append(Wrapped, 5);
  Shut.open();
  ASSERT_OK(olSyncEvent(Tried));
  const std::jthread Opener([&] { Second.open(); });
  ASSERT_OK(olDestroyQueue(Wrapped));
  EXPECT_EQ(*Word, 5U);
}

TEST_F(NativeQueues, CallbacksSubmitInQueueOrderAlsoBehindHeldWork) {
  ol_queue_handle_t Twin = wrap();
  const auto AppendNatively = [&](int Digit) {
    enqueue(Queue, [=, this](void *Native) {
      EXPECT_EQ(Native, Twin ? nativeOf(Twin) : nullptr);
      if (Twin)
        append(Twin, Digit);
      else
        *Word = *Word * 10 + Digit;
      return OL_ERRC_SUCCESS;
    });
  };
  append(Queue, 1);
  AppendNatively(2);
  append(Queue, 3);
  Gate Shut(*this, Queue);
  append(Queue, 4);
  AppendNatively(5);
  append(Queue, 6);
  Shut.waitUntilReached();
  runElsewhere();
  EXPECT_EQ(*Word, 123U);
  Shut.open();
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(*Word, 123456U);
}

TEST_F(NativeQueues, CallbacksDoNotWaitForTheDeviceAndMayUseTheirQueue) {
  BusyKernel Busy(*this, Queue);
  std::atomic<bool> Ran = false;
  enqueue(Queue, [&](void *) {
    EXPECT_FAILS(olSyncQueue(Queue), INVALID_ARGUMENT, "itself");
    append(Queue, 8);
    Ran = true;
    return OL_ERRC_SUCCESS;
  });
  EXPECT_EQ(Ran, exist());
  Busy.open();
  pollUntil([&] { return Ran.load(); });
  ASSERT_OK(olSyncQueue(Queue));
  EXPECT_EQ(*Word, 8U);
}

TEST_F(NativeQueues, ACallbacksErrorFailsItsQueueAlone) {
  ol_queue_handle_t Doomed = newQueue();
  Gate Shut(*this, Doomed);
  enqueue(Doomed, [](void *) { return OL_ERRC_OUT_OF_RESOURCES; });
  append(Doomed, 1);
  Shut.open();
  EXPECT_FAILS(olSyncQueue(Doomed), OUT_OF_RESOURCES, "olxEnqueueNative");
  EXPECT_EQ(*Word, 0U);
  expectWorking();
}

TEST_F(NativeQueues, EachPriorityGivesAWorkingQueue) {
  ol_queue_handle_t Last = Queue;
  for (olx_priority_t Priority :
       {OLX_PRIORITY_LOW, OLX_PRIORITY_HIGH, OLX_PRIORITY_NORMAL}) {
    ol_queue_handle_t Next = nullptr;
    ASSERT_OK(olxCreateQueue(Context, Device, Priority, &Next));
    chain(std::exchange(Last, Next), Next);
    append(Next, 1 + Priority);
  }
  ASSERT_OK(olSyncQueue(Last));
  EXPECT_EQ(*Word, 231U);
}

using HostPriorities = UninitializedTest;

TEST_F(HostPriorities, DecideWhichWaitingWorkStartsFirst) {
  if (ranInOwnProcess({"OFFLOAD_HOST_THREADS=1"}))
    return;
  openSession();
  Workspace Space(hostDevice());
  uint32_t *Word = Space.shared();
  ol_symbol_handle_t Append = Space.kernel("appendDigit", "Sequence");
  uint32_t *Flags = Space.shared(2);
  ASSERT_OK(Space.launch(Space.Queue, Space.kernel("signalAndWait", "Sequence"),
                         OneItem, Flags, Flags + 1));
  pollUntil([&] { return std::atomic_ref(Flags[0]).load() != 0; });
  std::vector<ol_queue_handle_t> Queues;
  for (auto [Priority, Digit] : {std::pair(OLX_PRIORITY_LOW, 3),
                                 {OLX_PRIORITY_NORMAL, 2},
                                 {OLX_PRIORITY_HIGH, 1}}) {
    must(olxCreateQueue(Space.Context, Space.Device, Priority,
                        &Queues.emplace_back()));
    must(Space.launch(Queues.back(), Append, OneItem, Word, Digit));
  }
  std::atomic_ref(Flags[1]).store(1);
  for (ol_queue_handle_t Each : Queues)
    ASSERT_OK(olSyncQueue(Each));
  EXPECT_EQ(*Word, 123U);
}

} // namespace
} // namespace offload::test
