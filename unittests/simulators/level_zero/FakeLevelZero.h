// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lets a test watch and steer the fake Level Zero driver. docs/level-zero.md
// describes it. GPUs are numbered from 0, across its drivers.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_FAKELEVELZERO_H
#define OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_FAKELEVELZERO_H

#include <cstddef>
#include <cstdint>

extern "C" {

/// The status of a process that exits with violations that nobody took.
constexpr int FakeZeViolationStatus = 86;

/// How often \p Function was called, or any function if it is null.
uint64_t fakeZeCalls(const char *Function);

/// Lets \p Skip calls of \p Function pass, then makes the next \p Count return
/// \p Result and do nothing. Null means any function. It replaces the last such
/// order, so a count of zero cancels that.
void fakeZeFail(const char *Function, uint64_t Skip, uint64_t Count,
                uint32_t Result);

/// The live objects of a kind: context, list, event pool, event, module, build
/// log, kernel or allocation. Null means all.
size_t fakeZeLive(const char *Kind);

/// Counts since it was last asked. Each is also described on stderr.
size_t fakeZeTakeViolations();

/// A paused GPU accepts work but starts none.
void fakeZePause(int Gpu, bool Paused);
/// Its work never completes. Appends and zeDeviceGetStatus say that it is lost,
/// but queries only that the work is not ready.
void fakeZeLose(int Gpu);
/// Gives the size that the GPU's memory had before.
size_t fakeZeSetMemorySize(int Gpu, size_t Bytes);
/// Sets the clock of timestamps, which has 36 bits and ticks at 19.2 MHz.
void fakeZeSetClock(uint64_t Ticks);

/// What the last call of its kind was given.
struct FakeZeLastCalls {
  uint32_t ListFlags;
  uint32_t ListPriority;
  /// Of the kernel, when it was appended.
  uint32_t IndirectAccess;
  char BuildOptions[256];
};
FakeZeLastCalls fakeZeLastCalls();
}

#endif // OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_FAKELEVELZERO_H
