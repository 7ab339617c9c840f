// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The state of a running group. The runtime is freestanding, is compiled to
// bitcode, and is linked into each host image and optimised with its kernels.

#ifndef OFFLOAD_COMPILER_HOST_RUNTIME_WORKITEM_H
#define OFFLOAD_COMPILER_HOST_RUNTIME_WORKITEM_H

#include "Protocol.h"
#include "host/HostImageABI.h"

namespace offload::host_runtime {

struct Group {
  uint32_t Id[3];
  uint32_t Counts[3];
  uint32_t Shape[3];
  uint32_t DynamicMemorySize;
  char *StaticMemory;
  char *DynamicMemory;
  // The two places of private variables.
  const char *StackTop;
  char *Frames;
  uint64_t FramesSize;
};

struct Item {
  const Group *Parent;
  uint32_t Id[3];
  uint32_t Lane;

  // Only for kernels that suspend.
  uint32_t ResumePoint;
  WaitKind Wait;
  uint32_t Mask;
  uint32_t SourceLane;
  uint64_t Value;
  uint32_t Result;
  uint32_t Participants;
};

[[gnu::always_inline]] inline uint32_t sizeOf(const Group &Own) {
  return Own.Shape[0] * Own.Shape[1] * Own.Shape[2];
}

/// Must be inlined, since it takes the frame of its caller.
[[gnu::always_inline]] inline Group firstGroupOf(const host_abi::Batch &Work) {
  uint64_t Row = Work.FirstGroup / Work.GroupCounts[0];
  return {{uint32_t(Work.FirstGroup % Work.GroupCounts[0]),
           uint32_t(Row % Work.GroupCounts[1]),
           uint32_t(Row / Work.GroupCounts[1])},
          {Work.GroupCounts[0], Work.GroupCounts[1], Work.GroupCounts[2]},
          {Work.GroupShape[0], Work.GroupShape[1], Work.GroupShape[2]},
          Work.DynamicMemorySize,
          Work.StaticMemory,
          Work.DynamicMemory,
          static_cast<const char *>(__builtin_frame_address(0)),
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

#endif // OFFLOAD_COMPILER_HOST_RUNTIME_WORKITEM_H
