// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lets a test watch and steer the fake libcuda.so.1. docs/testing.md describes
// the fake. Driver functions are named without their version suffix, and GPUs
// are 0 and 1 whatever CUDA_VISIBLE_DEVICES says.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_CUDA_FAKECUDA_H
#define OFFLOAD_UNITTESTS_SIMULATORS_CUDA_FAKECUDA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The status of a process that exits with violations that nobody took.
#define FAKE_CUDA_VIOLATION_STATUS 86

typedef enum FakeCudaObject {
  FakeCudaContexts,
  FakeCudaStreams,
  FakeCudaEvents,
  FakeCudaModules,
  FakeCudaAllocations,
  FakeCudaRegistrations,
} FakeCudaObject;

/// How often \p Function was called, or any function if it is null.
uint64_t fakeCudaCalls(const char *Function);

/// Lets \p Skip calls of \p Function pass, then makes the next \p Count return
/// \p Result and do nothing. Null means any function. It replaces the last such
/// order, so a count of zero cancels that.
void fakeCudaFail(const char *Function, uint64_t Skip, uint64_t Count,
                  int Result);

size_t fakeCudaLive(FakeCudaObject Kind);

/// Both count since they were last asked. Each violation and leak is also
/// described on stderr. A leak is an object that is still alive when its
/// healthy context is released.
size_t fakeCudaTakeViolations(void);
size_t fakeCudaTakeLeaks(void);

/// A paused GPU accepts work but starts none.
void fakeCudaPause(int Gpu, bool Paused);

/// A call on a stream takes the stream's context, as it does with driver 580.
/// With false, it fails unless that context is current.
void fakeCudaSetStreamsLendContext(bool Lend);

/// Gives the size that the GPU's memory had before.
size_t fakeCudaSetMemorySize(int Gpu, size_t Bytes);
size_t fakeCudaUsedMemory(int Gpu);

#ifdef __cplusplus
}
#endif

#endif // OFFLOAD_UNITTESTS_SIMULATORS_CUDA_FAKECUDA_H
