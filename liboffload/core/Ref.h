// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Shared ownership, and the lock for sections of a few instructions.

#ifndef OFFLOAD_CORE_REF_H
#define OFFLOAD_CORE_REF_H

#include "llvm/ADT/IntrusiveRefCntPtr.h"

#include <atomic>
#include <sched.h>

namespace offload {

template <typename T> using Ref = llvm::IntrusiveRefCntPtr<T>;
template <typename T> using RefCounted = llvm::ThreadSafeRefCountedBase<T>;

/// Costs one atomic operation where a mutex costs two. Never call a driver
/// under it.
class SpinLock {
public:
  void lock() {
    for (unsigned Tries = 0; Locked.exchange(true, std::memory_order_acquire);)
      while (Locked.load(std::memory_order_relaxed))
        if (++Tries > 256)
          sched_yield();
  }
  void unlock() { Locked.store(false, std::memory_order_release); }

private:
  std::atomic<bool> Locked = false;
};

} // namespace offload

#endif // OFFLOAD_CORE_REF_H
