// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Copies, fills and prefetches. The first two block if their queue is null.

#ifndef OFFLOAD_CORE_TRANSFERS_H
#define OFFLOAD_CORE_TRANSFERS_H

#include "core/Queue.h"

namespace offload {

/// A null device means host memory.
Error copyMemory(Runtime &Owner, Queue *Line, void *To, Device *ToDevice,
                 const void *From, Device *FromDevice, size_t Size);

Error fillMemory(Runtime &Owner, Queue *Line, void *To,
                 ArrayRef<uint8_t> Pattern, size_t Size);

Error prefetchMemory(Queue &Line, const void *Address, size_t Size,
                     bool ToHost);

} // namespace offload

#endif // OFFLOAD_CORE_TRANSFERS_H
