// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What printf, assert and malloc in a kernel share with the library, where the
// driver does not provide them. An image that uses one has its variable, which
// the library fills in at load. Stored images rely on all of this.

#ifndef OFFLOAD_IMAGE_KERNELSERVICESABI_H
#define OFFLOAD_IMAGE_KERNELSERVICESABI_H

#include <stdint.h>

// NOLINTBEGIN(modernize-use-using): it is C too.

/// Each variable's name starts so.
#define OFFLOAD_SERVICE_PREFIX "__offload_service_"

/// All counts are of words, and only grow. Some GPUs have no atomic operations
/// on the host's memory, so these two are in their own.
typedef struct {
  /// What was found to fit, and what has been given a place.
  uint64_t Admitted, Placed;
} OffloadOutputCounts;

typedef struct {
  /// What the host has printed, and set to zero again.
  uint64_t Printed;
  uint64_t HasDropped;
} OffloadOutputStatus;

/// `__offload_service_output`: a ring of records. The first word of one, which
/// is written last, has the mark in its upper half and the record's length in
/// the lower. The rest is as support/KernelPrintf.h takes it.
typedef struct {
  OffloadOutputCounts *Counts;
  volatile OffloadOutputStatus *Status;
  volatile uint64_t *Words;
  /// A power of two.
  uint64_t NumWords;
} OffloadOutput;

enum { OffloadRecordMark = 0x4F50524E, OffloadNumAssertions = 64 };

/// The first trap stops all other writers, so none may wait for a place. An
/// assertion's line chooses it, and all who fail there write the same text.
typedef struct {
  uint32_t IsReady, Line;
  /// The group's number, and in the low 10 bits the work-item's.
  uint64_t Failing;
  char File[496], Condition[512];
} OffloadAssertion;

/// `__offload_service_assertions`, in the host's memory.
typedef struct {
  volatile OffloadAssertion *Places;
} OffloadAssertions;

/// The start of the heap, which is zeros at first.
typedef struct {
  uint64_t Used;
  /// By the logarithm of the size: the first free block, as an offset in units
  /// of 16 bytes, and in the upper half a count of changes.
  uint64_t Free[63];
} OffloadHeapState;

/// `__offload_service_heap`
typedef struct {
  OffloadHeapState *State;
  uint64_t Size;
} OffloadHeap;

// NOLINTEND(modernize-use-using)

#endif // OFFLOAD_IMAGE_KERNELSERVICESABI_H
