// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What only some devices can do.

#include "Kernel.h"

KERNEL drawTicketsUnderALock(uint32_t *Holders, uint32_t *Lock,
                             uint32_t *Next) {
  while (__atomic_exchange_n(Lock, 1, __ATOMIC_ACQUIRE)) {
  }
  const uint32_t Ticket = (*Next)++;
  __atomic_store_n(Lock, 0, __ATOMIC_RELEASE);
  __gpu_sync_threads();
  __atomic_fetch_add(Holders + Ticket, 1, __ATOMIC_RELAXED);
}

/// The last work-item has the first turn.
KERNEL takeTurnsBackwards(uint32_t *Out, uint32_t *Turns) {
  uint32_t *Turn = Turns + __gpu_block_id_x();
  const uint32_t Mine = groupSize() - 1 - localId();
  while (__atomic_load_n(Turn, __ATOMIC_ACQUIRE) != Mine) {
  }
  Out[globalId()] = Mine == 0 ? 1 : Out[globalId() + 1] + 1;
  __atomic_store_n(Turn, Mine + 1, __ATOMIC_RELEASE);
}

static uint32_t sumOfRange(uint32_t Value, uint32_t Size) {
  GROUP_LOCAL uint32_t Sums[64];
  if (Size == 1)
    return Value;
  const uint32_t Half = sumOfRange(Value, Size / 2);
  Sums[localId()] = Half;
  __gpu_sync_threads();
  const uint32_t Other = Sums[localId() ^ Size / 2];
  __gpu_sync_threads();
  return Half + Other;
}

KERNEL sumByRecursion(uint32_t *Out) {
  Out[globalId()] = sumOfRange(globalId(), groupSize());
}

static uint32_t fetchMax(uint32_t *Word, uint32_t Value) {
  uint32_t Old = 0;
  while (!__atomic_compare_exchange_n(Word, &Old, Old > Value ? Old : Value,
                                      false, __ATOMIC_ACQ_REL,
                                      __ATOMIC_ACQUIRE)) {
  }
  return Old;
}

KERNEL waitThroughARetryLoop(uint32_t *Out, uint32_t *Flags) {
  uint32_t *Flag = Flags + __gpu_block_id_x();
  if (localId() == groupSize() - 1)
    fetchMax(Flag, 7);
  if (localId() == 0)
    while ((Out[globalId()] = fetchMax(Flag, 1)) != 7) {
    }
}
