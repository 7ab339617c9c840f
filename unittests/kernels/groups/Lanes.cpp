// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Each kernel gives each work-item a word, and takes WordsPerLane from it.

#include "Kernel.h"

#define LANE_KERNEL(Name)                                                      \
  static void Name##Item(uint64_t *Out, uint64_t Word);                        \
  KERNEL Name(uint64_t *Out, const uint64_t *In) {                             \
    Name##Item(Out + globalId() * WordsPerLane, In[globalId()]);               \
  }                                                                            \
  static void Name##Item(uint64_t *Out, uint64_t Word)

LANE_KERNEL(describeWarp) {
  const uint64_t Present = __gpu_lane_mask();
  Out[0] = __gpu_num_lanes();
  Out[1] = __gpu_lane_id();
  Out[2] = Present;
  Out[3] = __gpu_read_first_lane_u64(Present, Word);
  Out[4] = __gpu_ballot(~uint64_t{0}, Word % 2);
}

LANE_KERNEL(sumInBranch) {
  const uint64_t Mask = __gpu_ballot(~uint64_t{0}, Word % 3 != 0);
  if (Word % 3 == 0)
    return;
  Out[0] = __gpu_lane_sum_u64(Mask, Word);
  Out[1] = __gpu_lane_sum_u32(Mask, Word);
  Out[2] = __gpu_lane_sum_f32(Mask, Word % 256);
  Out[3] = __gpu_lane_sum_f64(Mask, Word % 256);
  Out[4] = __gpu_lane_scan_u64(Mask, Word);
  Out[5] = __gpu_lane_scan_f32(Mask, Word % 256);
}

LANE_KERNEL(sumInLoop) {
  uint64_t Mask = ~uint64_t{0};
  for (uint64_t Round = 0;; ++Round) {
    Mask = __gpu_ballot(Mask, Round <= Word % WordsPerLane);
    if (Round > Word % WordsPerLane)
      break;
    Out[Round] = __gpu_lane_sum_u64(Mask, Word);
  }
}

LANE_KERNEL(shuffleInSegments) {
  for (uint32_t Step = 0; Step < 6; ++Step)
    Out[Step] = __gpu_shuffle_idx_u64(~uint64_t{0}, Word % 64, Word, 1 << Step);
}

LANE_KERNEL(match) {
  const uint64_t Mask = __gpu_ballot(~uint64_t{0}, Word % 5 != 0);
  if (Word % 5 == 0)
    return;
  Out[0] = __gpu_match_any_u32(Mask, Word % 3);
  Out[1] = __gpu_match_any_u64(Mask, Word % 3 << 40);
  Out[2] = __gpu_match_all_u32(Mask, Word % 5 != 0);
  Out[3] = __gpu_is_first_in_lane(Mask);
}

LANE_KERNEL(meetBehindAnInnerLoop) {
  uint32_t Round = 0, Step = 0;
  uint64_t Seen = 0;
#pragma nounroll
  do {
#pragma nounroll
    do
      Seen = Seen * 3 + __gpu_lane_mask();
    while (++Step % (Word % 3 + 1) != 0);
  } while (++Round < 1 + Word / 3 % 2);
  Out[0] = Seen;
}

[[gnu::noinline]] static uint64_t maskInACall() { return __gpu_lane_mask(); }

LANE_KERNEL(askWhereWaysJoin) {
  if (Word % 2 == 0) {
    if (Word % 7 == 0) {
      Out[0] = __gpu_lane_mask();
      return;
    }
#pragma nounroll
    for (uint64_t Left = Word % 5; Left > 0; --Left)
      Out[1] += Left / (Word % 3 + 1);
    Out[1] = maskInACall();
  }
  if (Word % 3 == 0 || static_cast<volatile uint64_t *>(Out)[1] % 2 != 0)
    Out[2] = __gpu_lane_mask();
  switch (Word / 8 % 6) {
  case 0:
  case 4:
    Out[3] = __gpu_lane_mask();
    break;
  case 1:
    break;
  default:
    Out[4] = __gpu_lane_sum_u64(__gpu_lane_mask(), Word);
  }
  Out[5] = __gpu_lane_mask();
}

LANE_KERNEL(askBehindASumOfThoseThatStay) {
  if (Word % 2 == 0)
    Out[0] = __gpu_lane_sum_u64(~uint64_t{0}, Word);
  Out[1] = __gpu_lane_mask() >> __gpu_lane_id() & 1;
}

LANE_KERNEL(sumBetweenComputedGotos) {
  static const void *const Starts[] = {&&Early, &&Late};
  static const void *const Steps[] = {&&Twice, &&Once};
  uint32_t Round = 0;
  goto *Starts[Word % 2];
Early:
  Out[0] = 1;
Late:
  for (; Round < 3; ++Round) {
    Out[1] += __gpu_lane_sum_u64(~uint64_t{0}, Word);
    if (Word % 3 == Round) {
      goto *Steps[Word / 2 % 2];
    Twice:
      ++Out[2];
    Once:
      ++Out[2];
    }
  }
}
