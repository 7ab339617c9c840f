// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What happens at the limits that take gigabytes to reach, with small ones.

#include "HostRuntimeTest.h"
#include "graph/Graph.h"
#include "runtime/HandleTable.h"

#include <latch>

namespace offload::test {
namespace {

TEST(HandleCapacity, RefusesOneMoreUntilOneIsRemoved) {
  ThreadPins::prepare();
  static HandleTable<int, void *, HandleKind::Queue, /*IndexBits=*/10> Table;
  std::vector<void *> Handles(1024);
  for (auto [Index, Handle] : llvm::enumerate(Handles))
    Handle = valueOf(Table.add(int(Index)));
  for (int Round = 0; Round < 3; ++Round) {
    EXPECT_TRUE(failsWith(Table.add(0).takeError(), OL_ERRC_OUT_OF_RESOURCES,
                          "a queue: at most 1024"));
    void *Unmade = nullptr;
    EXPECT_TRUE(failsWith(
        Table.addFilled(Unmade, [](int &) { return Error::success(); }),
        OL_ERRC_OUT_OF_RESOURCES));
    ASSERT_EQ(llvm::toString(Table.remove(Handles[Round])), "");
    Handles[Round] = valueOf(Table.add(Round));
  }
  for (auto [Index, Handle] : llvm::enumerate(Handles)) {
    EXPECT_EQ(*Table.find(Handle), int(Index));
    EXPECT_EQ(llvm::toString(Table.remove(Handle)), "");
  }
}

class Capacity : public HostRuntimeTest {
protected:
  QueueOwner newQueue() { return valueOf(newContext()->openQueue(*Host)); }

  static void count(void *Calls) { ++*static_cast<int *>(Calls); }
  /// Counts the first latch down, and waits for the second.
  static void block(void *Latches) {
    static_cast<std::latch *>(Latches)[0].count_down();
    static_cast<std::latch *>(Latches)[1].wait();
  }
};

TEST_F(Capacity, FullQueueRefusesMoreAndRunsWhatItHolds) {
  Host->Env.Limits.HeldCommands = 10;
  const QueueOwner Q = newQueue();
  std::latch Gate[] = {std::latch(1), std::latch(1)};
  ASSERT_EQ(llvm::toString(Q->submit(HostCall{block, Gate})), "");
  Gate[0].wait();
  int Calls = 0;
  for (int Held = 0; Held < 10; ++Held)
    EXPECT_EQ(llvm::toString(Q->submit(HostCall{count, &Calls})), "");

  const auto ExpectRefused = [](Error Err) {
    EXPECT_TRUE(failsWith(std::move(Err), OL_ERRC_OUT_OF_RESOURCES,
                          "already holds 10 submissions"));
  };
  Event Unmade;
  ExpectRefused(Q->submit(HostCall{count, &Calls}));
  ExpectRefused(Q->submit(Mark{&Unmade}));
  ExpectRefused(Q->submit(Prefetch{&Calls, sizeof(Calls), false}));
  // This is what keeps a destroyed program loaded for the held work.
  int CallsBeforeLast = 0;
  Q->Held.keep({nullptr, [&](std::nullptr_t) { CallsBeforeLast = Calls; }});

  Gate[1].count_down();
  EXPECT_EQ(llvm::toString(Q->sync()), "");
  EXPECT_EQ(CallsBeforeLast, 10);
  EXPECT_EQ(llvm::toString(Q->submit(HostCall{count, &Calls})), "");
  EXPECT_EQ(llvm::toString(Q->sync()), "");
  EXPECT_EQ(Calls, 11);
}

TEST_F(Capacity, FullGraphRefusesMoreOperationsAndEvents) {
  Host->Env.Limits.GraphSize = 3;
  const QueueOwner Q = newQueue();
  const Ref<Graph> Recorded = valueOf(Graph::begin(Ref<Queue>(&*Q), nullptr));
  Event Made;
  for (int Round = 0; Round < 3; ++Round) {
    EXPECT_EQ(llvm::toString(Q->submit(HostCall{count, nullptr})), "");
    EXPECT_EQ(llvm::toString(Q->submit(Mark{&Made})), "");
  }
  EXPECT_TRUE(failsWith(Q->submit(HostCall{count, nullptr}),
                        OL_ERRC_OUT_OF_RESOURCES, "3 operations"));
  EXPECT_TRUE(
      failsWith(Q->submit(Mark{&Made}), OL_ERRC_OUT_OF_RESOURCES, "3 events"));
  EXPECT_TRUE(Recorded->stopRecording());
}

} // namespace
} // namespace offload::test
