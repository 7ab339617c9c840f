// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lanes that run apart, as they wait for each other or recurse.

#include "Kernel.h"

/// A GPU cannot be made to give up a kernel.
constexpr uint32_t MostSpins = 1 << 20;

static uint32_t countsItself() {
  const uint64_t Mask = __gpu_lane_mask();
  return __gpu_lane_sum_u32(Mask, 1) == uint32_t(__builtin_popcountll(Mask)) &&
         Mask >> __gpu_lane_id() & 1;
}

KERNEL askUnderALock(uint32_t *Holders, uint32_t *Locks, uint32_t *Next) {
  uint32_t *Lock = Locks + __gpu_block_id_x();
  for (uint32_t Spins = 0; __atomic_exchange_n(Lock, 1, __ATOMIC_ACQUIRE);)
    if (++Spins == MostSpins)
      return;
  const uint32_t Ticket = Next[__gpu_block_id_x()]++, Counted = countsItself();
  __atomic_store_n(Lock, 0, __ATOMIC_RELEASE);
  __gpu_sync_threads();
  __atomic_fetch_add(Holders + __gpu_block_id_x() * groupSize() + Ticket,
                     Counted, __ATOMIC_RELAXED);
}

/// The last work-item has the first turn.
KERNEL askInTurn(uint32_t *Out, uint32_t *Turns, uint32_t *Counts) {
  uint32_t *Turn = Turns + __gpu_block_id_x();
  const uint32_t Mine = groupSize() - 1 - localId();
  for (uint32_t Spins = 0; __atomic_load_n(Turn, __ATOMIC_ACQUIRE) != Mine;)
    if (++Spins == MostSpins)
      return;
  Out[globalId()] = (Mine == 0 ? 0 : Out[globalId() + 1]) + countsItself();
  __atomic_store_n(Turn, Mine + 1, __ATOMIC_RELEASE);
  Counts[globalId()] = __gpu_lane_sum_u32(~uint64_t{0}, 1);
}

[[gnu::noinline]] static uint32_t countOnTheWayBack(uint32_t Depth) {
  if (Depth == 0)
    return 0;
  const uint32_t Deeper = countOnTheWayBack(Depth - 1);
  return Deeper * 100 + __builtin_popcountll(__gpu_lane_mask());
}

KERNEL askInRecursion(uint32_t *Out) {
  Out[globalId()] = countOnTheWayBack(localId() % 4);
}

[[gnu::noinline]] static uint32_t endOnTheWayBack(uint32_t Depth) {
  if (Depth == 0)
    return 0;
  const uint32_t Deeper = endOnTheWayBack(Depth - 1);
  if (localId() == 0)
    __gpu_exit();
  return Deeper * 3 + 1;
}

/// ptxas has one lane add for all that it takes to be together.
KERNEL countBehindAnExit(uint32_t *Out) {
  GROUP_LOCAL uint32_t Next, Holders[64];
  Holders[localId()] = 0;
  if (localId() == 0)
    Next = 0;
  __gpu_sync_threads();
  const uint32_t Sum = endOnTheWayBack((localId() + 2) % 3);
  __gpu_sync_threads();
  ++Holders[__atomic_add_fetch(&Next, 1, __ATOMIC_RELAXED)];
  __gpu_sync_threads();
  Out[globalId()] = Sum * 10 + Holders[localId()];
}
