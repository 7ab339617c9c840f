// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/HeapCount.h"

#include <cstdlib>
#include <dlfcn.h>

namespace {

/// Null unless the thread is counting.
thread_local const void *LibraryBase = nullptr;
thread_local size_t NumHeapAllocations = 0;

const void *baseOf(const void *Address) {
  Dl_info Found = {};
  dladdr(Address, &Found);
  return Found.dli_fbase;
}

} // namespace

size_t
offload::test::heapAllocationsOfTheLibrary(const std::function<void()> &Body) {
  LibraryBase = baseOf(dlsym(RTLD_DEFAULT, "olInit"));
  NumHeapAllocations = 0;
  Body();
  LibraryBase = nullptr;
  return NumHeapAllocations;
}

#ifndef OFFLOAD_SANITIZED
// NOLINTBEGIN(readability-identifier-naming)
extern "C" void *__libc_malloc(size_t);

// The library has its own operator new, so every call comes from within it.
extern "C" void *malloc(size_t Size) noexcept {
  if (LibraryBase && baseOf(__builtin_return_address(0)) == LibraryBase)
    ++NumHeapAllocations;
  return __libc_malloc(Size);
}
// NOLINTEND(readability-identifier-naming)
#endif
