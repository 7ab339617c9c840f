// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Turns objects into handles that can be checked without a lock.

#ifndef OFFLOAD_RUNTIME_HANDLETABLE_H
#define OFFLOAD_RUNTIME_HANDLETABLE_H

#include "runtime/ThreadPins.h"
#include "support/Error.h"
#include "support/Waiting.h"

#include <atomic>
#include <new>
#include <utility>

namespace offload {

/// The top four bits of a handle. No address in a process has them.
enum class HandleKind : uint8_t {
  Platform = 8,
  Device,
  Context,
  Queue,
  Event,
  Program,
  Symbol,
  Graph,
};

/// Says what is wrong with a handle that is not a live one of kind \p Wanted.
[[gnu::cold]] Error badHandle(HandleKind Wanted, const void *Handle);
[[gnu::cold]] Error tooManyHandles(HandleKind Kind, size_t Limit);

constexpr unsigned HandleIndexBits = 24, HandleChunkBits = 9;

/// The chunks of a table in which one owner has ever had a handle, so that
/// finding its handles does not cost a look at everybody's.
class HandleSubset {
public:
  OFFLOAD_HOT void add(const void *Handle) {
    const size_t Chunk =
        uintptr_t(Handle) % (1U << HandleIndexBits) >> HandleChunkBits;
    const uint64_t Bit = uint64_t(1) << Chunk % 64;
    if (LLVM_UNLIKELY(
            (Words[Chunk / 64].load(std::memory_order_relaxed) & Bit) == 0))
      Words[Chunk / 64] |= Bit;
  }
  template <typename Visitor>
  void forEachChunk(size_t NumChunks, Visitor Visit) const {
    for (size_t Word = 0; Word * 64 < NumChunks; ++Word)
      for (uint64_t Bits = Words[Word]; Bits != 0; Bits &= Bits - 1)
        Visit(Word * 64 + llvm::countr_zero(Bits));
  }

private:
  std::atomic<uint64_t>
      Words[(1U << (HandleIndexBits - HandleChunkBits)) / 64] = {};
};

/// A handle is a kind, a slot's generation, and the slot's index. A lookup pins
/// the slot, so a value outlives the calls that use it even if another thread
/// removes it. Slots are never freed: generations must outlast olShutDown.
template <typename T, typename HandleT, HandleKind Kind,
          unsigned IndexBits = HandleIndexBits>
class HandleTable {
  static constexpr unsigned ChunkBits = HandleChunkBits;
  static constexpr uint32_t ChunkSize = 1U << ChunkBits;
  static constexpr uint32_t MaxSlots = 1U << IndexBits;
  /// A live slot's state is its handle, with a count of pins for the index. In
  /// the others, the kind is replaced by Dying or by nothing.
  static constexpr uint64_t Live = uint64_t(Kind) << 60;
  static constexpr uint64_t Dying = uint64_t(1) << 56;
  static constexpr uint64_t Pins = MaxSlots - 1;
  static constexpr uint64_t Generation = Dying - 1 - Pins;
  /// Events are destroyed as often as they are used, so their pins are counted.
  /// The others' are ThreadPins.
  static constexpr bool CountsPins = Kind == HandleKind::Event;

  /// A cache line each, since threads pin neighbouring slots.
  struct alignas(64) Slot {
    std::atomic<uint64_t> State = 0;
    /// The next free slot's index plus one.
    std::atomic<uint32_t> NextFree = 0;
    uint32_t Index = 0;
    alignas(T) unsigned char Storage[sizeof(T)];

    T &value() { return *std::launder(reinterpret_cast<T *>(Storage)); }
  };

public:
  /// The result of a lookup: a value that stays alive, or nothing.
  class Pinned {
  public:
    Pinned(HandleTable &Table, HandleT Handle)
        : Table(Table), Handle(Handle), Found(Table.pin(Handle, Record)) {}
    Pinned(const Pinned &) = delete;
    OFFLOAD_HOT ~Pinned() {
      if (LLVM_LIKELY(Found))
        Table.unpin(*Found, Record);
    }

    explicit operator bool() const { return LLVM_LIKELY(Found != nullptr); }
    T &operator*() const { return Found->value(); }
    T *operator->() const { return &Found->value(); }
    /// Why there is no value.
    Error error() const { return badHandle(Kind, Handle); }

  private:
    HandleTable &Table;
    HandleT Handle;
    ThreadPins::Pin *Record = nullptr;
    Slot *Found;
  };

  template <typename... Ts> Expected<HandleT> add(Ts &&...Arguments) {
    Slot *Free = takeFreeSlot();
    if (LLVM_UNLIKELY(!Free))
      return tooManyHandles(Kind, MaxSlots);
    new (Free->Storage) T(std::forward<Ts>(Arguments)...);
    return publish(*Free);
  }

  /// Has \p Fill set up an empty value in its slot, which saves moving it.
  template <typename FillFn>
  OFFLOAD_HOT Error addFilled(HandleT &Handle, FillFn Fill) {
    Slot *Free = takeFreeSlot();
    if (LLVM_UNLIKELY(!Free))
      return tooManyHandles(Kind, MaxSlots);
    if (Error Err = Fill(*new (Free->Storage) T); LLVM_UNLIKELY(Err)) {
      recycle(*Free, Free->State);
      return Err;
    }
    Handle = publish(*Free);
    return Error::success();
  }

  Pinned find(HandleT Handle) { return {*this, Handle}; }

  /// A lookup without a pin. Use the value only if it lasts until shutdown.
  T *peek(HandleT Handle) {
    Slot *Found = slotOf(Handle);
    return Found && isLive(Found->State.load(std::memory_order_acquire), Handle)
               ? &Found->value()
               : nullptr;
  }

  /// Ends the handle. Its value goes when the last pin does.
  OFFLOAD_HOT Error remove(HandleT Handle) {
    uint64_t Before = 0;
    Slot *Found = changeIfLive(Handle, Dying - Live, Before);
    if (LLVM_UNLIKELY(!Found))
      return badHandle(Kind, Handle);
    if (!CountsPins)
      recycleUnlessPinned(*Found);
    else if ((Before & Pins) == 0)
      recycle(*Found, Before);
    return Error::success();
  }

  /// Ends the handle if it is live, and waits until its value has gone. This
  /// thread must have no pin on it.
  void removeAndWait(HandleT Handle) {
    llvm::consumeError(remove(Handle));
    PollingPace Pace;
    for (Slot *Used = slotOf(Handle);
         Used && ((Used->State ^ uintptr_t(Handle)) & Generation) == 0;)
      Pace.pause();
  }

  template <typename Predicate>
  void removeIf(const HandleSubset &Among, Predicate Matches) {
    Among.forEachChunk((numSlots() + ChunkSize - 1) / ChunkSize,
                       [&](uint32_t Chunk) {
                         forEachLive(Chunk * ChunkSize, (Chunk + 1) * ChunkSize,
                                     [&](Slot &, HandleT Handle) {
                                       if (Pinned Value = find(Handle);
                                           Value && Matches(*Value))
                                         llvm::consumeError(remove(Handle));
                                     });
                       });
  }

  /// Ends every handle and leaves the values alone, as a forked child must.
  void abandonAll() {
    forEachLive(0, MaxSlots, [](Slot &Used, HandleT) { Used.State &= ~Live; });
  }

private:
  static HandleT handleOf(const Slot &Used, uint64_t State) {
    return reinterpret_cast<HandleT>(Live | (State & Generation) | Used.Index);
  }

  static HandleT publish(Slot &Filled) {
    uint64_t State = Filled.State.load(std::memory_order_relaxed);
    Filled.State.store(State | Live, std::memory_order_release);
    return handleOf(Filled, State);
  }

  static bool isLive(uint64_t State, HandleT Handle) {
    return (State ^ uintptr_t(Handle)) <= Pins;
  }

  Slot *slotAt(uint32_t Index) {
    Slot *Chunk = Chunks[Index >> ChunkBits].load(std::memory_order_acquire);
    return Chunk ? Chunk + Index % ChunkSize : nullptr;
  }

  Slot *slotOf(HandleT Handle) {
    auto Bits = reinterpret_cast<uintptr_t>(Handle);
    return Bits >> 56 == uint64_t(Kind) << 4 ? slotAt(Bits % MaxSlots)
                                             : nullptr;
  }

  OFFLOAD_HOT Slot *changeIfLive(HandleT Handle, uint64_t Change,
                                 uint64_t &Before) {
    Slot *Found = slotOf(Handle);
    if (LLVM_UNLIKELY(!Found))
      return nullptr;
    Before = Found->State.load(std::memory_order_relaxed);
    while (LLVM_LIKELY(isLive(Before, Handle)))
      if (Found->State.compare_exchange_weak(Before, Before + Change))
        return Found;
    return nullptr;
  }

  OFFLOAD_HOT Slot *pin(HandleT Handle, ThreadPins::Pin *&Record) {
    if (uint64_t Before = 0; CountsPins)
      return changeIfLive(Handle, 1, Before);
    Slot *Found = slotOf(Handle);
    if (LLVM_UNLIKELY(!Found))
      return nullptr;
    Record = &ThreadPins::push(Found);
    if (LLVM_LIKELY(isLive(Found->State, Handle)))
      return Found;
    unpin(*Found, Record);
    return nullptr;
  }

  OFFLOAD_HOT void unpin(Slot &Used, ThreadPins::Pin *Record) {
    if (CountsPins) {
      uint64_t Before = Used.State.fetch_sub(1, std::memory_order_acq_rel);
      if (LLVM_UNLIKELY((Before & (Dying | Pins)) == Dying + 1))
        recycleUnlessPinned(Used);
      return;
    }
    ThreadPins::pop(*Record);
    if (LLVM_UNLIKELY(Used.State & Dying))
      recycleUnlessPinned(Used);
  }

  /// The remover and each thread that lets go come here; one of them finds no
  /// pin left.
  [[gnu::cold, gnu::noinline]] void recycleUnlessPinned(Slot &Dead) {
    uint64_t State = Dead.State;
    if ((State & Dying) && (CountsPins || !ThreadPins::isPinned(&Dead)) &&
        Dead.State.compare_exchange_strong(State, State & ~Dying))
      recycle(Dead, State);
  }

  OFFLOAD_HOT void recycle(Slot &Dead, uint64_t State) {
    Dead.value().~T();
    Dead.State.store((State + MaxSlots) & Generation,
                     std::memory_order_release);
    if (CountsPins && !ThreadPins::SpareEventSlot && ThreadPins::mayKeepSpare())
      ThreadPins::SpareEventSlot = &Dead;
    else
      addFreeSlot(Dead);
  }

  [[gnu::noinline]] void addFreeSlot(Slot &Dead) {
    uint64_t Top = FreeTop.load(std::memory_order_relaxed);
    do
      Dead.NextFree.store(uint32_t(Top), std::memory_order_relaxed);
    while (!FreeTop.compare_exchange_weak(Top, newTop(Top, Dead.Index + 1),
                                          std::memory_order_release,
                                          std::memory_order_relaxed));
  }

  /// The upper half counts changes, so that a stale top never compares equal.
  static uint64_t newTop(uint64_t Top, uint32_t Link) {
    return ((Top >> 32) + 1) << 32 | Link;
  }

  Slot *takeFreeSlot() {
    if (CountsPins && ThreadPins::SpareEventSlot)
      return static_cast<Slot *>(
          std::exchange(ThreadPins::SpareEventSlot, nullptr));
    return takeListedSlot();
  }

  [[gnu::noinline]] Slot *takeListedSlot() {
    uint64_t Top = FreeTop.load(std::memory_order_acquire);
    while (uint32_t(Top) != 0) {
      Slot *Free = slotAt(uint32_t(Top) - 1);
      uint32_t Next = Free->NextFree.load(std::memory_order_relaxed);
      if (FreeTop.compare_exchange_weak(Top, newTop(Top, Next),
                                        std::memory_order_acquire))
        return Free;
    }
    return takeNewSlot();
  }

  [[gnu::noinline]] Slot *takeNewSlot() {
    uint64_t Index = NumTaken++;
    if (Index >= MaxSlots)
      return nullptr;
    if (!slotAt(Index)) {
      Slot *Chunk = new (std::nothrow) Slot[ChunkSize];
      if (!Chunk)
        return nullptr;
      for (uint32_t I = 0; I < ChunkSize; ++I)
        Chunk[I].Index = Index / ChunkSize * ChunkSize + I;
      Slot *None = nullptr;
      if (!Chunks[Index >> ChunkBits].compare_exchange_strong(None, Chunk))
        delete[] Chunk;
    }
    return slotAt(Index);
  }

  uint32_t numSlots() const { return std::min<uint64_t>(NumTaken, MaxSlots); }

  template <typename Visitor>
  void forEachLive(uint32_t First, uint32_t End, Visitor Visit) {
    for (uint32_t Index = First; Index < std::min(End, numSlots()); ++Index)
      if (Slot *Used = slotAt(Index))
        if (uint64_t State = Used->State; State & Live)
          Visit(*Used, handleOf(*Used, State));
  }

  alignas(64) std::atomic<uint64_t> FreeTop = 0;
  std::atomic<uint64_t> NumTaken = 0;
  alignas(64) std::atomic<Slot *> Chunks[MaxSlots / ChunkSize] = {};
};

} // namespace offload

#endif // OFFLOAD_RUNTIME_HANDLETABLE_H
