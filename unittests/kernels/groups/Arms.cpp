// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lanes of one mask meet from different places.

#include "Kernel.h"

static uint32_t ofNeighbour(uint64_t Mask = ~uint64_t{0}) {
  return __gpu_shuffle_idx_u32(Mask, __gpu_lane_id() ^ 1, localId(), 32);
}

KERNEL meetFromTwoBranches(uint32_t *Out, uint32_t *Zeros) {
  if ((localId() + Zeros[0]) % 3 == 0)
    Out[globalId()] = ofNeighbour();
  if ((localId() + Zeros[1]) % 3 != 0)
    Out[globalId()] += ofNeighbour();
}

KERNEL meetFromArmsOfTwoConditions(uint32_t *Out, uint32_t *Zeros) {
  if (localId() % 3 == 0 && Zeros[localId() % 2] == localId() % 5)
    Out[globalId()] = ofNeighbour();
  else
    Out[globalId()] += ofNeighbour();
}

KERNEL meetWithMasksThatEachArmLoads(uint32_t *Out, uint32_t *Zeros) {
  const auto Take = [](uint32_t Zero) {
    return __gpu_shuffle_idx_u32(~uint64_t{Zero}, __gpu_lane_id() ^ 1,
                                 localId(), 32);
  };
  if (localId() % 3 == 0)
    Out[globalId()] = Take(Zeros[0]);
  else
    Out[globalId()] += Take(Zeros[1]);
}

[[gnu::noinline]] static uint32_t sumOfWarp(uint32_t Value) {
  return __gpu_lane_sum_u32(~uint64_t{0}, Value);
}

KERNEL meetInCallsBetweenBarriers(uint32_t *Out, uint32_t *Zeros) {
  GROUP_LOCAL uint32_t Sums[64];
  if (localId() == 5)
    return;
  uint32_t Total = 0;
  for (uint32_t Round = 0; Round < 2 + Zeros[0]; ++Round) {
    if ((localId() + Round) % 3 == 0)
      Sums[localId()] = sumOfWarp(1) + 100;
    else
      Out[globalId()] = Sums[localId()] = sumOfWarp(2);
    __gpu_sync_threads();
    Total = Total * 1000 + Sums[localId() | 2];
    __gpu_sync_threads();
  }
  Out[globalId()] = Total;
}

/// The second of three lanes meets the third before the first.
KERNEL meetInTurnWithTwoMasks(uint32_t *Out, uint32_t *Zeros) {
  const uint32_t Place = (localId() + Zeros[0]) % 4;
  const uint32_t First = __gpu_lane_id() - Place;
  const uint64_t Low = uint64_t{3} << First, High = Low << 1;
  const auto Take = [&](uint64_t Mask, uint32_t From, uint32_t Value) {
    return __gpu_shuffle_idx_u32(Mask, First + From, Value, __gpu_num_lanes());
  };
  if (Place == 0)
    Out[globalId()] = Take(Low, 1, 0);
  if (Place == 1 + Zeros[1])
    Out[globalId()] = Take(Low, 0, Take(High, 2, 0) + 1);
  if (Place == 2 + 2 * Zeros[1])
    Out[globalId()] = Take(High, 1, localId());
}

KERNEL meetWithTheMaskOfABallot(uint32_t *Out, uint32_t *Zeros) {
  const uint64_t Mask = __gpu_ballot(~uint64_t{0}, Zeros[0] == 0);
  const auto Take = [&] {
    return __gpu_shuffle_idx_u32(Mask, __gpu_lane_id() ^ 1, localId(), 32);
  };
  if (localId() % 3 == Zeros[1])
    Out[globalId()] = Take();
  else
    Out[globalId()] += Take();
}

KERNEL meetWithTheMasksOfTwoBallots(uint32_t *Out, uint32_t *Zeros) {
  const uint64_t First = __gpu_ballot(~uint64_t{0}, Zeros[0] == 0);
  const uint64_t Second = __gpu_ballot(~uint64_t{0}, Zeros[1] == 0);
  if (localId() % 3 == 0)
    Out[globalId()] = ofNeighbour(First);
  else
    Out[globalId()] += ofNeighbour(Second);
}

KERNEL meetWithAVoteAndAConstant(uint32_t *Out, uint32_t *) {
  const uint64_t All = __gpu_lane_mask();
  if (localId() % 3 == 0)
    Out[globalId()] = ofNeighbour(All);
  else
    Out[globalId()] += ofNeighbour(~uint64_t{0} >> (64 - __gpu_num_lanes()));
}

KERNEL askBetweenTwoBranches(uint32_t *Out, uint32_t *Zeros) {
  if ((localId() + Zeros[0]) % 3 == 0)
    Out[globalId()] = ofNeighbour();
  const uint32_t IsNamed = __gpu_lane_mask() >> __gpu_lane_id() & 1;
  if ((localId() + Zeros[1]) % 3 != 0)
    Out[globalId()] += ofNeighbour();
  Out[globalId()] *= IsNamed;
}
