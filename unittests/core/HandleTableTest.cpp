// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/HandleTable.h"
#include "CoreTest.h"

#include <deque>
#include <latch>
#include <set>
#include <thread>

namespace offload::test {
namespace {

/// Counts its destructions in a word that outlives it.
struct Tracked {
  explicit Tracked(std::atomic<int> &Ends) : Ends(Ends) {}
  Tracked(const Tracked &) = delete;
  ~Tracked() { ++Ends; }

  std::atomic<int> &Ends;
};

template <typename Kind> class HandleTables : public testing::Test {
protected:
  using TableTy = HandleTable<Tracked, void *, Kind::value>;

  HandleTables() { ThreadPins::prepare(); }

  /// Pins the handles, each inside the one before, around \p Body.
  static void withPins(ArrayRef<void *> Handles,
                       const std::function<void()> &Body) {
    if (Handles.empty())
      return Body();
    auto Pin = Table.find(Handles.front());
    ASSERT_TRUE(Pin);
    withPins(Handles.drop_front(), Body);
  }

  static void remove(void *Handle) {
    EXPECT_FALSE(llvm::errorToBool(Table.remove(Handle)));
  }

  /// Slots are never freed, and threads keep spare ones.
  static inline TableTy Table;
};

template <HandleKind Kind>
using KindOf = std::integral_constant<HandleKind, Kind>;
// Events count their pins, and the others use ThreadPins.
using BothSchemes =
    testing::Types<KindOf<HandleKind::Queue>, KindOf<HandleKind::Event>>;
TYPED_TEST_SUITE(HandleTables, BothSchemes, );

TYPED_TEST(HandleTables, NeverReviveAHandleWhenItsSlotIsReused) {
  std::atomic<int> Ends = 0;
  std::set<void *> Stale;
  for (int Round = 0; Round < 100; ++Round) {
    void *Handle = valueOf(this->Table.add(Ends));
    for (void *Each : Stale) {
      ASSERT_FALSE(this->Table.find(Each));
      ASSERT_TRUE(llvm::errorToBool(this->Table.remove(Each)));
    }
    this->remove(Handle);
    ASSERT_TRUE(Stale.insert(Handle).second);
  }
  EXPECT_EQ(Ends, 100);
}

TYPED_TEST(HandleTables, LookOnlyNearAnOwnersHandlesToRemoveThem) {
  std::atomic<int> OthersEnds = 0, OwnEnds = 0;
  std::vector<void *> Others(20'000);
  for (void *&Other : Others)
    Other = valueOf(this->Table.add(OthersEnds));
  HandleSubset Own;
  Own.add(valueOf(this->Table.add(OwnEnds)));
  size_t Looks = 0;
  this->Table.removeIf(Own, [&](const Tracked &Value) {
    return ++Looks, &Value.Ends == &OwnEnds;
  });
  EXPECT_EQ(OwnEnds, 1);
  EXPECT_EQ(OthersEnds, 0);
  EXPECT_LE(Looks, 1U << HandleChunkBits);
  llvm::for_each(Others, this->remove);
}

TYPED_TEST(HandleTables, RefuseAHandleWithAnyBitChanged) {
  std::atomic<int> Ends = 0;
  void *Handle = valueOf(this->Table.add(Ends));
  for (int Bit = 0; Bit < 64; ++Bit) {
    void *Other = reinterpret_cast<void *>(reinterpret_cast<uintptr_t>(Handle) ^
                                           uintptr_t{1} << Bit);
    EXPECT_FALSE(this->Table.find(Other)) << "bit " << Bit;
    EXPECT_FALSE(this->Table.peek(Other)) << "bit " << Bit;
  }
  this->remove(Handle);
}

TYPED_TEST(HandleTables, KeepValuesUnderDeeplyNestedPins) {
  // Twice, so that a second thread inherits the first one's records.
  for (int Repeat = 0; Repeat < 2; ++Repeat)
    std::jthread([&] {
      for (size_t Depth : {1, 11, 12, 13, 24, 25, 100, 13}) {
        std::atomic<int> Ends = 0;
        std::vector<void *> Handles(Depth);
        for (void *&Each : Handles)
          Each = valueOf(this->Table.add(Ends));
        this->withPins(Handles, [&] {
          std::jthread([&] { llvm::for_each(Handles, this->remove); }).join();
          for (void *Each : Handles)
            EXPECT_FALSE(this->Table.find(Each));
          EXPECT_EQ(Ends, 0);
        });
        EXPECT_EQ(Ends, Depth);
      }
    }).join();
}

TYPED_TEST(HandleTables, EndAValueWithTheOutermostOfItsPins) {
  std::atomic<int> Ends = 0;
  void *Handle = valueOf(this->Table.add(Ends));
  this->withPins(Handle, [&] {
    this->withPins(std::vector(30, Handle), [&] { this->remove(Handle); });
    EXPECT_EQ(Ends, 0);
  });
  EXPECT_EQ(Ends, 1);
}

TYPED_TEST(HandleTables, EndAValueOnceAndUnusedWhenRemovalRacesWithUse) {
  struct Round {
    std::atomic<int> Ends = 0;
    std::atomic<int> Removals = 0;
    std::latch Ready{4};
    void *Handle = nullptr;
  };
  std::deque<Round> Rounds(300);
  for (Round &Each : Rounds)
    Each.Handle = valueOf(this->Table.add(Each.Ends));

  const auto Race = [&](bool Removes) {
    for (Round &Each : Rounds) {
      Each.Ready.arrive_and_wait();
      if (Removes && !llvm::errorToBool(this->Table.remove(Each.Handle)))
        ++Each.Removals;
      while (auto Pin = this->Table.find(Each.Handle)) {
        std::this_thread::yield();
        EXPECT_EQ(Pin->Ends, 0);
      }
    }
  };
  {
    const std::jthread Threads[] = {
        std::jthread(Race, false), std::jthread(Race, false),
        std::jthread(Race, true), std::jthread(Race, true)};
  }
  for (const Round &Each : Rounds) {
    ASSERT_EQ(Each.Removals, 1);
    ASSERT_EQ(Each.Ends, 1);
  }
}

} // namespace
} // namespace offload::test
