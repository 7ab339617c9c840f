// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Counts what the library takes from the heap.

#ifndef OFFLOAD_UNITTESTS_AMDGPU_HEAPCOUNT_H
#define OFFLOAD_UNITTESTS_AMDGPU_HEAPCOUNT_H

#include <cstddef>
#include <functional>

namespace offload::test {

/// On this thread, during \p Body. A sanitizer's heap is not counted.
size_t heapAllocationsOfTheLibrary(const std::function<void()> &Body);

} // namespace offload::test

#endif // OFFLOAD_UNITTESTS_AMDGPU_HEAPCOUNT_H
