// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Kernels with the parameters and attributes of OpenCL's and SYCL's.

#include "Kernel.h"

extern "C" __gpu_local uint32_t Dynamic[];

/// Reverses a group's ids through the argument, and adds them again through the
/// dynamic memory.
KERNEL reverseInArgument(uint32_t *Out, __gpu_local uint32_t *Scratch,
                         uint32_t Bias) {
  Scratch[localId()] = localId();
  Dynamic[localId()] = Bias;
  __gpu_sync_threads();
  Out[localId()] = Scratch[groupSize() - 1 - localId()] + Dynamic[0];
}

extern "C" __attribute__((reqd_work_group_size(4, 2, 1))) __gpu_kernel void
needsItsShape(uint32_t *Out) {
  Out[__gpu_thread_id_y() * 4 + localId()] = 1;
}

KERNEL storeAt(uint8_t *Base, uint64_t Offset, uint8_t Value) {
  Base[Offset] = Value;
}
