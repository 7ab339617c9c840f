// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/Pages.h"

#include <cerrno>
#include <pthread.h>
#include <sys/mman.h>

namespace offload::host {
namespace {

/// Below this, a huge page would mostly hold memory that nobody uses yet.
constexpr size_t HugePageThreshold = 8 << 20;
constexpr size_t SmallestScratch = 1 << 20;
constexpr size_t LargestKeptScratch = 16 << 20;

} // namespace

Expected<void *> mapPages(size_t Size, Usage Expect) {
  int Flags = MAP_PRIVATE | MAP_ANONYMOUS;
  if (Expect == Usage::Sparse)
    Flags |= MAP_NORESERVE;
  void *Address = mmap(nullptr, Size, PROT_READ | PROT_WRITE, Flags, -1, 0);
  if (Address == MAP_FAILED)
    return makeError(OL_ERRC_OUT_OF_RESOURCES, "mapping {0} bytes: {1}", Size,
                     describeErrno(errno));
  // Only a hint.
  if (Size >= HugePageThreshold)
    madvise(Address, Size,
            Expect == Usage::Dense ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  return Address;
}

Error unmapPages(void *Address, size_t Size) {
  if (munmap(Address, Size) != 0)
    return makeError(OL_ERRC_UNKNOWN, "unmapping {0} bytes: {1}", Size,
                     describeErrno(errno));
  return Error::success();
}

std::pair<uintptr_t, size_t> threadStack() {
  thread_local const auto Known = [] {
    void *Lowest = nullptr;
    size_t Size = 0;
    pthread_attr_t Attributes;
    if (pthread_getattr_np(pthread_self(), &Attributes) == 0) {
      pthread_attr_getstack(&Attributes, &Lowest, &Size);
      pthread_attr_destroy(&Attributes);
    }
    return std::pair(uintptr_t(Lowest), Size);
  }();
  return Known;
}

Expected<char *> Scratch::reserve(size_t Size) {
  if (Base && Size <= Capacity)
    return Base;
  release();
  Size = std::max(Size, SmallestScratch);
  Expected<void *> Pages = mapPages(Size, Usage::Sparse);
  if (!Pages)
    return Pages.takeError();
  Capacity = Size;
  return Base = static_cast<char *>(*Pages);
}

void Scratch::trim() {
  if (Capacity > LargestKeptScratch)
    release();
}

void Scratch::release() {
  if (Base)
    llvm::consumeError(unmapPages(Base, Capacity));
  Base = nullptr;
  Capacity = 0;
}

} // namespace offload::host
