// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Runs a target region.

#ifndef OFFLOAD_ADAPTERS_OPENMP_REGION_H
#define OFFLOAD_ADAPTERS_OPENMP_REGION_H

#include "Device.h"

namespace offload::openmp {

void runRegion(Device &Target, Kernel &Code, const KernelArguments &Arguments,
               bool HasTeams, const SourceLocation *Where);

} // namespace offload::openmp

#endif // OFFLOAD_ADAPTERS_OPENMP_REGION_H
