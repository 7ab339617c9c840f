// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Chooses the teams and threads of a region on a GPU.

#ifndef OFFLOAD_ADAPTERS_OPENMP_GRID_H
#define OFFLOAD_ADAPTERS_OPENMP_GRID_H

#include "Handles.h"

namespace offload::openmp {

/// What the device and the environment allow. None is 0.
struct GridLimits {
  static GridLimits of(const DeviceHandles &Handles);

  uint32_t WarpSize;
  uint32_t UsualThreads;
  /// How many teams of that size the device holds at once.
  uint32_t ResidentTeams;
  uint32_t MaxTeams;
  /// OMP_NUM_TEAMS and OMP_TEAMS_THREAD_LIMIT, or UINT32_MAX.
  uint32_t TeamsSetting;
  uint32_t ThreadsSetting;
};

/// \p MaxThreads is the most that the kernel's code takes.
ol_kernel_launch_size_args_t
chooseGrid(const GridLimits &Limits, const KernelEnvironment &Kernel,
           uint32_t MaxThreads, const KernelArguments &Clauses, bool HasTeams);

} // namespace offload::openmp

#endif // OFFLOAD_ADAPTERS_OPENMP_GRID_H
