// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Kernels whose work-items work together.

#include "Kernel.h"

/// A tree sum of each work-item's global id, for groups of 64.
KERNEL sumInStaticMemory(uint32_t *Out) {
  GROUP_LOCAL uint32_t Sums[64];
  Sums[localId()] = globalId();
  for (uint32_t Half = 32; Half > 0; Half /= 2) {
    __gpu_sync_threads();
    if (localId() < Half)
      Sums[localId()] += Sums[localId() + Half];
  }
  if (localId() == 0)
    Out[__gpu_block_id_x()] = Sums[0];
}

/// Passes each value to the previous work-item, \p Rounds times.
KERNEL rotateThroughBarriers(uint32_t *Out, uint32_t Rounds) {
  GROUP_LOCAL uint32_t Ring[1024];
  uint32_t Value = localId();
  for (uint32_t I = 0; I < Rounds; ++I) {
    Ring[localId()] = Value;
    __gpu_sync_threads();
    Value = Ring[(localId() + 1) % groupSize()];
    __gpu_sync_threads();
  }
  Out[globalId()] = Value;
}

KERNEL laneOperations(LaneResults *Out) {
  const uint64_t All = __gpu_lane_mask();
  const uint32_t Lane = __gpu_lane_id(), Lanes = __gpu_num_lanes();
  LaneResults &Found = Out[localId()];
  Found.Lane = Lane;
  Found.Lanes = Lanes;
  Found.Ballot = __gpu_ballot(All, Lane % 3 == 0);
  Found.First = __gpu_read_first_lane_u32(All, localId());
  Found.Next = __gpu_shuffle_idx_u32(All, (Lane + 1) % Lanes, localId(), Lanes);
  Found.Wide = __gpu_shuffle_idx_u64(All, Lane ^ 1,
                                     (uint64_t{Lane} << 32) + localId(), Lanes);
  Found.Sum = __gpu_lane_sum_u32(All, Lane);
  Found.Scan = __gpu_lane_scan_u32(All, Lane);
  Found.MatchAny = __gpu_match_any_u32(All, Lane % 4);
  Found.MatchAll = __gpu_match_all_u32(All, Lanes);
  Found.MatchNone = __gpu_match_all_u32(All, Lane);
  const uint64_t Even = __gpu_ballot(All, Lane % 2 == 0);
  Found.EvenSum = Lane % 2 == 0 ? __gpu_lane_sum_u32(Even, Lane) : 0;
  __gpu_sync_lane(All);
}

KERNEL atomics(AtomicResults *Out) {
  __atomic_fetch_add(&Out->Count, 1, __ATOMIC_RELAXED);
  __atomic_fetch_add(&Out->WideSum, uint64_t{1} << 33, __ATOMIC_RELAXED);
  __atomic_fetch_max(&Out->Maximum, globalId(), __ATOMIC_RELAXED);
  __atomic_fetch_or(&Out->Bits, 1U << globalId() % 31, __ATOMIC_RELAXED);
  __atomic_fetch_add(&Out->FloatSum, 0.5F, __ATOMIC_RELAXED);
  uint32_t Seen = 0;
  while (!__atomic_compare_exchange_n(&Out->SwappedCount, &Seen, Seen + 1,
                                      false, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED)) {
  }
}

/// A barrier across the grid, which ends only if all groups run at once.
KERNEL meetAllGroups(uint32_t *Arrived) {
  if (localId() != 0)
    return;
  __atomic_fetch_add(Arrived, 1, __ATOMIC_RELAXED);
  while (__atomic_load_n(Arrived, __ATOMIC_RELAXED) != __gpu_num_blocks_x())
    __gpu_thread_suspend();
}
