// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lets a thread say which handles it is using, with plain stores.
//
// Handles are used far more often than they are destroyed, so the destroyer
// pays: it has the kernel order every thread's memory, and then reads their
// pins.

#ifndef OFFLOAD_RUNTIME_THREADPINS_H
#define OFFLOAD_RUNTIME_THREADPINS_H

#include "support/Hot.h"

#include "llvm/Support/Compiler.h"

#include <atomic>
#include <cstdint>

namespace offload {

class ThreadPins {
public:
  using Pin = std::atomic<const void *>;

  /// Call before the first pin.
  static void prepare();

  /// After either of these, the caller must check that the object is not being
  /// destroyed: if isPinned missed the change, the caller sees that. Pins end
  /// in the reverse of their order.
  static Pin &push(const void *Object) {
    Pin *Free = Next;
    if (LLVM_UNLIKELY(reinterpret_cast<uintptr_t>(Free) % RecordSize == 0))
      Free = findRoom();
    Next = Free + 1;
    publish(*Free, Object);
    return *Free;
  }
  static void pop(Pin &Last) {
    Next = &Last;
    publish(Last, nullptr);
  }

  /// The caller has marked the object as being destroyed.
  static bool isPinned(const void *Object);

  /// A free slot of the event table, kept to save two atomic operations. A
  /// thread may keep one if it has ever pinned.
  OFFLOAD_HOT_THREAD_LOCAL void *SpareEventSlot = nullptr;
  static bool mayKeepSpare() { return Next != nullptr; }

private:
  struct Record;
  static constexpr size_t RecordSize = 128;

  [[gnu::cold]] static Pin *findRoom();

  static void publish(Pin &Changed, const void *Object) {
    Changed.store(Object, std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  /// Null, or the end of a record, if there is no room.
  OFFLOAD_HOT_THREAD_LOCAL Pin *Next = nullptr;
};

} // namespace offload

#endif // OFFLOAD_RUNTIME_THREADPINS_H
