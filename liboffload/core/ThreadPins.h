// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lets a thread say which handles it is using, with plain stores.
//
// Handles are used far more often than they are destroyed, so the destroyer
// pays: it has the kernel order every thread's memory, and then reads their
// pins.

#ifndef OFFLOAD_CORE_THREADPINS_H
#define OFFLOAD_CORE_THREADPINS_H

#include "llvm/Support/Compiler.h"

#include <atomic>

namespace offload {

class alignas(64) ThreadPins {
public:
  /// Call before the first pin.
  static void prepare();

  /// The record for this thread's next pin.
  static ThreadPins &next() {
    ThreadPins *Own = Current;
    return LLVM_LIKELY(Own && Own->Depth < Capacity) ? *Own : findRoom();
  }
  /// The first of this thread's records.
  static ThreadPins &own() {
    return LLVM_LIKELY(Current) ? *Current : findRoom();
  }

  /// After either of these, the caller must check that the object is not being
  /// destroyed: if isPinned missed the change, the caller sees that.
  void push(const void *Object) { publish(Pins[Depth++], Object); }
  void pop() { publish(Pins[--Depth], nullptr); }

  /// The caller has marked the object as being destroyed.
  static bool isPinned(const void *Object);

  /// A free slot of the event table, which saves two atomic operations.
  void *SpareEventSlot = nullptr;

private:
  static constexpr unsigned Capacity = 12;

  static ThreadPins &findRoom();
  static ThreadPins &claim();
  static void releaseAtThreadExit(void *Record);

  static void publish(std::atomic<const void *> &Pin, const void *Object) {
    if (LLVM_LIKELY(KernelOrdersMemory))
      Pin.store(Object, std::memory_order_release);
    else
      Pin.exchange(Object);
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  static inline constinit thread_local ThreadPins *Current = nullptr;
  static inline constinit bool KernelOrdersMemory = false;

  unsigned Depth = 0;
  std::atomic<const void *> Pins[Capacity] = {};
  /// The thread's next record, for calls that nest deeply.
  ThreadPins *Deeper = nullptr;
  /// Records form one list, and are reused but never freed.
  ThreadPins *Older = nullptr;
  std::atomic<bool> Claimed = true;
};

} // namespace offload

#endif // OFFLOAD_CORE_THREADPINS_H
