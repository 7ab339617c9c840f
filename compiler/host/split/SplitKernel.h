// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Takes a kernel's body through the passes of the work-group transformation.

#ifndef OFFLOAD_COMPILER_HOST_SPLIT_SPLITKERNEL_H
#define OFFLOAD_COMPILER_HOST_SPLIT_SPLITKERNEL_H

#include "Backend.h"
#include "host/Stages.h"
#include "host/split/Passes.h"

namespace offload::compiler {

/// How many work-items run at once: those of one vector of AVX2.
constexpr unsigned NarrowCount = 8;

struct Region {
  uint32_t Number = host_runtime::Start;
  /// To be finished before it runs.
  host_runtime::WaitKind Exchange = host_runtime::WaitKind::Nothing;
  llvm::SmallVector<uint32_t, 2> Successors;
  /// The last two may be null.
  llvm::Function *Single = nullptr, *Wide = nullptr, *Narrow = nullptr;
  unsigned WideCount = 2 * NarrowCount;
};

struct SplitKernel {
  SplitPlan Plan;
  /// Empty if there is an obstacle.
  std::vector<Region> Regions;
  /// Its work-items share nothing, and it walks through memory along x.
  bool RunsByRows = false;
  /// Also, it cannot tell where along x one group ends and the next begins.
  bool MergesGroups = false;
  /// It uses y, so its groups are likely to be tiles with short rows.
  bool IsPlanar = false;
  /// At most host_abi::SmallStack.
  bool HasSmallStack = false;
};

struct ItemFunction {
  llvm::Function &Code;
  /// It uses its own x and its group's only for its position in the grid. So
  /// ItemArg::X may run on into the groups that follow.
  bool SeesOnlyGlobalX;
};

/// A copy of the kernel's body, with all inlined that can be, and simplified.
ItemFunction makeItemFunction(const HostKernel &Kernel, const Backend &Target);

/// Leaves the body as it is.
SplitKernel splitKernel(const HostKernel &Kernel, const Backend &Target,
                        bool Widens);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_HOST_SPLIT_SPLITKERNEL_H
