// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Checks and prepares the work that both streams and graphs take.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_API_WORK_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_API_WORK_H

#include "api/Call.h"

namespace fakecuda {

using Runner = std::function<CUresult()>;

/// Fills in the rest of \p Work, which has its shape.
void prepareLaunch(Call &C, Gpu &Owner, CUfunction Function, ptx::Launch &Work,
                   void **Values, void **Extra);
Runner runnerOf(Call &C, CUfunction Function, ptx::Launch Work);

/// The simulator takes no offsets, and pageable memory only as the host's.
Runner prepareBoxCopy(Call &C, const CUDA_MEMCPY3D *Box);
Runner prepareFill(Call &C, Gpu &Owner, const CUDA_MEMSET_NODE_PARAMS &Fill);

} // namespace fakecuda

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_API_WORK_H
