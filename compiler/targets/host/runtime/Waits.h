// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Decides which waiting work-items may go on, and with which results.

#ifndef OFFLOAD_COMPILER_TARGETS_HOST_RUNTIME_WAITS_H
#define OFFLOAD_COMPILER_TARGETS_HOST_RUNTIME_WAITS_H

#include "Protocol.h"
#include "Stacks.h"

namespace offload::host_runtime {

enum class Wait : uint32_t {
  NotStarted,
  Nothing,
  Ended,
  Yield,
  Barrier,     ///< Gives the sum of the group's values.
  Convergence, ///< Gives the lanes that are furthest behind.
  // Among the lanes of a mask.
  Shuffle, ///< Gives the value of the source lane.
  Ballot,  ///< Gives the lanes whose value is not zero.
};

struct Item {
  Wait For;
  /// What it offers, and then what it gets.
  uint32_t Value, Result;
  uint32_t Mask, SourceLane;
  uint32_t Id[3];
  uint32_t Lane;
  /// In a warp's first: for how many rounds lanes have waited for spinning
  /// ones.
  uint32_t Patience;
  SavedStack Stack;
  uint64_t Capacity;
};

class Warp {
public:
  Warp(Item *Items, uint32_t Size) : Items(Items), Size(Size) {}

  /// Lets some lanes go on from a lane operation, if any can.
  bool releaseLanes() { return finishMaskedOperations() || converge(); }

private:
  /// Lanes that yield are waited for so often, in case they do not spin.
  static constexpr uint32_t MaxPatience = 64;

  static bool contains(uint32_t Set, uint32_t Lane) {
    return (Set >> Lane & 1) != 0;
  }

  template <typename Fn> uint32_t select(Fn Predicate) {
    uint32_t Set = 0;
    for (uint32_t Lane = 0; Lane < Size; ++Lane)
      Set |= uint32_t(Predicate(Items[Lane])) << Lane;
    return Set;
  }

  template <typename Fn> void release(uint32_t Set, Fn ResultOf) {
    for (uint32_t Left = Set; Left != 0; Left &= Left - 1) {
      Item &It = Items[__builtin_ctz(Left)];
      It.Result = ResultOf(It);
      It.For = Wait::Nothing;
    }
  }

  void finishOperation(Wait Kind, uint32_t Set) {
    if (Kind == Wait::Shuffle)
      return release(Set, [&](Item &It) {
        return contains(Set, It.SourceLane) ? Items[It.SourceLane].Value : 0;
      });
    const uint32_t Ayes = Set & select([](Item &It) { return It.Value != 0; });
    release(Set, [&](Item &) { return Ayes; });
  }

  bool finishMaskedOperations() {
    const uint32_t Live =
        select([](Item &It) { return It.For != Wait::Ended; });
    bool Finished = false;
    for (uint32_t Waiting =
             select([](Item &It) { return It.For >= Wait::Shuffle; });
         Waiting != 0;) {
      const Item &First = Items[__builtin_ctz(Waiting)];
      const uint32_t Arrived = select([&](Item &It) {
        return It.For == First.For && It.Mask == First.Mask;
      });
      Waiting &= ~Arrived;
      if ((First.Mask & Live & ~Arrived) == 0) {
        finishOperation(First.For, Arrived);
        Finished = true;
      }
    }
    return Finished;
  }

  /// The value is a position in the program. Releasing only the lanes that are
  /// furthest behind lets them catch up with the rest, as on a GPU.
  bool converge() {
    uint32_t Earliest = UINT32_MAX;
    bool AnyYields = false;
    for (const Item *It = Items; It != Items + Size; ++It) {
      AnyYields |= It->For == Wait::Yield;
      if (It->For == Wait::Convergence && It->Value < Earliest)
        Earliest = It->Value;
    }
    if (Earliest == UINT32_MAX ||
        (AnyYields && ++Items->Patience < MaxPatience))
      return false;
    Items->Patience = 0;
    const uint32_t Set = select([&](Item &It) {
      return It.For == Wait::Convergence && It.Value == Earliest;
    });
    release(Set, [&](Item &) { return Set; });
    return true;
  }

  Item *Items;
  uint32_t Size;
};

enum class GroupState { Running, Yielded, Finished, Deadlocked };

/// For when no warp can go further by itself.
inline GroupState releaseGroup(Item *Items, uint32_t Size) {
  const auto BitOf = [](Wait Kind) { return 1U << uint32_t(Kind); };
  uint32_t Kinds = 0, Sum = 0;
  for (const Item *It = Items; It != Items + Size; ++It) {
    Kinds |= BitOf(It->For);
    Sum += It->For == Wait::Barrier ? It->Value : 0;
  }
  Kinds &= ~BitOf(Wait::Ended);
  if (Kinds == 0)
    return GroupState::Finished;
  const bool Yielded = (Kinds & BitOf(Wait::Yield)) != 0;
  if (!Yielded && Kinds != BitOf(Wait::Barrier))
    return GroupState::Deadlocked;

  for (Item *It = Items; It != Items + Size; ++It)
    if (It->For == (Yielded ? Wait::Yield : Wait::Barrier)) {
      It->For = Wait::Nothing;
      It->Result = Sum;
    }
  return Yielded ? GroupState::Yielded : GroupState::Running;
}

} // namespace offload::host_runtime

#endif // OFFLOAD_COMPILER_TARGETS_HOST_RUNTIME_WAITS_H
