// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the compiler and the runtime inside each host image agree on. The
// runtime is freestanding, is compiled to bitcode, and is linked with the
// kernels.

#ifndef OFFLOAD_COMPILER_TARGETS_HOST_RUNTIME_PROTOCOL_H
#define OFFLOAD_COMPILER_TARGETS_HOST_RUNTIME_PROTOCOL_H

#include "image/HostImageABI.h"

// Defined by the runtime; the compiler adds their calls.
#define OFFLOAD_RUN_ROWS "offload.run_rows"
#define OFFLOAD_RUN_WARPS "offload.run_warps"
#define OFFLOAD_RUN_IN_TURNS "offload.run_in_turns"
#define OFFLOAD_CURRENT_GROUP "offload.current_group"
#define OFFLOAD_CONVERGE "offload.converge"
#define OFFLOAD_TICK "offload.tick"
#define OFFLOAD_TRAP "offload.trap"

namespace offload::host_runtime {

struct Group {
  uint32_t Id[3];
  uint32_t Counts[3];
  uint32_t Shape[3];
  uint32_t DynamicMemorySize;
  char *StaticMemory;
  char *DynamicMemory;
  /// Behind the work-items' variables: the end of the warps' frames, or the top
  /// of the stack.
  const char *PrivateEnd;
  char *Frames;
};

/// What the code for a warp returns. From FirstResumePoint on it is at a
/// barrier, and goes on when it is called with that value.
enum Step : int32_t {
  Deadlocked = -int32_t(host_abi::Outcome::Deadlocked),
  Trapped = -int32_t(host_abi::Outcome::Trapped),
  Returned,
  Start,
  FirstResumePoint,
};

/// The parameters of that code. Its "warp" is one vector of work-items, which
/// is narrower than a GPU's where the kernel cannot tell.
enum WarpParam {
  GroupParam,
  ArgumentsParam,
  /// Its private variables, and what it keeps across barriers. If it has any,
  /// its next Step comes first.
  FrameParam,
  /// Two words: the next barrier's sum so far, and that of the last.
  SumsParam,
  /// Its place among the warps of its row.
  ColumnParam,
  YParam,
  ZParam,
  /// A bit for each lane that exists.
  LanesParam,
  StepParam,
  NumWarpParams
};

/// How work-items make up warps, and in which order those run.
enum class Layout : uint32_t {
  /// Each warp lies within a row along x.
  Rows,
  /// Also, a row of several groups runs before their next rows, so that memory
  /// streams as in a plain loop. The work-items must share nothing.
  RowsAcrossGroups,
  /// Also, the warps run on from one group into the next. The kernel must use
  /// x only for the position in the grid.
  MergedRows,
  /// The whole group counts as one row.
  Linear,
};

/// The most groups that run side by side. More would push the rows that a
/// stencil reads again out of the cache.
constexpr uint32_t MaxGroupsInARow = 256;

/// For a kernel whose work-items take turns.
constexpr uint32_t MemoryPerTurn = 512;

[[gnu::always_inline]] inline Group firstGroupOf(const host_abi::Batch &Work) {
  const uint64_t Row = Work.FirstGroup / Work.GroupCounts[0];
  return {{uint32_t(Work.FirstGroup % Work.GroupCounts[0]),
           uint32_t(Row % Work.GroupCounts[1]),
           uint32_t(Row / Work.GroupCounts[1])},
          {Work.GroupCounts[0], Work.GroupCounts[1], Work.GroupCounts[2]},
          {Work.GroupShape[0], Work.GroupShape[1], Work.GroupShape[2]},
          Work.DynamicMemorySize,
          Work.StaticMemory,
          Work.DynamicMemory,
          nullptr,
          Work.ItemMemory};
}

[[gnu::always_inline]] inline void advance(uint32_t (&Id)[3],
                                           const uint32_t (&Bounds)[3]) {
  if (++Id[0] != Bounds[0])
    return;
  Id[0] = 0;
  if (++Id[1] != Bounds[1])
    return;
  Id[1] = 0;
  ++Id[2];
}

} // namespace offload::host_runtime

#endif // OFFLOAD_COMPILER_TARGETS_HOST_RUNTIME_PROTOCOL_H
