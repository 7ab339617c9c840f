// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Parties hand each other plain data, ordered only by one atomic operation.
// They draw tickets, so that nobody waits for a group that has not started.

#include "Litmus.h"
#include "Kernel.h"

#define INLINE [[gnu::always_inline]]

namespace {

template <int Size> struct RealOfSize {
  using Type = _Float16;
};
template <> struct RealOfSize<4> {
  using Type = float;
};
template <> struct RealOfSize<8> {
  using Type = double;
};

/// Raises the flag or only looks, and tells whether it was up. Looking may
/// lower it.
template <typename T, bool Raises, int Order, int Scope>
INLINE bool signal(Signal With, T *Flag) {
  constexpr T Full = static_cast<T>(~T{0}), Step = Raises;
  constexpr int Reading = Order == __ATOMIC_SEQ_CST   ? Order
                          : Order == __ATOMIC_RELEASE ? __ATOMIC_RELAXED
                                                      : __ATOMIC_ACQUIRE;
  switch (With) {
  case Signal::Store:
    if constexpr (!Raises)
      return __scoped_atomic_load_n(Flag, Order, Scope);
    else if constexpr (Order != __ATOMIC_ACQ_REL)
      __scoped_atomic_store_n(Flag, 1, Order, Scope);
    return false;
  case Signal::Fence: {
    if (Raises)
      __scoped_atomic_thread_fence(Order, Scope);
    const T Old = __scoped_atomic_fetch_or(Flag, Step, __ATOMIC_RELAXED, Scope);
    if (Order != __ATOMIC_RELEASE)
      __scoped_atomic_thread_fence(Order, Scope);
    return Old;
  }
  case Signal::Exchange:
    return __scoped_atomic_exchange_n(Flag, Step, Order, Scope);
  case Signal::CompareExchange: {
    T Seen = !Raises;
    __scoped_atomic_compare_exchange_n(Flag, &Seen, 1, false, Order, Reading,
                                       Scope);
    return Seen;
  }
  case Signal::Add:
    return __scoped_atomic_fetch_add(Flag, Step, Order, Scope);
  case Signal::Subtract:
    return __scoped_atomic_fetch_sub(Flag, Step, Order, Scope);
  case Signal::And:
    return __scoped_atomic_fetch_and(Flag, Full - Step, Order, Scope) != Full;
  case Signal::Or:
    return __scoped_atomic_fetch_or(Flag, Step, Order, Scope);
  case Signal::Xor:
    return __scoped_atomic_fetch_xor(Flag, Step, Order, Scope);
  case Signal::Nand:
    return __scoped_atomic_fetch_nand(Flag, Step, Order, Scope) != Full;
  case Signal::Min:
    return __scoped_atomic_fetch_min(Flag, T(Full - Step), Order, Scope) !=
           Full;
  case Signal::Max:
    return __scoped_atomic_fetch_max(Flag, Step, Order, Scope);
  case Signal::Increment:
    return __scoped_atomic_fetch_uinc(Flag, Step, Order, Scope);
  case Signal::Decrement:
    return __scoped_atomic_fetch_udec(Flag, Step, Order, Scope);
  default:
    if constexpr (sizeof(T) > 1) {
      using Real = typename RealOfSize<sizeof(T)>::Type;
      return __scoped_atomic_fetch_add(reinterpret_cast<Real *>(Flag),
                                       Real(Step), Order, Scope) != 0;
    }
    return false;
  }
}

template <typename T> class Party {
public:
  INLINE Party(const Litmus &Test, Arena *Arenas)
      : Test(Test),
        Shared(Arenas[Test.Scope == Reach::Group ? __gpu_block_id_x() : 0]) {}

  INLINE void passMessage() {
    const uint32_t Ticket = count(Shared.Tickets), Pair = Ticket / 2;
    if (Ticket % 2 == 0) {
      // The reader may not run yet, so this is only a chance for it.
      for (int Try = 0;
           Try < 32 && !__atomic_load_n(Shared.Ready + Pair, __ATOMIC_RELAXED);
           ++Try)
        __gpu_thread_suspend();
      Shared.Slots[Pair].Payload = Pair + 1;
      signalAs<true, __ATOMIC_RELEASE>(Pair);
      return;
    }
    __atomic_store_n(Shared.Ready + Pair, 1 + fetchEarly(Pair),
                     __ATOMIC_RELAXED);
    if (await(Pair))
      report(Shared.Slots[Pair].Payload == Pair + 1);
  }

  /// Parties meet in pairs up a tree, and the later of two goes on.
  INLINE void leaveLast() {
    const uint32_t Ticket = count(Shared.Tickets);
    uint32_t Sum = 0;
    for (uint32_t Other = 0; Other < Test.Parties; ++Other)
      Sum += fetchEarly(Other);
    Shared.Slots[Ticket].Payload = Sum + 1;
    for (uint32_t Node = (Test.Parties + Ticket) / 2; Node > 0; Node /= 2)
      if (!signalAs<true, __ATOMIC_ACQ_REL>(Node))
        return;
    for (uint32_t Other = 0; Other < Test.Parties; ++Other)
      report(Shared.Slots[Other].Payload == 1);
  }

  /// A queue lock: each holder raises the flag of the next ticket.
  INLINE void countUnderLock() {
    for (uint32_t Round = 0; Round < Test.Rounds; ++Round) {
      const uint32_t Ticket = count(Shared.Tickets) + fetchEarly(0);
      if (Ticket > 0 && !await(Ticket))
        return;
      report(Shared.Slots[0].Payload++ == Ticket);
      signalAs<true, __ATOMIC_RELEASE>(Ticket + 1);
    }
  }

private:
  INLINE static uint32_t count(uint32_t &Counter) {
    return __atomic_fetch_add(&Counter, 1, __ATOMIC_RELAXED);
  }
  INLINE void report(bool IsFresh) {
    count(IsFresh ? Shared.Fresh : Shared.Stale);
  }
  INLINE uint32_t fetchEarly(uint32_t Slot) {
    return Shared.Slots[Slot].Unwritten;
  }

  INLINE bool await(uint32_t Flag) {
    for (uint32_t Try = 0; Try < Test.SpinLimit; ++Try)
      if (signalAs<false, __ATOMIC_ACQUIRE>(Flag))
        return true;
    count(Shared.GaveUp);
    return false;
  }

  template <bool Raises, int Order> INLINE bool signalAs(uint32_t Flag) {
    T *At = reinterpret_cast<T *>(Shared.Flags) + Flag;
    return Test.IsSequential ? signalIn<Raises, __ATOMIC_SEQ_CST>(At)
                             : signalIn<Raises, Order>(At);
  }

  template <bool Raises, int Order> INLINE bool signalIn(T *Flag) {
    switch (Test.Scope) {
    case Reach::Group:
      return signal<T, Raises, Order, __MEMORY_SCOPE_WRKGRP>(Test.With, Flag);
    case Reach::Device:
      return signal<T, Raises, Order, __MEMORY_SCOPE_DEVICE>(Test.With, Flag);
    default:
      return signal<T, Raises, Order, __MEMORY_SCOPE_SYSTEM>(Test.With, Flag);
    }
  }

  const Litmus Test;
  Arena &Shared;
};

} // namespace

#define LITMUS(Name, Bits)                                                     \
  KERNEL Name##Bits(Litmus Test, Arena *Arenas) {                              \
    if (__gpu_lane_id() == 0)                                                  \
      Party<uint##Bits##_t>(Test, Arenas).Name();                              \
  }
#define EACH_WIDTH(Name)                                                       \
  LITMUS(Name, 8) LITMUS(Name, 16) LITMUS(Name, 32) LITMUS(Name, 64)
EACH_WIDTH(passMessage)
EACH_WIDTH(leaveLast)
EACH_WIDTH(countUnderLock)
