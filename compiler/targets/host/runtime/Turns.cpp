// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs a batch of groups one work-item at a time, each until it has to wait.
// That is slower than warps in vectors, but does for any kernel.

#include "Waits.h"

extern "C" {
void *malloc(__SIZE_TYPE__);
void free(void *);
}

namespace offload::host_runtime {

using host_abi::Batch;
using host_abi::Lanes;
using host_abi::Outcome;

using ItemFn = void (*)(const void *Arguments);

Outcome runInTurns(const Batch &, const void *,
                   ItemFn) asm(OFFLOAD_RUN_IN_TURNS);
const Group *currentGroup() asm(OFFLOAD_CURRENT_GROUP);
uint64_t converge(uint32_t) asm(OFFLOAD_CONVERGE);
void tick() asm(OFFLOAD_TICK);
[[noreturn]] void trap() asm(OFFLOAD_TRAP);

namespace {

/// After so many atomic or volatile reads a work-item yields, since it may be
/// waiting for another.
constexpr uint32_t ReadsPerTurn = 256;
/// The most that a call of switchStacks puts below its caller's frame address.
constexpr uint32_t SwitchRoom = 256;
/// A stack's copy goes to the heap only if it is larger.
constexpr uint32_t SmallCopy = (MemoryPerTurn - sizeof(Item)) / 16 * 16;

class Turns;
thread_local Turns *Running;

class Turns {
public:
  Turns(const Batch &Work, const void *Arguments, ItemFn Code)
      : Own(firstGroupOf(Work)), Work(Work), Arguments(Arguments), Code(Code),
        Items(reinterpret_cast<Item *>(Work.ItemMemory)),
        Size(Own.Shape[0] * Own.Shape[1] * Own.Shape[2]),
        GroupsLeft(Work.EndGroup - Work.FirstGroup) {
    char *Copies = reinterpret_cast<char *>(Items + Size);
    uint32_t Id[3] = {};
    for (uint32_t I = 0; I < Size; ++I, advance(Id, Own.Shape))
      Items[I] = {.For = Wait::NotStarted,
                  .Id = {Id[0], Id[1], Id[2]},
                  .Lane = I % Lanes,
                  .Stack = {.Copy = Copies + I * SmallCopy},
                  .Capacity = SmallCopy};
  }

  ~Turns() {
    for (Item *It = Items; It != Items + Size; ++It)
      freeCopy(*It);
  }

  [[gnu::noinline]] Outcome run() {
    Top = stackPointer() - SwitchRoom;
    Own.PrivateEnd = Top;
    switchTo(Outer, next());
    return Result;
  }

  [[gnu::noinline]] uint32_t await(Wait Kind, uint32_t Value = 0,
                                   uint32_t Mask = 0, uint32_t SourceLane = 0) {
    Item &It = *Current;
    It.For = Kind;
    It.Value = Value;
    It.Mask = Mask;
    It.SourceLane = SourceLane % Lanes;
    HasLaneOperations |= Kind >= Wait::Convergence;
    if (Item *Next = next(); Next != &It) {
      reserveCopy(It, Top - stackPointer() + SwitchRoom);
      switchTo(It.Stack, Next);
    }
    return It.Result;
  }

  [[noreturn]] void endItem() {
    Current->For = Wait::Ended;
    leaveFor(next());
  }

  [[noreturn]] void fail(Outcome Reason) {
    Result = Reason;
    leaveFor(nullptr);
  }

  Group Own;
  Item *Current = nullptr;
  uint32_t ReadsLeft = ReadsPerTurn;

private:
  /// Below its caller's frame, and a multiple of 16.
  [[gnu::noinline]] static char *stackPointer() {
    return static_cast<char *>(__builtin_frame_address(0));
  }

  /// One that ends leaves the stack free for the next to start on.
  [[noreturn]] static void runItems() {
    Turns &All = *Running;
    Item *Next = All.Current;
    do {
      All.Code(All.Arguments);
      Next->For = Wait::Ended;
      Next = All.next();
    } while (Next && Next->For == Wait::NotStarted);
    All.leaveFor(Next);
  }

  /// Null stands for the end of the batch.
  [[gnu::always_inline]] void switchTo(SavedStack &From, Item *Next) {
    if (!Next)
      switchStacks(&From, &Outer);
    else if (Next->For == Wait::NotStarted)
      switchStacks(&From, Fresh.prepare(Top, runItems));
    else
      switchStacks(&From, &Next->Stack);
  }

  [[noreturn]] void leaveFor(Item *Next) {
    SavedStack Abandoned = {};
    switchTo(Abandoned, Next);
    __builtin_unreachable();
  }

  static void freeCopy(Item &It) {
    if (It.Capacity != SmallCopy)
      free(It.Stack.Copy);
  }

  void reserveCopy(Item &It, uint64_t Needed) {
    It.Stack.Top = Top;
    if (Needed <= It.Capacity)
      return;
    char *Larger = static_cast<char *>(malloc(2 * Needed));
    if (!Larger)
      fail(Outcome::OutOfMemory);
    freeCopy(It);
    It.Stack.Copy = Larger;
    It.Capacity = 2 * Needed;
  }

  /// Gives false at the end of the batch.
  bool startRound() {
    const GroupState State = releaseGroup(Items, Size);
    if (State == GroupState::Deadlocked)
      Result = Outcome::Deadlocked;
    if (State == GroupState::Yielded)
      return __atomic_load_n(Work.LaunchFailed, __ATOMIC_RELAXED) == 0;
    if (State != GroupState::Finished)
      return State == GroupState::Running;
    advance(Own.Id, Own.Counts);
    for (Item *It = Items; It != Items + Size; ++It)
      It->For = Wait::NotStarted;
    return --GroupsLeft != 0;
  }

  /// A warp goes as far as it can before the next one runs.
  Item *next() {
    for (;;) {
      const uint32_t End =
          FirstOfWarp + Lanes < Size ? FirstOfWarp + Lanes : Size;
      while (Cursor < End)
        if (Item &It = Items[Cursor++]; It.For <= Wait::Nothing) {
          ReadsLeft = ReadsPerTurn;
          return Current = &It;
        }
      if (!HasLaneOperations ||
          !Warp(Items + FirstOfWarp, End - FirstOfWarp).releaseLanes()) {
        FirstOfWarp = End < Size ? End : 0;
        if (FirstOfWarp == 0 && !startRound())
          return nullptr;
      }
      Cursor = FirstOfWarp;
    }
  }

  const Batch &Work;
  const void *const Arguments;
  const ItemFn Code;
  Item *const Items;
  const uint32_t Size;
  uint64_t GroupsLeft;
  uint32_t FirstOfWarp = 0, Cursor = 0;
  bool HasLaneOperations = false;
  Outcome Result = Outcome::Finished;
  char *Top = nullptr;
  SavedStack Outer = {};
  NewStack Fresh;
};

} // namespace

Outcome runInTurns(const Batch &Work, const void *Arguments, ItemFn Code) {
  Turns All(Work, Arguments, Code);
  Running = &All;
  return All.run();
}

const Group *currentGroup() { return &Running->Own; }

uint64_t converge(uint32_t Position) {
  return Running->await(Wait::Convergence, Position);
}

void tick() {
  if (--Running->ReadsLeft == 0)
    Running->await(Wait::Yield);
}

void trap() { Running->fail(Outcome::Trapped); }

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
uint32_t __offload_item_id_x() { return Running->Current->Id[0]; }
uint32_t __offload_item_id_y() { return Running->Current->Id[1]; }
uint32_t __offload_item_id_z() { return Running->Current->Id[2]; }
uint32_t __offload_lane_id() { return Running->Current->Lane; }

uint64_t __offload_ballot(uint64_t Mask, bool Vote) {
  return Running->await(Wait::Ballot, Vote, Mask);
}
uint32_t __offload_shuffle_or_zero(uint64_t Mask, uint32_t Value,
                                   uint32_t Lane) {
  return Running->await(Wait::Shuffle, Value, Mask, Lane);
}
uint32_t __offload_shuffle(uint64_t Mask, uint32_t Value, uint32_t Lane) {
  return Running->await(Wait::Shuffle, Value, Mask, Lane);
}
void __offload_sync_lanes(uint64_t Mask) {
  Running->await(Wait::Ballot, 0, Mask);
}

void __offload_barrier() { Running->await(Wait::Barrier); }
uint32_t __offload_barrier_sum(uint32_t Value) {
  return Running->await(Wait::Barrier, Value);
}

void __offload_yield() { Running->await(Wait::Yield); }
void __offload_exit() { Running->endItem(); }
}
// NOLINTEND(readability-identifier-naming)

} // namespace offload::host_runtime
