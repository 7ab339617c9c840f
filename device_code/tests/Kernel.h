// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What every test kernel is written with.

#ifndef OFFLOAD_DEVICE_CODE_TESTS_KERNEL_H
#define OFFLOAD_DEVICE_CODE_TESTS_KERNEL_H

#include "KernelTypes.h"

#include <gpuintrin.h>

#define KERNEL extern "C" __gpu_kernel void
#define EXPORTED [[gnu::visibility("protected")]]
#define GROUP_LOCAL [[clang::loader_uninitialized]] static __gpu_local

static inline uint32_t localId() { return __gpu_thread_id_x(); }
static inline uint32_t groupSize() { return __gpu_num_threads_x(); }
static inline uint32_t globalId() {
  return __gpu_block_id_x() * groupSize() + localId();
}

#endif // OFFLOAD_DEVICE_CODE_TESTS_KERNEL_H
