// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Kernels that reach each part of the transformation for the host.

#include <gpuintrin.h>

#define KERNEL extern "C" __gpu_kernel void
#define GROUP_LOCAL [[clang::loader_uninitialized]] static __gpu_local

extern __gpu_local uint32_t Dynamic[];

static uint32_t itemIndex() {
  return (__gpu_thread_id(2) * __gpu_num_threads(1) + __gpu_thread_id(1)) *
             __gpu_num_threads(0) +
         __gpu_thread_id(0);
}

static uint32_t groupSize() {
  return __gpu_num_threads(0) * __gpu_num_threads(1) * __gpu_num_threads(2);
}

static uint32_t groupIndex() {
  return (__gpu_block_id(2) * __gpu_num_blocks(1) + __gpu_block_id(1)) *
             __gpu_num_blocks(0) +
         __gpu_block_id(0);
}

static uint32_t globalIndex() {
  return groupIndex() * groupSize() + itemIndex();
}

KERNEL lanes(uint32_t *Out) { Out[globalIndex()] += 1 + __gpu_lane_id(); }

KERNEL lanesAfterBarrier(uint32_t *Out) {
  __gpu_sync_threads();
  Out[globalIndex()] += 1 + __gpu_lane_id();
}

// Rotates the group's values by Rounds places, between two kinds of memory.
KERNEL rotate(uint32_t *__restrict Out, uint32_t Rounds) {
  GROUP_LOCAL uint32_t Static[1024];
  uint32_t Own = itemIndex();
  Static[Own] = globalIndex();
  for (uint32_t Round = 0; Round < Rounds; ++Round) {
    __gpu_sync_threads();
    Dynamic[Own] = Static[(Own + 1) % groupSize()];
    __gpu_sync_threads();
    Static[Own] = Dynamic[Own];
  }
  Out[globalIndex()] = Static[Own];
}

uint32_t Owned = 5;

// Only one item uses the variable, but the optimiser has them all read it.
KERNEL readThenWrite(uint32_t *Out, uint32_t Writer) {
  uint32_t Seen = 1;
  if (itemIndex() == 3)
    Seen = Owned;
  Out[itemIndex()] = Seen;
  if (itemIndex() == Writer)
    Owned = 7;
  __gpu_sync_threads();
  Out[itemIndex()] += 10 * Seen;
}

KERNEL barrierAfterReturn(uint32_t *Out) {
  if (itemIndex() % 3 == 0)
    return;
  if (itemIndex() % 3 == 1)
    __gpu_exit();
  Out[itemIndex()] = __nvvm_bar0_popc(1);
}

KERNEL privateArray(uint32_t *Out, uint32_t Pick) {
  uint32_t Values[16];
  for (uint32_t I = 0; I < 16; ++I)
    Values[I] = itemIndex() * 100 + I;
  __gpu_sync_threads();
  Out[itemIndex()] = Values[Pick];
}

KERNEL divergentMasks(uint32_t *Out) {
  uint32_t Lane = __gpu_lane_id();
  uint32_t *Own = Out + 8 * itemIndex();
  if (Lane % 2 == 0)
    Own[0] = __gpu_lane_mask();
  else
    Own[0] = __gpu_lane_mask();
  Own[1] = __gpu_lane_mask();
  for (uint32_t Round = 0; Round < 2; ++Round) {
    Own[2 + Round] = __gpu_lane_mask();
    if (Lane % 2 != Round)
      continue;
    Own[4] = __gpu_lane_mask();
  }
  for (uint32_t Round = 0; Round <= Lane % 4; ++Round)
    Own[5] = __gpu_lane_mask();
  Own[6] = __gpu_lane_mask();
  if (Lane % 3 == 0)
    Own[7] = __gpu_lane_sum_u32(__gpu_lane_mask(), Lane);
}

KERNEL laneOperations(uint64_t *Out) {
  uint64_t Mask = __gpu_lane_mask();
  uint32_t Lane = __gpu_lane_id();
  uint64_t *Own = Out + 8 * itemIndex();
  Own[0] = __gpu_ballot(Mask, Lane % 2 == 1);
  Own[1] = __gpu_read_first_lane_u64(Mask, uint64_t(itemIndex()) << 32);
  Own[2] = __gpu_shuffle_idx_u32(Mask, 1, Lane, 4);
  Own[3] = __gpu_lane_sum_u32(Mask, Lane);
  Own[4] = __gpu_lane_scan_u32(Mask, Lane);
  __gpu_sync_lane(Mask);
  Own[5] = __gpu_match_any_u64(Mask, uint64_t(Lane % 2) << 40);
  Own[6] = __gpu_match_all_u32(Mask, 7);
  Own[7] = __gpu_match_all_u32(Mask, Lane);
}

KERNEL mismatchedMask(uint32_t *Out) {
  if (itemIndex() < 16)
    Out[0] = __gpu_ballot(~0U, true);
  __gpu_sync_threads();
}

KERNEL waitForLastItem(uint32_t *Out) {
  if (itemIndex() == groupSize() - 1)
    __atomic_store_n(Out, 1, __ATOMIC_RELEASE);
  while (__atomic_load_n(Out, __ATOMIC_ACQUIRE) == 0)
    __gpu_thread_suspend();
  __atomic_fetch_add(Out + 1, 1, __ATOMIC_RELAXED);
}

// Ends only if all groups run at once. One of them traps instead of arriving.
KERNEL meet(uint32_t *Arrived, uint32_t Trapper) {
  if (groupIndex() == Trapper)
    __builtin_trap();
  __atomic_fetch_add(Arrived, 1, __ATOMIC_ACQ_REL);
  while (__atomic_load_n(Arrived, __ATOMIC_ACQUIRE) < __gpu_num_blocks(0))
    __gpu_thread_suspend();
}

enum Ending : uint32_t { Return, Exit, Trap };

static uint32_t descend(uint32_t Depth, Ending How) {
  GROUP_LOCAL volatile uint32_t Slots[64];
  if (Depth != 0)
    return descend(Depth - 1, How) + descend(Depth - 1, How);
  if (How == Exit && itemIndex() % 2 == 1)
    __gpu_exit();
  if (How == Trap)
    __builtin_trap();
  Slots[itemIndex()] = itemIndex();
  return Slots[itemIndex()];
}

KERNEL recurse(uint32_t *Out, uint32_t Depth, Ending How) {
  Out[itemIndex()] = descend(Depth, How);
}

/// Gives \p Left, and uses 64 bytes of stack for each.
[[gnu::noinline]] static uint32_t depthOf(uint32_t Left,
                                          volatile uint32_t *Above) {
  volatile uint32_t Own[16];
  Own[0] = *Above + 1;
  return Left == 1 ? Own[0] : depthOf(Left - 1, Own) + (Own[0] == 0);
}

KERNEL fillStack(uint32_t *Depth, uint32_t Levels) {
  uint32_t Top = 0;
  *Depth = depthOf(Levels, &Top);
}

struct Source {
  virtual ~Source() = default;
  virtual uint32_t value() const = 0;
};
struct ItemSource : Source {
  uint32_t value() const override { return itemIndex(); }
};
struct GroupSource : Source {
  uint32_t value() const override { return groupSize(); }
};

KERNEL callVirtual(uint32_t *Out) {
  ItemSource Even;
  GroupSource Odd;
  const Source *Sources[] = {&Even, &Odd};
  __gpu_sync_threads();
  Out[itemIndex()] = Sources[itemIndex() % 2]->value();
}

struct alignas(32) Table {
  uint32_t Values[100];
};

KERNEL changeArgument(bool Flag, Table Copy, uint32_t *Out) {
  Copy.Values[itemIndex()] += Flag ? 1000 : 0;
  for (uint32_t Value : Copy.Values)
    Out[itemIndex()] += Value;
}

KERNEL classifyPointers(uint32_t *Out) {
  uint32_t Private = 0;
  void *Pointers[] = {&Private, (void *)Dynamic, Out};
  for (uint32_t I = 0; I < 3; ++I)
    Out[I] = (__gpu_is_ptr_private(Pointers[I]) ? 1 : 0) +
             (__gpu_is_ptr_local(Pointers[I]) ? 2 : 0);
}

KERNEL divide(int32_t *Values) { Values[0] /= Values[1]; }

KERNEL maths(double *Values) {
  Values[0] = __builtin_sin(Values[0]);
  Values[1] = __builtin_expf(Values[1]);
  Values[2] = __builtin_fmod(Values[2], 3.0);
  Values[3] = __builtin_cbrt(Values[3]);
}

KERNEL multiplyAndAdd(float *Values) {
  Values[0] = Values[0] * Values[1] + Values[2];
}

/// Indices whose 32 bits wrap around among neighbours.
KERNEL gatherAcrossWrap(uint8_t *Out, const uint8_t *In, uint32_t First) {
  Out[__gpu_thread_id(0)] = In[First + __gpu_thread_id(0)];
}

KERNEL largeFrame(uint32_t *Out, uint32_t Stride) {
  constexpr uint32_t Count = 1 << 20;
  volatile uint32_t Frame[Count];
  for (uint32_t I = 0; I < Count; I += Stride)
    Frame[I] = I + itemIndex();
  Out[itemIndex()] = Frame[Count - Stride];
}
