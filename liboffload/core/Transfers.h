// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Copies, fills and prefetches. The first two block if their queue is null.

#ifndef OFFLOAD_CORE_TRANSFERS_H
#define OFFLOAD_CORE_TRANSFERS_H

#include "core/Location.h"
#include "core/Queue.h"

namespace offload {

/// Refuses pitches that are too small for the extent, or so large that its span
/// overflows, and replaces those that it does not use.
Error checkPitches(PitchesTy &Pitches, const ExtentTy &Extent,
                   const char *Role);

// An extent may be empty. With several rows, its pitches have been checked.
struct CopyRequest {
  MemoryArgument To;
  MemoryArgument From;
  ExtentTy Extent;
};

struct FillRequest {
  MemoryArgument To;
  ArrayRef<uint8_t> Pattern;
  ExtentTy Extent;
};

Error copyMemory(Runtime &Owner, Queue *Line, const CopyRequest &Request);
Error fillMemory(Runtime &Owner, Queue *Line, const FillRequest &Request);

Error prefetchMemory(Queue &Line, const void *Address, size_t Size,
                     bool ToHost);

} // namespace offload

#endif // OFFLOAD_CORE_TRANSFERS_H
