// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The NVPTX intrinsics that the host has. A function here replaces the
// intrinsic whose name it bears; one that gives a value and a predicate puts
// the predicate in bit 32.

#include "WorkItem.h"

namespace offload::host_runtime {

using host_abi::Lanes;

[[gnu::const]] Item &currentItem() asm(OFFLOAD_CURRENT_ITEM);
[[noreturn]] void stop(Step) asm(OFFLOAD_STOP);
[[clang::convergent]] uint64_t
exchange(WaitKind, uint64_t Value, uint32_t Mask,
         uint32_t SourceLane) asm(OFFLOAD_EXCHANGE);

namespace {

const Group &currentGroup() { return *currentItem().Parent; }

struct Answer {
  uint32_t Result, Participants;
};

[[gnu::always_inline]] Answer await(WaitKind Kind, uint64_t Value,
                                    uint32_t Mask = 0,
                                    uint32_t SourceLane = 0) {
  uint64_t Both = exchange(Kind, Value, Mask, SourceLane);
  return {uint32_t(Both), uint32_t(Both >> 32)};
}

bool isUnanimous(Answer Got) { return Got.Result == Got.Participants; }

uint64_t matchAll(uint32_t Mask, uint64_t Value) {
  Answer Got = await(WaitKind::Match, Value, Mask);
  return isUnanimous(Got) ? uint64_t(1) << 32 | Got.Participants : 0;
}

enum class Direction { Index, Up, Down, Butterfly };

/// \p Control packs a clamp and a segment mask, as for PTX's shfl.sync.
template <Direction Mode, typename T>
T shuffle(uint32_t Mask, T Value, uint32_t Operand, uint32_t Control) {
  int Lane = currentItem().Lane;
  int Amount = Operand % Lanes;
  int Segment = (Control >> 8) % Lanes;
  int Bound = (Lane & Segment) | (Control % Lanes & ~Segment);
  int Source = (Lane & Segment) | (Amount & ~Segment);
  if (Mode == Direction::Up)
    Source = Lane - Amount;
  else if (Mode == Direction::Down)
    Source = Lane + Amount;
  else if (Mode == Direction::Butterfly)
    Source = Lane ^ Amount;
  bool InRange = Mode == Direction::Up ? Source >= Bound : Source <= Bound;
  return __builtin_bit_cast(T, await(WaitKind::Shuffle,
                                     __builtin_bit_cast(uint32_t, Value), Mask,
                                     InRange ? Source : Lane)
                                   .Result);
}

bool isWithin(const void *Address, const void *Begin, const void *End) {
  return uintptr_t(Address) >= uintptr_t(Begin) &&
         uintptr_t(Address) < uintptr_t(End);
}

/// Out of line, so that its frame lies below all of the kernel's.
[[gnu::noinline]] bool isOnStack(const void *Address, const void *Top) {
  return isWithin(Address, __builtin_frame_address(0), Top);
}

bool isPrivate(const void *Address) {
  const Group &Own = currentGroup();
  return isOnStack(Address, Own.StackTop) ||
         uintptr_t(Address) - uintptr_t(Own.Frames) < Own.FramesSize;
}

bool isGroupLocal(const void *Address) {
  const Group &Own = currentGroup();
  return isWithin(Address, Own.StaticMemory,
                  Own.DynamicMemory + Own.DynamicMemorySize);
}

void fence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

} // namespace

#define JOIN(A, B) A##B
#define NUMBERED(Number) JOIN(standIn, Number)
#define DEFINE(Function, Intrinsic, Type, Params)                              \
  Type Function Params asm(OFFLOAD_STAND_IN "llvm." Intrinsic);                \
  Type Function Params
#define STAND_IN(Intrinsic, Type, ...)                                         \
  DEFINE(NUMBERED(__COUNTER__), Intrinsic, Type, (__VA_ARGS__))

#define REGISTER(Name, Value)                                                  \
  STAND_IN("nvvm.read.ptx.sreg." Name, uint32_t) { return Value; }
#define REGISTERS(Name, Values)                                                \
  REGISTER(Name ".x", (Values)[0])                                             \
  REGISTER(Name ".y", (Values)[1])                                             \
  REGISTER(Name ".z", (Values)[2])
REGISTERS("tid", currentItem().Id)
REGISTERS("ntid", currentGroup().Shape)
REGISTERS("ctaid", currentGroup().Id)
REGISTERS("nctaid", currentGroup().Counts)
REGISTER("warpsize", Lanes)
REGISTER("laneid", currentItem().Lane)
REGISTER("lanemask.eq", 1U << currentItem().Lane)
REGISTER("lanemask.lt", (1U << currentItem().Lane) - 1)
REGISTER("lanemask.le", (2U << currentItem().Lane) - 1)
REGISTER("lanemask.ge", ~0U << currentItem().Lane)
REGISTER("lanemask.gt", ~1U << currentItem().Lane)
REGISTER("dynamic_smem_size", currentGroup().DynamicMemorySize)
REGISTER("clock", __builtin_readcyclecounter())
STAND_IN("nvvm.read.ptx.sreg.clock64", uint64_t) {
  return __builtin_readcyclecounter();
}

STAND_IN("trap", void) { stop(Trapped); }
STAND_IN("debugtrap", void) { stop(Trapped); }
STAND_IN("nvvm.exit", void) { stop(Returned); }
STAND_IN("nvvm.nanosleep", void, uint32_t) { await(WaitKind::Yield, 0); }

// A group runs on one thread.
STAND_IN("nvvm.membar.cta", void) { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
STAND_IN("nvvm.membar.gl", void) { fence(); }
STAND_IN("nvvm.membar.sys", void) { fence(); }

STAND_IN("nvvm.isspacep.local", bool, void *P) { return isPrivate(P); }
STAND_IN("nvvm.isspacep.shared", bool, void *P) { return isGroupLocal(P); }
STAND_IN("nvvm.isspacep.global", bool, void *P) {
  return !isPrivate(P) && !isGroupLocal(P);
}

// The whole group takes part in these, so the barrier's number does not matter.
STAND_IN("nvvm.barrier.cta.sync.all", void, uint32_t) {
  await(WaitKind::Barrier, 0);
}
STAND_IN("nvvm.barrier.cta.sync.aligned.all", void, uint32_t) {
  await(WaitKind::Barrier, 0);
}
STAND_IN("nvvm.barrier.cta.red.popc.aligned.all", uint32_t, uint32_t, bool P) {
  return await(WaitKind::Barrier, P).Result;
}
STAND_IN("nvvm.barrier.cta.red.or.aligned.all", bool, uint32_t, bool P) {
  return await(WaitKind::Barrier, P).Result != 0;
}
STAND_IN("nvvm.barrier.cta.red.and.aligned.all", bool, uint32_t, bool P) {
  return isUnanimous(await(WaitKind::Barrier, P));
}

STAND_IN("nvvm.activemask", uint32_t) {
  return await(WaitKind::Convergence, 0).Result;
}
STAND_IN("nvvm.bar.warp.sync", void, uint32_t Mask) {
  await(WaitKind::Ballot, 0, Mask);
}
STAND_IN("nvvm.vote.ballot.sync", uint32_t, uint32_t Mask, bool P) {
  return await(WaitKind::Ballot, P, Mask).Result;
}
STAND_IN("nvvm.vote.any.sync", bool, uint32_t Mask, bool P) {
  return await(WaitKind::Ballot, P, Mask).Result != 0;
}
STAND_IN("nvvm.vote.all.sync", bool, uint32_t Mask, bool P) {
  return isUnanimous(await(WaitKind::Ballot, P, Mask));
}
STAND_IN("nvvm.vote.uni.sync", bool, uint32_t Mask, bool P) {
  return isUnanimous(await(WaitKind::Match, P, Mask));
}

#define MATCHES(Suffix, Type)                                                  \
  STAND_IN("nvvm.match.any.sync." Suffix, uint32_t, uint32_t Mask, Type V) {   \
    return await(WaitKind::Match, V, Mask).Result;                             \
  }                                                                            \
  STAND_IN("nvvm.match.all.sync." Suffix "p", uint64_t, uint32_t Mask,         \
           Type V) {                                                           \
    return matchAll(Mask, V);                                                  \
  }
MATCHES("i32", uint32_t)
MATCHES("i64", uint64_t)

#define SHUFFLE(Name, Mode, Type)                                              \
  STAND_IN("nvvm.shfl.sync." Name, Type, uint32_t Mask, Type Value,            \
           uint32_t Operand, uint32_t Control) {                               \
    return shuffle<Direction::Mode>(Mask, Value, Operand, Control);            \
  }
#define SHUFFLES(Name, Mode)                                                   \
  SHUFFLE(Name ".i32", Mode, uint32_t) SHUFFLE(Name ".f32", Mode, float)
SHUFFLES("idx", Index)
SHUFFLES("up", Up)
SHUFFLES("down", Down)
SHUFFLES("bfly", Butterfly)

} // namespace offload::host_runtime
