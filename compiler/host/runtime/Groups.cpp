// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs a batch of groups of a kernel that is not split, one work-item at a
// time.

#include "WorkItem.h"

namespace offload::host_runtime {

using host_abi::Batch;
using host_abi::Lanes;
using host_abi::Outcome;

using BodyFn = uint32_t (*)(Item *, const void *Arguments, char *Frame,
                            uint32_t ResumePoint);

Outcome runInLoops(const Batch &, BodyFn,
                   const void *) asm(OFFLOAD_RUN_IN_LOOPS);
Outcome runInTurns(const Batch &, BodyFn, const void *,
                   uint64_t) asm(OFFLOAD_RUN_IN_TURNS);
uint64_t exchangeInTurns(Item &, WaitKind, uint64_t, uint32_t,
                         uint32_t) asm(OFFLOAD_EXCHANGE_IN_TURNS);
void suspend() asm(OFFLOAD_SUSPEND);
void converge() asm(OFFLOAD_CONVERGE);
const void *argumentsOf(const Batch &) asm(OFFLOAD_ARGUMENTS);
char *staticMemoryOf(const Item &) asm(OFFLOAD_STATIC_MEMORY);
char *dynamicMemoryOf(const Item &) asm(OFFLOAD_DYNAMIC_MEMORY);

namespace {

bool contains(uint32_t Set, uint32_t Lane) { return (Set >> Lane & 1) != 0; }

class Warp {
public:
  Warp(Item *Items, uint32_t Size) : Items(Items), Size(Size) {}

  /// Lets some lanes go on from a lane operation, if any can.
  bool releaseLanes() {
    uint32_t Masked =
        select([](Item &It) { return It.Wait >= WaitKind::Shuffle; });
    return (Masked != 0 && finishMaskedOperations(Masked)) || converge();
  }

private:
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
      It.Participants = Set;
      It.Wait = WaitKind::Nothing;
    }
  }

  void finishOperation(WaitKind Kind, uint32_t Set) {
    if (Kind == WaitKind::Shuffle) {
      release(Set, [&](Item &It) {
        return contains(Set, It.SourceLane) ? Items[It.SourceLane].Value : 0;
      });
    } else if (Kind == WaitKind::Ballot) {
      uint32_t Ayes = Set & select([](Item &It) { return It.Value != 0; });
      release(Set, [&](Item &) { return Ayes; });
    } else {
      release(Set, [&](Item &It) {
        return Set & select([&](Item &Peer) { return Peer.Value == It.Value; });
      });
    }
  }

  bool finishMaskedOperations(uint32_t Waiting) {
    uint32_t Live =
        select([](Item &It) { return It.Wait != WaitKind::Exited; });
    bool Finished = false;
    while (Waiting != 0) {
      const Item &First = Items[__builtin_ctz(Waiting)];
      uint32_t Arrived = select([&](Item &It) {
        return It.Wait == First.Wait && It.Mask == First.Mask;
      });
      Waiting &= ~Arrived;
      if ((First.Mask & Live & ~Arrived) == 0) {
        finishOperation(First.Wait, Arrived);
        Finished = true;
      }
    }
    return Finished;
  }

  /// Resume points are numbered in program order. Releasing only the lanes that
  /// are furthest behind lets them catch up with the rest, as on a GPU.
  bool converge() {
    uint32_t Waiting =
        select([](Item &It) { return It.Wait == WaitKind::Convergence; });
    if (Waiting == 0)
      return false;
    uint32_t Earliest = UINT32_MAX;
    for (uint32_t Lane = 0; Lane < Size; ++Lane)
      if (contains(Waiting, Lane) && Items[Lane].ResumePoint < Earliest)
        Earliest = Items[Lane].ResumePoint;
    uint32_t Set = select([&](Item &It) { return It.ResumePoint == Earliest; });
    release(Set, [&](Item &) { return Set; });
    return true;
  }

  Item *Items;
  uint32_t Size;
};

enum class GroupState { Running, Yielded, Finished, Deadlocked };

/// Called when no warp can go further by itself.
GroupState releaseGroup(Item *Items, uint32_t Size) {
  uint32_t Kinds = 0;
  uint32_t Live = 0;
  uint32_t Sum = 0;
  for (Item *It = Items; It != Items + Size; ++It) {
    if (It->Wait == WaitKind::Exited)
      continue;
    Kinds |= 1U << uint32_t(It->Wait);
    Sum += It->Value;
    ++Live;
  }
  if (Live == 0)
    return GroupState::Finished;
  bool Yielded = contains(Kinds, uint32_t(WaitKind::Yield));
  if (!Yielded && Kinds != 1U << uint32_t(WaitKind::Barrier))
    return GroupState::Deadlocked;

  WaitKind Released = Yielded ? WaitKind::Yield : WaitKind::Barrier;
  for (Item *It = Items; It != Items + Size; ++It) {
    if (It->Wait != Released)
      continue;
    It->Wait = WaitKind::Nothing;
    It->Result = Sum;
    It->Participants = Live;
  }
  return Yielded ? GroupState::Yielded : GroupState::Running;
}

} // namespace

/// For kernels that never suspend.
Outcome runInLoops(const Batch &Work, BodyFn Body, const void *Arguments) {
  Group Current = firstGroupOf(Work);
  const uint32_t Width = Current.Shape[0];
  const uint32_t Height = Current.Shape[1];
  const uint32_t Depth = Current.Shape[2];
  for (uint64_t Left = Work.EndGroup - Work.FirstGroup; Left != 0; --Left) {
    for (uint32_t Z = 0; Z < Depth; ++Z)
      for (uint32_t Y = 0; Y < Height; ++Y)
        for (uint32_t X = 0; X < Width; ++X) {
          Item It = {
              &Current, {X, Y, Z}, ((Z * Height + Y) * Width + X) % Lanes};
          if (Body(&It, Arguments, nullptr, Start) == Trapped)
            return Outcome::Trapped;
        }
    advance(Current.Id, Current.Counts);
  }
  return Outcome::Finished;
}

/// Runs each work-item until it suspends, and then those that may go on.
Outcome runInTurns(const Batch &Work, BodyFn Body, const void *Arguments,
                   uint64_t FrameSize) {
  Group Current = firstGroupOf(Work);
  const uint32_t Size = sizeOf(Current);
  Current.FramesSize = FrameSize * Size;

  Item Items[host_abi::MaxGroupSize];
  uint32_t Id[3] = {};
  for (uint32_t I = 0; I < Size; ++I, advance(Id, Current.Shape))
    Items[I] = {&Current, {Id[0], Id[1], Id[2]}, I % Lanes};

  for (uint64_t Left = Work.EndGroup - Work.FirstGroup; Left != 0; --Left) {
    for (uint32_t I = 0; I < Size; ++I) {
      Items[I].Wait = WaitKind::Nothing;
      Items[I].ResumePoint = Start;
    }
    for (GroupState State = GroupState::Running; State != GroupState::Finished;
         State = releaseGroup(Items, Size)) {
      if (State == GroupState::Deadlocked)
        return Outcome::Deadlocked;
      if (State == GroupState::Yielded &&
          __atomic_load_n(Work.LaunchFailed, __ATOMIC_RELAXED) != 0)
        return Outcome::Finished;

      for (uint32_t First = 0; First < Size; First += Lanes) {
        uint32_t End = First + Lanes < Size ? First + Lanes : Size;
        bool InLaneOperation = false;
        do {
          for (uint32_t I = First; I < End; ++I) {
            Item &It = Items[I];
            if (It.Wait == WaitKind::Nothing) {
              // What a suspension means unless it says otherwise.
              It.Wait = WaitKind::Convergence;
              It.ResumePoint =
                  Body(&It, Arguments, Work.ItemMemory + I * FrameSize,
                       It.ResumePoint);
              if (It.ResumePoint == Trapped)
                return Outcome::Trapped;
              if (It.ResumePoint == Returned)
                It.Wait = WaitKind::Exited;
            }
            InLaneOperation |= It.Wait >= WaitKind::Convergence;
          }
        } while (InLaneOperation &&
                 Warp(Items + First, End - First).releaseLanes());
      }
    }
    advance(Current.Id, Current.Counts);
  }
  return Outcome::Finished;
}

uint64_t exchangeInTurns(Item &It, WaitKind Kind, uint64_t Value, uint32_t Mask,
                         uint32_t SourceLane) {
  It.Wait = Kind;
  It.Value = Value;
  It.Mask = Mask;
  It.SourceLane = SourceLane;
  if (Kind == WaitKind::Convergence)
    converge();
  else
    suspend();
  return uint64_t(It.Participants) << 32 | It.Result;
}

const void *argumentsOf(const Batch &Work) { return Work.Arguments; }
char *staticMemoryOf(const Item &It) { return It.Parent->StaticMemory; }
char *dynamicMemoryOf(const Item &It) { return It.Parent->DynamicMemory; }

} // namespace offload::host_runtime
