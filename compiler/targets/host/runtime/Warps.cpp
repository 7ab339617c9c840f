// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs a batch of groups warp by warp. All of this is inlined, with the code
// and what describes it as constants.

#include "Protocol.h"

namespace offload::host_runtime {

using host_abi::Batch;
using host_abi::Outcome;

using WarpFn = Step (*)(const Group *, const void *Arguments, char *Frame,
                        uint32_t *Sums, uint32_t Column, uint32_t Y, uint32_t Z,
                        uint32_t Lanes, Step);

Outcome runRows(const Batch &, const void *, WarpFn, uint32_t, Layout,
                uint64_t) asm(OFFLOAD_RUN_ROWS);
Outcome runWarps(const Batch &, const void *, WarpFn, uint32_t, Layout,
                 uint64_t) asm(OFFLOAD_RUN_WARPS);

namespace {

struct Rows {
  uint32_t Length, Height, Depth;
};

[[gnu::always_inline]] Rows rowsOf(const Group &Own, Layout Kind) {
  const Rows Given = {Own.Shape[0], Own.Shape[1], Own.Shape[2]};
  __builtin_assume(Given.Length != 0 && Given.Height != 0 && Given.Depth != 0);
  return Kind == Layout::Linear
             ? Rows{Given.Length * Given.Height * Given.Depth, 1, 1}
             : Given;
}

[[gnu::always_inline]] uint32_t lanesOf(uint32_t ItemsLeft, uint32_t Width) {
  return ~0U >> (32 - (ItemsLeft < Width ? ItemsLeft : Width));
}

[[gnu::always_inline]] Step &stepIn(char *Frame) {
  return *reinterpret_cast<Step *>(Frame);
}

} // namespace

/// For kernels without barriers.
Outcome runRows(const Batch &Work, const void *Arguments, WarpFn Code,
                uint32_t Width, Layout Kind, uint64_t FrameSize) {
  Group Current = firstGroupOf(Work);
  Current.PrivateEnd = Current.Frames + FrameSize;
  const Rows All = rowsOf(Current, Kind);
  const bool Merges = Kind == Layout::MergedRows;
  for (uint64_t Left = Work.EndGroup - Work.FirstGroup; Left != 0;) {
    const uint32_t First = Current.Id[0];
    uint32_t Count = 1;
    if (Merges || Kind == Layout::RowsAcrossGroups) {
      Count = Current.Counts[0] - First;
      Count = Count < MaxGroupsInARow ? Count : MaxGroupsInARow;
      Count = Count < Left ? Count : Left;
    }
    const uint32_t Length = Merges ? Count * All.Length : All.Length;
    for (uint32_t Z = 0; Z < All.Depth; ++Z)
      for (uint32_t Y = 0; Y < All.Height; ++Y) {
        Current.Id[0] = First;
        do {
          uint32_t Column = 0;
          do {
            if (const Step Last =
                    Code(&Current, Arguments, Current.Frames, nullptr, Column,
                         Y, Z, lanesOf(Length - Column * Width, Width), Start);
                Last != Returned)
              return Outcome(-Last);
          } while (++Column * Width < Length);
        } while (!Merges && ++Current.Id[0] != First + Count);
      }
    Current.Id[0] = First + Count - 1;
    advance(Current.Id, Current.Counts);
    Left -= Count;
  }
  return Outcome::Finished;
}

/// Runs each warp up to its next barrier, and then each again.
Outcome runWarps(const Batch &Work, const void *Arguments, WarpFn Code,
                 uint32_t Width, Layout Kind, uint64_t FrameSize) {
  Group Current = firstGroupOf(Work);
  const Rows All = rowsOf(Current, Kind);
  const uint32_t LastColumn = (All.Length - 1) / Width;
  const uint32_t LastLanes = lanesOf(All.Length - LastColumn * Width, Width);
  char *const End =
      Current.Frames + FrameSize * (LastColumn + 1) * All.Height * All.Depth;
  Current.PrivateEnd = End;

  for (uint64_t Left = Work.EndGroup - Work.FirstGroup; Left != 0; --Left) {
    for (char *Frame = Current.Frames; Frame != End; Frame += FrameSize)
      stepIn(Frame) = Start;
    uint32_t Sums[2] = {};
    for (int32_t AnyWaits = 1; AnyWaits != 0;) {
      AnyWaits = 0;
      // The ids stay in registers, since a load waits for a store whose address
      // is not yet known.
      char *Frame = Current.Frames;
      for (uint32_t Z = 0; Z < All.Depth; ++Z)
        for (uint32_t Y = 0; Y < All.Height; ++Y)
          for (uint32_t Column = 0; Column <= LastColumn;
               ++Column, Frame += FrameSize) {
            const Step Next =
                Code(&Current, Arguments, Frame, Sums, Column, Y, Z,
                     Column == LastColumn ? LastLanes : lanesOf(Width, Width),
                     stepIn(Frame));
            if (Next < Returned)
              return Outcome(-Next);
            AnyWaits |= stepIn(Frame) = Next;
          }
      Sums[1] = Sums[0];
      Sums[0] = 0;
    }
    advance(Current.Id, Current.Counts);
  }
  return Outcome::Finished;
}

} // namespace offload::host_runtime
