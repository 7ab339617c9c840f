// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Scale.h"

#include "support/Backends.h"

#include <cstdlib>
#include <dlfcn.h>
#include <malloc.h>

namespace offload::test {
namespace {

/// Null without a sanitizer.
auto sanitizersHeapCounter() {
  return reinterpret_cast<size_t (*)()>(
      dlsym(RTLD_DEFAULT, "__sanitizer_get_current_allocated_bytes"));
}

} // namespace

bool isSanitized() { return sanitizersHeapCounter() != nullptr; }

bool runsAtFullSpeed() {
  const bool CountsLines = std::getenv("LLVM_PROFILE_FILE") != nullptr;
  return !isSanitized() && !CountsLines && !testedBackend().IsSimulated();
}

int64_t heapBytes() {
  if (const auto Count = sanitizersHeapCounter())
    return static_cast<int64_t>(Count());
  const struct mallinfo2 Heap = mallinfo2();
  return static_cast<int64_t>(Heap.uordblks + Heap.hblkhd);
}

} // namespace offload::test
