// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How variables get their first values, and objects their ends.

#include <gpuintrin.h>

/// The C++ ABI has clang test the first byte itself.
typedef struct {
  uint32_t IsDone;
  uint32_t IsClaimed;
} Guard;

// This must not wait, since the winner may be a lane of the same warp that
// runs later. The compiler calls __offload_await_guard where the two meet.
int __cxa_guard_acquire(Guard *G) {
  return __scoped_atomic_exchange_n(&G->IsClaimed, 1, __ATOMIC_RELAXED,
                                    __MEMORY_SCOPE_DEVICE) == 0;
}

void __cxa_guard_release(Guard *G) {
  __scoped_atomic_store_n(&G->IsDone, 1, __ATOMIC_RELEASE,
                          __MEMORY_SCOPE_DEVICE);
}

void __offload_await_guard(Guard *G) {
  // No optimiser may copy this call, so the lanes do meet before they wait.
  (void)__offload_active_lanes();
  while (!__scoped_atomic_load_n(&G->IsDone, __ATOMIC_ACQUIRE,
                                 __MEMORY_SCOPE_DEVICE))
    __offload_yield();
}

typedef struct Object {
  struct Object *Earlier;
  void (*Destroy)(void *);
  void *Address;
} Object;

/// The compiler gives each call of __cxa_atexit an Object of its own.
void __offload_add_object(Object **Latest, Object *Added,
                          void (*Destroy)(void *), void *Address) {
  Added->Destroy = Destroy;
  Added->Address = Address;
  Added->Earlier = __scoped_atomic_exchange_n(Latest, Added, __ATOMIC_RELAXED,
                                              __MEMORY_SCOPE_DEVICE);
}

void __offload_destroy_objects(Object **Latest) {
  for (Object *Doomed; (Doomed = *Latest);) {
    *Latest = Doomed->Earlier;
    Doomed->Destroy(Doomed->Address);
  }
}

/// The whole group calls it. \p Initial is null for zeros.
void __offload_initialize_local(char *Variable, const char *Initial,
                                uint32_t Size) {
  const uint32_t Width = __gpu_num_threads_x(), Height = __gpu_num_threads_y();
  const uint32_t Row = __gpu_thread_id_z() * Height + __gpu_thread_id_y();
  for (uint32_t I = Row * Width + __gpu_thread_id_x(); I < Size;
       I += Width * Height * __gpu_num_threads_z())
    Variable[I] = Initial ? Initial[I] : 0;
}
