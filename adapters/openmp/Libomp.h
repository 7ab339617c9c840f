// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the adapter asks of LLVM's libomp.

#ifndef OFFLOAD_ADAPTERS_OPENMP_LIBOMP_H
#define OFFLOAD_ADAPTERS_OPENMP_LIBOMP_H

#include "CompilerABI.h"

#include <functional>

namespace offload::openmp {

/// OMP_TARGET_OFFLOAD.
enum class OffloadPolicy { Disabled, Default, Mandatory };

OffloadPolicy offloadPolicy();
int defaultDevice();

/// Runs \p Work as a target task, after those that the omp_depend_t name.
void startTargetTask(std::function<void()> Work, int NumDependObjects,
                     void *const *DependObjects);

} // namespace offload::openmp

#endif // OFFLOAD_ADAPTERS_OPENMP_LIBOMP_H
