// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The NVVM intrinsics that have a meaning on every device. A function here
// replaces the intrinsic whose name it bears; one that gives a value and a
// predicate puts the predicate in bit 32.

#include <gpuintrin.h>

#define JOIN(A, B) A##B
#define NUMBERED(Number) JOIN(standIn, Number)
#define DEFINE(Function, Intrinsic, Type, Params)                              \
  Type Function Params asm("offload.llvm.nvvm." Intrinsic);                    \
  Type Function Params
#define STAND_IN(Intrinsic, Type, ...)                                         \
  DEFINE(NUMBERED(__COUNTER__), Intrinsic, Type, (__VA_ARGS__))

// NVVM's warps have 32 lanes, so one of 64 is two of them.
static uint32_t lane(void) { return __gpu_lane_id() % 32; }
static uint32_t firstLane(void) {
  return __gpu_lane_id() & (__gpu_num_lanes() - 32);
}
static uint64_t widened(uint32_t Mask) { return (uint64_t)Mask << firstLane(); }
static uint32_t narrowed(uint64_t Mask) { return Mask >> firstLane(); }

#define REGISTER(Name, Value)                                                  \
  STAND_IN("read.ptx.sreg." Name, uint32_t) { return Value; }
#define REGISTERS(Name, Operation)                                             \
  REGISTER(Name ".x", Operation##_x())                                         \
  REGISTER(Name ".y", Operation##_y())                                         \
  REGISTER(Name ".z", Operation##_z())
REGISTERS("tid", __offload_item_id)
REGISTERS("ntid", __offload_group_size)
REGISTERS("ctaid", __offload_group_id)
REGISTERS("nctaid", __offload_group_count)
REGISTER("warpsize", 32)
REGISTER("laneid", lane())
REGISTER("lanemask.eq", 1U << lane())
REGISTER("lanemask.lt", (1U << lane()) - 1)
REGISTER("lanemask.le", (2U << lane()) - 1)
REGISTER("lanemask.ge", ~0U << lane())
REGISTER("lanemask.gt", ~1U << lane())
REGISTER("dynamic_smem_size", __offload_dynamic_memory_size())
REGISTER("clock", __offload_clock())
STAND_IN("read.ptx.sreg.clock64", uint64_t) { return __offload_clock(); }

STAND_IN("exit", void) { __offload_exit(); }
STAND_IN("nanosleep", void, uint32_t) { __offload_yield(); }

#define FENCE(Name, Scope)                                                     \
  STAND_IN("membar." Name, void) {                                             \
    __scoped_atomic_thread_fence(__ATOMIC_SEQ_CST, Scope);                     \
  }
FENCE("cta", __MEMORY_SCOPE_WRKGRP)
FENCE("gl", __MEMORY_SCOPE_DEVICE)
FENCE("sys", __MEMORY_SCOPE_SYSTEM)

STAND_IN("isspacep.local", bool, void *P) { return __offload_is_private(P); }
STAND_IN("isspacep.shared", bool, void *P) { return __offload_is_local(P); }
STAND_IN("isspacep.global", bool, void *P) {
  return !__offload_is_private(P) && !__offload_is_local(P);
}

// The whole group takes part in these, so the barrier's number does not matter.
STAND_IN("barrier.cta.sync.all", void, uint32_t) { __offload_barrier(); }
STAND_IN("barrier.cta.sync.aligned.all", void, uint32_t) {
  __offload_barrier();
}
STAND_IN("barrier.cta.red.popc.aligned.all", uint32_t, uint32_t, bool P) {
  return __offload_barrier_sum(P);
}
STAND_IN("barrier.cta.red.or.aligned.all", bool, uint32_t, bool P) {
  return __offload_barrier_sum(P) != 0;
}
STAND_IN("barrier.cta.red.and.aligned.all", bool, uint32_t, bool P) {
  return __offload_barrier_sum(!P) == 0;
}

static uint32_t ballot(uint32_t Mask, bool P) {
  return narrowed(__offload_ballot(widened(Mask), P));
}

STAND_IN("activemask", uint32_t) { return narrowed(__offload_active_lanes()); }
STAND_IN("bar.warp.sync", void, uint32_t Mask) {
  __offload_sync_lanes(widened(Mask));
}
STAND_IN("vote.ballot.sync", uint32_t, uint32_t Mask, bool P) {
  return ballot(Mask, P);
}
STAND_IN("vote.any.sync", bool, uint32_t Mask, bool P) {
  return ballot(Mask, P) != 0;
}
STAND_IN("vote.all.sync", bool, uint32_t Mask, bool P) {
  return ballot(Mask, !P) == 0;
}
STAND_IN("vote.uni.sync", bool, uint32_t Mask, bool P) {
  return __gpu_match_all_u32(widened(Mask), P) != 0;
}

#define MATCHES(Bits)                                                          \
  STAND_IN("match.any.sync.i" #Bits, uint32_t, uint32_t Mask,                  \
           uint##Bits##_t V) {                                                 \
    return narrowed(__offload_match(widened(Mask), V));                        \
  }                                                                            \
  STAND_IN("match.all.sync.i" #Bits "p", uint64_t, uint32_t Mask,              \
           uint##Bits##_t V) {                                                 \
    const uint32_t All = narrowed(__gpu_match_all_u##Bits(widened(Mask), V));  \
    return (uint64_t)(All != 0) << 32 | All;                                   \
  }
MATCHES(32)
MATCHES(64)

typedef enum { Index, Up, Down, Butterfly } Direction;

/// \p Control packs a clamp and a segment mask, as for PTX's shfl.sync.
static uint32_t sourceLane(Direction Mode, uint32_t Operand, uint32_t Control) {
  const int Own = lane(), Amount = Operand % 32, Segment = (Control >> 8) % 32;
  const int Bound = (Own & Segment) | (Control % 32 & ~Segment);
  const int Source = Mode == Up     ? Own - Amount
                     : Mode == Down ? Own + Amount
                     : Mode == Butterfly
                         ? Own ^ Amount
                         : (Own & Segment) | (Amount & ~Segment);
  const bool IsInRange = Mode == Up ? Source >= Bound : Source <= Bound;
  return firstLane() + (IsInRange ? Source : Own);
}

#define SHUFFLE(Name, Mode, Type, Suffix)                                      \
  STAND_IN("shfl.sync." Name, Type, uint32_t Mask, Type Value,                 \
           uint32_t Operand, uint32_t Control) {                               \
    return __offload_take_or_zero_##Suffix(                                    \
        widened(Mask), Value, sourceLane(Mode, Operand, Control));             \
  }
#define SHUFFLES(Name, Mode)                                                   \
  SHUFFLE(Name ".i32", Mode, uint32_t, u32)                                    \
  SHUFFLE(Name ".f32", Mode, float, f32)
SHUFFLES("idx", Index)
SHUFFLES("up", Up)
SHUFFLES("down", Down)
SHUFFLES("bfly", Butterfly)
