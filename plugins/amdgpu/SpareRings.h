// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The rings that we are done with. ROCr leaves a destroyed ring in a list that
// it walks whenever the GPU's memory runs out. So they are kept for as long as
// ROCr is up, which makes them state of the process.

#ifndef OFFLOAD_PLUGINS_AMDGPU_SPARERINGS_H
#define OFFLOAD_PLUGINS_AMDGPU_SPARERINGS_H

#include "amdgpu/Agent.h"

namespace offload::amdgpu {

/// \p IsUsable says that it has no work, and has not been stopped.
void keepSpareRing(const Agent &GPU, hsa_queue_t *Native, bool IsUsable);
/// A usable one of the GPU's ring size, or null.
hsa_queue_t *takeSpareRing(const Agent &GPU);
/// For the moment before hsa_shut_down.
void destroySpareRings(const HSA &Api);

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_SPARERINGS_H
