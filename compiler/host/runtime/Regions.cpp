// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs a batch of groups of a split kernel. All of this is inlined, with the
// functions, widths and shapes as constants.

#include "WorkItem.h"

namespace offload::host_runtime {

using host_abi::Batch;
using host_abi::Lanes;
using host_abi::Outcome;

/// Runs a region for the work-items from X on, and gives the next Step.
using RegionFn = uint32_t (*)(const Group *, const void *Arguments,
                              const void *Earlier, void *Later, uint32_t X,
                              uint32_t Y, uint32_t Z, uint32_t Region);
/// Runs all the regions of a group, and gives Returned or Trapped.
using GroupFn = uint32_t (*)(const Group *, const void *Arguments);

// Flat, since the fields of a struct would not be constants when inlined. The
// wide functions may be null, and a shape that is not required is all zeros.
#define REGION_CODE                                                            \
  RegionFn Single, RegionFn Wide, uint32_t WideCount, RegionFn Narrow,         \
      uint32_t NarrowCount
#define REQUIRED_SHAPE uint32_t Width, uint32_t Height, uint32_t Depth

Outcome runByGroups(const Batch &, const void *, uint64_t, REQUIRED_SHAPE,
                    GroupFn) asm(OFFLOAD_RUN_BY_GROUPS);
Outcome runByRows(const Batch &, const void *, uint64_t, REQUIRED_SHAPE,
                  REGION_CODE, bool Merges) asm(OFFLOAD_RUN_BY_ROWS);
uint32_t runRegion(const Group &, const void *, const void *, void *,
                   REGION_CODE, bool MayBeTile) asm(OFFLOAD_RUN_REGION);
void describeItem(Item &, Group &, const Group &, uint32_t, uint32_t, uint32_t,
                  REQUIRED_SHAPE) asm(OFFLOAD_DESCRIBE_ITEM);
char *itemSlot(const Group &, uint32_t, uint32_t, uint32_t, uint64_t,
               uint64_t) asm(OFFLOAD_ITEM_SLOT);
uint64_t exchangeAtBarrier(const Group &, uint32_t, uint32_t, uint32_t,
                           WaitKind, uint64_t,
                           uint32_t) asm(OFFLOAD_EXCHANGE_AT_BARRIER);
void finishExchange(const Group &, WaitKind) asm(OFFLOAD_FINISH_EXCHANGE);
bool hasWholeWarps(const Batch &) asm(OFFLOAD_HAS_WHOLE_WARPS);
[[clang::convergent]] void barrier(WaitKind) asm(OFFLOAD_BARRIER);

namespace {

[[gnu::always_inline]] void require(Group &Own, REQUIRED_SHAPE) {
  if (Width != 0) {
    Own.Shape[0] = Width;
    Own.Shape[1] = Height;
    Own.Shape[2] = Depth;
  }
}

[[gnu::always_inline]] Group begin(const Batch &Work, uint64_t MemoryPerItem,
                                   REQUIRED_SHAPE) {
  Group First = firstGroupOf(Work);
  require(First, Width, Height, Depth);
  for (const uint32_t Length : First.Shape)
    __builtin_assume(Length - 1 < host_abi::MaxGroupSize);
  First.FramesSize = MemoryPerItem * sizeOf(First);
  return First;
}

[[gnu::always_inline]] uint64_t positionOf(const Group &Own, uint32_t X,
                                           uint32_t Y, uint32_t Z) {
  return uint64_t((Z * Own.Shape[1] + Y) * Own.Shape[0]) + X;
}

/// Each slot is an array over the group, so neighbours' values lie together.
template <typename T>
[[gnu::always_inline]] T *slotsAt(const Group &Own, uint64_t Offset) {
  return reinterpret_cast<T *>(Own.Frames + Offset * sizeOf(Own));
}

/// Takes as many work-items at once as are left and agree.
[[gnu::always_inline]] uint32_t runRow(const Group &Own, const void *Arguments,
                                       const void *Earlier, void *Later,
                                       uint32_t Width, uint32_t Y, uint32_t Z,
                                       REGION_CODE) {
  uint32_t X = 0, Next = Start;
  const auto Run = [&](RegionFn Code) __attribute__((always_inline)) {
    return Next = Code(&Own, Arguments, Earlier, Later, X, Y, Z, 0);
  };
  if (!Wide) {
    while (Run(Single) != Trapped && ++X < Width) {
    }
    return Next;
  }
#pragma clang loop unroll(disable)
  do {
#pragma clang loop unroll(disable) vectorize(disable)
    for (; X + WideCount <= Width && Run(Wide) != Start; X += WideCount)
      if (Next == Trapped)
        return Trapped;
    if (__builtin_expect(X >= Width, 1))
      break;
    if (Narrow && X + NarrowCount <= Width && Run(Narrow) != Start) {
      X += NarrowCount;
      continue;
    }
    const uint32_t Stop = X + (Narrow ? NarrowCount : WideCount);
    const uint32_t End = Stop < Width ? Stop : Width;
#pragma clang loop unroll(disable) vectorize(disable)
    while (Run(Single) != Trapped && ++X < End) {
    }
  } while (Next != Trapped && X < Width);
  return Next;
}

/// Where an exchange keeps its words, among the first ExchangeMemory bytes.
enum ExchangeSlot : uint64_t { Lows = 0, Highs = 4, Results = 8 };

} // namespace

uint32_t runRegion(const Group &Own, const void *Arguments, const void *Earlier,
                   void *Later, REGION_CODE, bool MayBeTile) {
  uint32_t Next = Start, Z = 0;
#pragma clang loop unroll(disable)
  do {
    uint32_t Y = 0;
    // The rows of the usual tile need no loop.
    if (MayBeTile && Wide && Own.Shape[0] == WideCount) {
#pragma clang loop unroll(disable) vectorize(disable)
      do {
        Next = Wide(&Own, Arguments, Earlier, Later, 0, Y, Z, 0);
        if (Next == Trapped)
          return Trapped;
      } while (Next != Start && ++Y < Own.Shape[1]);
    }
#pragma clang loop unroll(disable) vectorize(disable)
    for (; Y < Own.Shape[1]; ++Y) {
      Next = runRow(Own, Arguments, Earlier, Later, Own.Shape[0], Y, Z, Single,
                    Wide, WideCount, Narrow, NarrowCount);
      if (Next == Trapped)
        return Trapped;
    }
  } while (++Z < Own.Shape[2]);
  return Next;
}

Outcome runByGroups(const Batch &Work, const void *Arguments,
                    uint64_t MemoryPerItem, REQUIRED_SHAPE, GroupFn Code) {
  Group Current = begin(Work, MemoryPerItem, Width, Height, Depth);
#pragma clang loop unroll(disable)
  for (uint64_t Left = Work.EndGroup - Work.FirstGroup; Left != 0; --Left) {
    if (Code(&Current, Arguments) == Trapped)
      return Outcome::Trapped;
    advance(Current.Id, Current.Counts);
  }
  return Outcome::Finished;
}

/// Runs the same row of neighbouring groups before the next row, so that memory
/// streams as in a plain loop. Their work-items must share nothing.
Outcome runByRows(const Batch &Work, const void *Arguments,
                  uint64_t MemoryPerItem, REQUIRED_SHAPE, REGION_CODE,
                  bool Merges) {
  Group Current = begin(Work, MemoryPerItem, Width, Height, Depth);
  for (uint64_t Left = Work.EndGroup - Work.FirstGroup; Left != 0;) {
    const uint32_t First = Current.Id[0];
    uint32_t Count = Current.Counts[0] - First;
    Count = Count < MaxGroupsInARow ? Count : MaxGroupsInARow;
    Count = Count < Left ? Count : Left;
    const uint32_t Step = Merges ? Count : 1;
    for (uint32_t Z = 0; Z < Current.Shape[2]; ++Z)
#pragma clang loop unroll(disable)
      for (uint32_t Y = 0; Y < Current.Shape[1]; ++Y) {
        Current.Id[0] = First;
#pragma clang loop unroll(disable) vectorize(disable)
        do {
          if (runRow(Current, Arguments, nullptr, nullptr,
                     Step * Current.Shape[0], Y, Z, Single, Wide, WideCount,
                     Narrow, NarrowCount) == Trapped)
            return Outcome::Trapped;
        } while (!Merges && ++Current.Id[0] != First + Count);
      }
    Current.Id[0] = First + Count - 1;
    advance(Current.Id, Current.Counts);
    Left -= Count;
  }
  return Outcome::Finished;
}

/// The copy of the group lets the optimiser see a required shape.
void describeItem(Item &It, Group &Copy, const Group &Own, uint32_t X,
                  uint32_t Y, uint32_t Z, REQUIRED_SHAPE) {
  Copy = Own;
  require(Copy, Width, Height, Depth);
  It.Parent = &Copy;
  It.Id[0] = X;
  It.Id[1] = Y = Height == 1 ? 0 : Y;
  It.Id[2] = Z = Depth == 1 ? 0 : Z;
  It.Lane = ((Z * Copy.Shape[1] + Y) * Copy.Shape[0] + X) % Lanes;
}

char *itemSlot(const Group &Own, uint32_t X, uint32_t Y, uint32_t Z,
               uint64_t Offset, uint64_t Size) {
  return slotsAt<char>(Own, Offset) + positionOf(Own, X, Y, Z) * Size;
}

/// The whole group takes part, and its warps are whole.
uint64_t exchangeAtBarrier(const Group &Own, uint32_t X, uint32_t Y, uint32_t Z,
                           WaitKind Kind, uint64_t Value, uint32_t SourceLane) {
  const uint64_t Position = positionOf(Own, X, Y, Z);
  slotsAt<uint32_t>(Own, Lows)[Position] = Value;
  if (Kind == WaitKind::Shuffle || Kind == WaitKind::Match)
    slotsAt<uint32_t>(Own, Highs)[Position] =
        Kind == WaitKind::Shuffle ? SourceLane : Value >> 32;
  barrier(Kind);
  const uint32_t *Found = slotsAt<uint32_t>(Own, Results);
  if (Kind == WaitKind::Barrier)
    return uint64_t(sizeOf(Own)) << 32 | Found[0];
  return uint64_t(UINT32_MAX) << 32 | Found[Position];
}

/// Between the regions on either side of the exchange.
void finishExchange(const Group &Own, WaitKind Kind) {
  const uint32_t Size = sizeOf(Own);
  const uint32_t *Low = slotsAt<uint32_t>(Own, Lows);
  const uint32_t *High = slotsAt<uint32_t>(Own, Highs);
  uint32_t *Result = slotsAt<uint32_t>(Own, Results);
  if (Kind == WaitKind::Barrier) {
    uint32_t Sum = 0;
    for (uint32_t I = 0; I < Size; ++I)
      Sum += Low[I];
    Result[0] = Sum;
    return;
  }
#pragma clang loop unroll(disable)
  for (uint32_t Left = Size / Lanes; Left != 0;
       --Left, Low += Lanes, High += Lanes, Result += Lanes) {
    if (Kind == WaitKind::Shuffle) {
      for (uint32_t I = 0; I < Lanes; ++I)
        Result[I] = Low[High[I] % Lanes];
    } else if (Kind == WaitKind::Ballot) {
      uint32_t Ayes = 0;
      for (uint32_t I = 0; I < Lanes; ++I)
        Ayes |= uint32_t(Low[I] != 0) << I;
      for (uint32_t I = 0; I < Lanes; ++I)
        Result[I] = Ayes;
    } else {
#pragma clang loop unroll(disable)
      for (uint32_t I = 0; I < Lanes; ++I) {
        uint32_t Alike = 0;
        for (uint32_t J = 0; J < Lanes; ++J)
          Alike |= uint32_t(Low[J] == Low[I] && High[J] == High[I]) << J;
        Result[I] = Alike;
      }
    }
  }
}

bool hasWholeWarps(const Batch &Work) {
  return Work.GroupShape[0] * Work.GroupShape[1] * Work.GroupShape[2] % Lanes ==
         0;
}

} // namespace offload::host_runtime
