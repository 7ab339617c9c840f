// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/WorkList.h"

#include "support/Waiting.h"

namespace offload::amdgpu {
namespace {

/// More go back to the GPU's pool.
constexpr size_t MaxFreeSlots = 64;

} // namespace

WorkList::WorkList(System &Machine, GPU &Hardware, olx_priority_t Priority,
                   std::unique_ptr<Ring> Wrapped)
    : Machine(Machine), Hardware(Hardware), Api(Hardware.Api),
      Priority(Priority), Exposed(std::move(Wrapped)),
      IsExposed(Exposed != nullptr) {
  if (Exposed)
    Machine.HasWrappedRings = true;
  Machine.add(*this);
}

WorkList::~WorkList() {
  Machine.remove(*this);
  std::lock_guard Guard(Lock);
  retire();
  // Whatever is left has failed, and its rings go before its signals do.
  Hardware.Rings.forget(*this, LastBorrowed != nullptr);
  Hardware.Overflow.forget(this);
  Exposed.reset();
  while (First)
    retireFirst();
  while (FreeSlots)
    std::exchange(FreeSlots, FreeSlots->Next)->Release();
}

void WorkList::recycle(Slot &Ended) {
  Ended.Previous = nullptr;
  Ended.Awaited = nullptr;
  if (LLVM_UNLIKELY(!Ended.LargeBlock.empty()))
    Hardware.Slots.giveBack(std::exchange(Ended.LargeBlock, {}));
  if (Ended.References.load(std::memory_order_acquire) != 1 ||
      NumFree == MaxFreeSlots || Ended.doom())
    return Ended.Release();
  Ended.Next = std::exchange(FreeSlots, &Ended);
  ++NumFree;
}

void WorkList::retireFirst() {
  Slot &Ended = *std::exchange(First, First->Next);
  --NumPending;
  for (Slot **Mention : {&Last, &LastPacket, &LastBorrowed})
    if (*Mention == &Ended)
      *Mention = nullptr;
  recycle(Ended);
}

void WorkList::retire() {
  while (First && First->isDone())
    retireFirst();
}

bool WorkList::tryGiveUpRing() {
  std::unique_lock Guard(Lock, std::try_to_lock);
  if (!Guard || (LastBorrowed && !LastBorrowed->isDone()))
    return false;
  Borrowed = nullptr;
  LastBorrowed = nullptr;
  return true;
}

Expected<Ring *> WorkList::findRing() {
  if (LLVM_UNLIKELY(Exposed))
    return Exposed.get();
  if (LLVM_UNLIKELY(!Borrowed))
    if (Error Err = Hardware.Rings.borrow(*this, Priority).moveInto(Borrowed))
      return Err;
  return LLVM_LIKELY(Borrowed) ? Borrowed : Hardware.Overflow.open();
}

bool WorkList::send(Slot &Work, Ring &To, Packet &Main, bool ReadsItsPacket) {
  Main.Kernel.completion_signal = Work.Signal;
  if (LLVM_UNLIKELY(Last && Last->On != &To) && !Last->isDone())
    Work.Previous = Last;
  if (LLVM_UNLIKELY(&To != Borrowed && &To != Exposed.get())) {
    Hardware.Overflow.add(
        this, {Main, &Work, {Work.Previous, Work.Awaited}, ReadsItsPacket});
    LastPacket = &Work;
    return true;
  }

  bool IsSent = false;
  if (LLVM_LIKELY(!Work.Previous && !Work.Awaited)) {
    IsSent = To.tryPush(Main);
  } else {
    auto SignalOf = [](const SlotRef &Earlier) {
      return Earlier ? Earlier->Signal : hsa_signal_t();
    };
    Packet Both[] = {
        Packet::barrier(SignalOf(Work.Previous), SignalOf(Work.Awaited)), Main};
    if (Main.isBarrier())
      Both[0].Barrier.completion_signal = Work.Signal;
    IsSent = To.tryPush({Both, Main.isBarrier() ? 1U : 2U});
  }
  if (LLVM_UNLIKELY(!IsSent))
    return false;
  Work.On = &To;
  LastPacket = &Work;
  if (&To == Borrowed)
    LastBorrowed = &Work;
  return true;
}

Expected<bool> WorkList::trySubmit(SendFn Send) {
  // A failed GPU's rings are about to go. The caller finds out why.
  if (LLVM_UNLIKELY(Hardware.fault() || Failed))
    return false;
  if (!FreeSlots || NumPending >= Hardware.RingSize)
    retire();
  if (LLVM_UNLIKELY(NumPending >= Hardware.RingSize))
    return false;
  Slot *Work = FreeSlots;
  if (LLVM_LIKELY(Work)) {
    FreeSlots = Work->Next;
    --NumFree;
  } else if (Error Err = Hardware.Slots.take().moveInto(Work)) {
    return Err;
  }
  Work->Next = nullptr;
  Work->On = nullptr;
  Api.hsa_signal_silent_store_relaxed(Work->Signal, 1);

  Expected<bool> IsSent = Send(*Work);
  if (LLVM_UNLIKELY(!IsSent || !*IsSent)) {
    Api.hsa_signal_silent_store_relaxed(Work->Signal, 0);
    recycle(*Work);
    return IsSent;
  }
  (Last ? Last->Next : First) = Work;
  Last = Work;
  ++NumPending;
  return true;
}

Error WorkList::checkHealth() {
  Machine.poll();
  if (Error Err = Machine.check(Hardware))
    return Err;
  std::lock_guard Guard(Lock);
  return Failed ? strandedBy(*Failed) : Error::success();
}

Error WorkList::submit(SendFn Send) {
  for (PollingPace Pace;; Pace.pause()) {
    std::unique_lock Guard(Lock);
    Expected<bool> IsSent = trySubmit(Send);
    Guard.unlock();
    if (LLVM_LIKELY(!IsSent || *IsSent))
      return IsSent.takeError();
    if (Error Err = checkHealth())
      return Err;
  }
}

Expected<bool> WorkList::sendKernel(Slot &Work, const LaunchTy &Launch) {
  const auto &Kernel = *static_cast<AMDGPUKernelTy *>(Launch.Kernel);
  Expected<Ring *> To = findRing();
  if (!To)
    return To.takeError();
  char *Block = Work.Block;
  if (LLVM_UNLIKELY(Kernel.BlockSize > Slot::BlockSize)) {
    if (Error Err = Hardware.Slots.takeBlock(Kernel.BlockSize)
                        .moveInto(Work.LargeBlock))
      return Err;
    Block = Work.LargeBlock.data();
  }
  Packet Main;
  if (Error Err = Kernel.prepare(Launch, Block, *(*To)->Native, Main))
    return Err;
  if (LLVM_LIKELY(!Launch.Cooperative))
    return send(Work, **To, Main, Kernel.Record.ReadsItsPacket);

  std::lock_guard Guard(Hardware.CooperativeLock);
  if (SlotRef &Rival = Hardware.LastCooperative;
      Rival && Rival != Last && !Rival->isDone() && !Rival->doom())
    Work.Awaited = Rival;
  if (!send(Work, **To, Main, Kernel.Record.ReadsItsPacket))
    return false;
  Hardware.LastCooperative = &Work;
  return true;
}

Expected<bool> WorkList::sendCopy(Slot &Work, CopyEngines::Request Copy) {
  if (Last && !Last->isDone())
    Work.Previous = Last;
  Copy.Queue = this;
  Copy.Gate = LastPacket;
  return Hardware.Engines.submit(Copy, Work);
}

Error WorkList::submitCopy(SendFn Send) {
  if (Error Err = coverForeignPackets())
    return Err;
  if (Error Err = submit(Send))
    return Err;
  return IsExposed.load(std::memory_order_relaxed) ? submitBarrier(nullptr)
                                                   : Error::success();
}

Expected<bool> WorkList::sendBarrier(Slot &Work, Slot *Awaited) {
  // Under the lock, so that a failure is seen here or spreads to this wait.
  if (const Fault *Cause = Awaited ? Awaited->doom() : nullptr)
    return strandedBy(*Cause);
  Expected<Ring *> To = findRing();
  if (!To)
    return To.takeError();
  Work.Awaited = Awaited;
  Packet Main = Packet::barrier();
  return send(Work, **To, Main, false);
}

Error WorkList::submitBarrier(Slot *Awaited) {
  return submit([&](Slot &Work) { return sendBarrier(Work, Awaited); });
}

Error WorkList::coverForeignPackets() {
  if (LLVM_LIKELY(!IsExposed.load(std::memory_order_relaxed)))
    return Error::success();
  std::unique_lock Guard(Lock);
  bool IsNeeded = Exposed->hasForeignPackets();
  Guard.unlock();
  return IsNeeded ? submitBarrier(nullptr) : Error::success();
}

Error WorkList::mark(AMDGPUMarkerTy &Marker) {
  if (Marker.IsTimed)
    return submit([&](Slot &Work) {
      Expected<bool> IsSent = sendBarrier(Work, nullptr);
      if (IsSent && *IsSent)
        Marker.record(&Work);
      return IsSent;
    });
  if (Error Err = coverForeignPackets())
    return Err;
  std::lock_guard Guard(Lock);
  Marker.record(Last);
  return Error::success();
}

Expected<bool> WorkList::hasPendingWork() {
  std::unique_lock Guard(Lock);
  bool IsUncovered = LLVM_UNLIKELY(Exposed) && !Hardware.fault() &&
                     Exposed->hasForeignPackets();
  if (IsUncovered)
    if (Error Err = trySubmit([&](Slot &Work) {
                      return sendBarrier(Work, nullptr);
                    }).takeError())
      return Err;
  retire();
  bool IsPending = First || IsUncovered;
  // Only once the work before it has ended, since its memory may then be freed.
  const Fault *Cause = First ? First->Stranded.load() : nullptr;
  Guard.unlock();
  if (IsPending)
    Machine.poll();
  if (Error Err = Machine.check(Hardware))
    return Err;
  if (LLVM_UNLIKELY(Cause))
    return strandedBy(*Cause);
  return IsPending;
}

bool WorkList::strandDependentWork() {
  std::lock_guard Guard(Lock);
  bool IsNew = false;
  const Fault *Cause = nullptr;
  for (Slot *Pending = First; Pending && !Hardware.fault();
       Pending = Pending->Next) {
    if (!Cause && Pending->Awaited && !Pending->Awaited->isDone())
      Cause = Pending->Awaited->doom();
    if (Cause && !Pending->Stranded) {
      Pending->Stranded = Failed = Cause;
      IsNew = true;
    }
  }
  return IsNew;
}

void WorkList::haltIfFailed() {
  std::lock_guard Guard(Lock);
  if (Exposed && Hardware.fault())
    Exposed->halt();
}

void WorkList::watchWrappedRing() {
  std::lock_guard Guard(Lock);
  // Without pending work, or after a failure, the handle may be gone.
  if (!Hardware.fault() && !Failed && Last && !Last->isDone() && Exposed &&
      Exposed->isWrapped() && Exposed->looksStopped())
    Hardware.fail(OL_ERRC_UNKNOWN,
                  "a wrapped ring has stopped, as after a trap");
}

Error WorkList::expose() {
  std::unique_lock Guard(Lock);
  if (Exposed)
    return Error::success();
  if (Error Err = Ring::create(Hardware, Priority).moveInto(Exposed))
    return Err;
  IsExposed = true;
  retire();
  if (!First)
    return Error::success();
  // What the caller writes to the ring must follow the work that is elsewhere.
  Guard.unlock();
  return submitBarrier(nullptr);
}

} // namespace offload::amdgpu
