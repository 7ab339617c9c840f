// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The functions that clang makes of OpenMP's target regions.

#ifndef OFFLOAD_PLUGINS_HOST_OPENMPREGION_H
#define OFFLOAD_PLUGINS_HOST_OPENMPREGION_H

#include "host/HostProgram.h"

namespace offload::host {

inline bool isOpenMPRegion(const HostKernelTy &Kernel) {
  return !Kernel.Info.Params &&
         Kernel.Description.Name.starts_with("__omp_offloading_");
}

/// Runs it on this thread, after the queue's earlier work. libomp keeps a team
/// for each thread that starts one, so on our workers the teams would multiply.
Error runOpenMPRegion(GenericQueueTy &Queue, const HostKernelTy &Kernel,
                      const LaunchTy &Launch);

} // namespace offload::host

#endif // OFFLOAD_PLUGINS_HOST_OPENMPREGION_H
