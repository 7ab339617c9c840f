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
  const char *Frames;
  uint64_t FramesSize;
};

enum class WaitKind : uint32_t {
  Nothing,
  Exited,
  Yield,
  Barrier,     ///< Gives the sum of the group's values.
  Convergence, ///< Gives the lanes that arrived together.
  // Among the lanes of a mask.
  Shuffle, ///< Gives the value of the source lane.
  Ballot,  ///< Gives the lanes whose value is not zero.
  Match,   ///< Gives the lanes whose value is ours.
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

} // namespace offload::host_runtime

#endif // OFFLOAD_COMPILER_HOST_RUNTIME_WORKITEM_H
