// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs the groups of a launch in turns, on the calling thread.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_LAUNCH_H
#define OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_LAUNCH_H

#include "Code.h"

namespace fakeze::spirv {

/// Ends a launch.
struct Violation {
  std::string What;
};

/// What the groups of a launch share.
class Launch {
public:
  Launch(const Program &Built, const Kernel &Code, const Dispatch &Given);

  void run();

  /// The allocation or the variable that holds those bytes, if any does.
  Range globalMemoryAt(uint64_t Address, uint64_t Size);
  uint64_t numItemsInGroup() const {
    return Given.GroupSize[0] * Given.GroupSize[1] * Given.GroupSize[2];
  }
  uint64_t numSubgroups() const {
    return (numItemsInGroup() + Code.SubgroupSize - 1) / Code.SubgroupSize;
  }

  const Kernel &Code;
  const Dispatch &Given;
  /// With the memory of the arguments.
  Layout Local;
  /// The bytes of each; for local memory, its address.
  std::vector<std::string> Arguments;
  /// The atomics since the last one that changed memory.
  uint64_t NumIdlePolls = 0;

private:
  const Program &Built;
  /// What the driver has answered so far.
  std::vector<Range> KnownMemory;
};

/// Room for one group, which the next one takes over.
class Group {
public:
  explicit Group(Launch &Owner);
  Group(const Group &) = delete;
  ~Group();

  void start(Shape NewId);
  /// Runs until it ends or has had its turn.
  void advance();

  Launch &Owner;
  Shape Id = {};
  bool IsRunning = false;
  Storage LocalMemory;

private:
  /// Whether all have met at a barrier, and may go on.
  bool meet();

  std::vector<Subgroup> Members;
  bool RunsBackwards = false;
};

} // namespace fakeze::spirv

#endif // OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_SPIRV_LAUNCH_H
