// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Group-local and static variables, and barriers.

#include "Kernel.h"

static __gpu_local uint32_t Count = 1000;
static __gpu_local uint16_t Primes[5] = {2, 3, 5, 7};

KERNEL useInitialValues(uint32_t *Out) {
  __atomic_fetch_add(&Count, 1, __ATOMIC_RELAXED);
  const uint32_t Prime = Primes[localId() % 5];
  __gpu_sync_threads();
  Primes[localId() % 5] = 0;
  Out[globalId()] = Count * 10 + Prime;
}

[[gnu::noinline]] static uint32_t kindOf(void *Pointer) {
  return __gpu_is_ptr_local(Pointer) + 2 * __gpu_is_ptr_private(Pointer);
}

KERNEL tellPointers(uint32_t *Out, uint32_t Zero) {
  GROUP_LOCAL uint32_t Shared[4];
  uint32_t Own[4];
  void *Pointers[] = {Out, (void *)(Shared + 1), Own + 1, nullptr};
  Out[globalId()] = kindOf(Pointers[localId() % 4 + Zero]);
}

KERNEL compareWithNull(uint32_t *Out, uint32_t Zero) {
  GROUP_LOCAL uint32_t First[2];
  __gpu_local uint32_t *Chosen = localId() % 2 != Zero ? First + Zero : nullptr;
  Out[globalId()] = (Chosen != nullptr) + 2 * ((uint32_t *)Chosen != nullptr);
}

KERNEL reverseAfterOthersEnd(uint32_t *Out, uint32_t Staying, uint32_t Exits) {
  GROUP_LOCAL uint32_t Ids[256];
  if (localId() >= Staying) {
    if (Exits)
      __gpu_exit();
    return;
  }
  Ids[localId()] = globalId();
  __gpu_sync_threads();
  Out[globalId()] = Ids[Staying - 1 - localId()];
}

/// Work-item I takes part in I % 4 + 1 rounds.
KERNEL countWhoIsLeft(uint32_t *Out) {
  static __gpu_local uint32_t Left[4];
  for (uint32_t Round = 0; Round <= localId() % 4; ++Round) {
    __atomic_fetch_add(&Left[Round], 1, __ATOMIC_RELAXED);
    __gpu_sync_threads();
    Out[globalId()] = Left[Round];
  }
}

KERNEL rotateThroughManyBarriers(uint32_t *Out) {
  GROUP_LOCAL uint32_t Ring[256];
  uint32_t Value = localId();
#pragma unroll
  for (uint32_t Round = 0; Round < 40; ++Round) {
    Ring[localId()] = Value;
    __gpu_sync_threads();
    Value = Ring[(localId() + Round) % groupSize()] + 1;
    __gpu_sync_threads();
  }
  Out[globalId()] = Value;
}

namespace {
struct Squares {
  explicit Squares(uint32_t *Constructions) {
    __atomic_fetch_add(Constructions, 1, __ATOMIC_RELAXED);
    for (uint32_t Index = 0; Index < 64; ++Index)
      Of[Index] = Index * Index;
  }
  uint32_t Of[64];
};
} // namespace

KERNEL useStaticLocal(uint32_t *Out, uint32_t *Constructions) {
  static const Squares Table(Constructions);
  Out[globalId()] = Table.Of[globalId() % 64];
}

template <typename T, int Factor> __gpu_kernel void scaleIds(T *Out) {
  Out[globalId()] = globalId() * Factor;
}
template void scaleIds<uint32_t, 3>(uint32_t *);
template void scaleIds<uint32_t, 5>(uint32_t *);

KERNEL countByX(uint32_t *Counts) {
  __atomic_fetch_add(Counts + localId(), 1, __ATOMIC_RELAXED);
}

EXPORTED uint8_t Bytes[5];

KERNEL countInLastBytes(uint32_t *Out, uint8_t *Given) {
  static __gpu_local uint8_t Shared[1];
  if (__gpu_block_id_x() == 0)
    for (uint8_t *Last :
         (uint8_t *[]){Bytes + 4, Given + 2, (uint8_t *)Shared}) {
      __atomic_fetch_add(Last, 1, __ATOMIC_RELAXED);
      __gpu_sync_threads();
      Out[globalId()] += __atomic_load_n(Last, __ATOMIC_RELAXED);
    }
}

KERNEL tellPointersThatMayBeNull(uint32_t *Out) {
  GROUP_LOCAL uint32_t Shared;
  uint32_t Own;
  Out[globalId()] =
      __gpu_is_ptr_local(localId() % 2 ? (void *)&Shared : nullptr) +
      2 * __gpu_is_ptr_private(localId() & 2 ? &Own : nullptr);
}

KERNEL takeOddWidths(uint32_t *Out, _BitInt(37) Wide, unsigned _BitInt(3) Few) {
  Out[globalId()] = static_cast<uint32_t>(Wide >> 8) + Few;
}

KERNEL moveBetweenMemories(uint32_t *Out) {
  GROUP_LOCAL uint32_t Words[128];
  Words[localId()] = 0x04030201;
  __builtin_memmove(Out + globalId(), Words + localId(), localId() % 4);
}

KERNEL readWhatAnEndedItemWrote(uint32_t *Out, uint32_t Some, uint32_t Few) {
  GROUP_LOCAL uint32_t Ids[128];
  if (localId() < Some) {
    Ids[localId()] = 0;
    if (localId() < Few) {
      Ids[localId()] = globalId();
      return;
    }
  }
  __gpu_sync_threads();
  Out[globalId()] = Ids[localId() % Few];
}

namespace {
struct Triple {
  uint64_t A, B, C;
};
} // namespace

static uint32_t sumIfLocal(Triple Given, uint32_t Rounds) {
  uint32_t Sum = 0;
#pragma nounroll
  for (uint32_t Round = 0; Round < Rounds; ++Round)
    if (__gpu_is_ptr_local(&Given)) {
      uint64_t First;
      __builtin_memcpy(&First, (__gpu_local Triple *)&Given, sizeof(First));
      Sum = Sum * 3 + First;
    }
  return Sum;
}
EXPORTED uint32_t (*SumIfLocal)(Triple, uint32_t) = sumIfLocal;

KERNEL copyOnlyWhatIsLocal(uint32_t *Out, uint32_t Rounds) {
  Out[globalId()] = localId() + SumIfLocal({localId(), 1, 2}, Rounds);
}

template <uint32_t Added> static uint32_t trade(uint32_t *Cells) {
  Cells[localId()] = localId() + Added;
  __gpu_sync_threads();
  return Cells[localId() ^ 1];
}
EXPORTED uint32_t (*Trades[])(uint32_t *) = {trade<100>, trade<200>};

KERNEL passBarriersThroughPointers(uint32_t *Out) {
  GROUP_LOCAL uint32_t Cells[128];
  Out[globalId()] = Trades[localId() % 2](Cells);
}

/// Work-item I takes part in I + 1 rounds, or in all.
KERNEL leaveBetweenManyBarriers(uint32_t *Out) {
  static __gpu_local uint32_t Present[96];
  uint32_t Sum = 0;
#pragma unroll
  for (uint32_t Round = 0; Round < 96; ++Round)
    if (Round <= localId()) {
      __atomic_fetch_add(&Present[Round], 1, __ATOMIC_RELAXED);
      __gpu_sync_threads();
      Sum += Present[Round];
    }
  Out[globalId()] = Sum;
}

// LLVM counts the loop's steps in one scalar address, which a load and the
// comparison with the lanes' ends then share.
KERNEL walkToAnEndPointer(uint32_t *Out, const uint32_t *__restrict In) {
  const uint32_t *Start = &In[__gpu_thread_id(0) * 3UL];
  const uint32_t *End = Start + (In[0] + __gpu_lane_id() % 8) % 5;
  uint32_t Sum = 0;
  Out[globalId()] = 0;
#pragma nounroll
  for (const uint32_t *At = Start; At != End; ++At)
    Out[globalId()] = Sum = Sum * 9 + *At;
}
