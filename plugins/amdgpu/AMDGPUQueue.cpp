// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/AMDGPUQueue.h"

#include "amdgpu/AMDGPUMarker.h"
#include "common/Waiting.h"

namespace offload::amdgpu {
namespace {

/// More go back to the GPU's pool.
constexpr size_t MaxSpareSlots = 64;

} // namespace

AMDGPUQueueTy::AMDGPUQueueTy(AMDGPUDeviceTy &Device, olx_priority_t Priority,
                             std::unique_ptr<Ring> Wrapped)
    : Device(Device), Home(Device.Home), Api(Device.Api), Priority(Priority),
      Exposed(std::move(Wrapped)), IsExposed(Exposed != nullptr) {
  Home.Machine.add(*this);
}

AMDGPUQueueTy::~AMDGPUQueueTy() {
  Home.Machine.remove(*this);
  std::lock_guard Guard(Lock);
  retire();
  // Whatever is left has failed, and its rings go before its signals do.
  Home.Rings.forget(*this, LastBorrowed != nullptr);
  Home.Overflow.forget(this);
  Exposed.reset();
  while (First)
    retireFirst();
  while (Spare)
    std::exchange(Spare, Spare->Next)->Release();
  if (Bounce)
    Api.hsa_amd_memory_pool_free(Bounce);
}

void AMDGPUQueueTy::recycle(Slot &Ended) {
  Ended.Previous = nullptr;
  Ended.Awaited = nullptr;
  if (LLVM_UNLIKELY(!Ended.LargeBlock.empty()))
    Home.Slots.giveBack(std::exchange(Ended.LargeBlock, {}));
  if (Ended.References.load(std::memory_order_acquire) != 1 ||
      NumSpare == MaxSpareSlots || Ended.doom())
    return Ended.Release();
  Ended.Next = std::exchange(Spare, &Ended);
  ++NumSpare;
}

void AMDGPUQueueTy::retireFirst() {
  Slot &Ended = *std::exchange(First, First->Next);
  --NumPending;
  for (Slot **Mention : {&Last, &LastPacket, &LastBorrowed})
    if (*Mention == &Ended)
      *Mention = nullptr;
  recycle(Ended);
}

void AMDGPUQueueTy::retire() {
  while (First && First->isDone())
    retireFirst();
}

bool AMDGPUQueueTy::tryGiveUpRing() {
  std::unique_lock Guard(Lock, std::try_to_lock);
  if (!Guard || (LastBorrowed && !LastBorrowed->isDone()))
    return false;
  Borrowed = nullptr;
  LastBorrowed = nullptr;
  return true;
}

Expected<Ring *> AMDGPUQueueTy::findRing() {
  if (LLVM_UNLIKELY(Exposed))
    return Exposed.get();
  if (LLVM_UNLIKELY(!Borrowed))
    if (Error Err = Home.Rings.borrow(*this, Priority).moveInto(Borrowed))
      return Err;
  return LLVM_LIKELY(Borrowed) ? Borrowed : Home.Overflow.open();
}

bool AMDGPUQueueTy::send(Slot &Own, Ring &To, Packet &Main,
                         bool ReadsItsPacket) {
  Main.Kernel.completion_signal = Own.Signal;
  if (LLVM_UNLIKELY(Last && Last->On != &To) && !Last->isDone())
    Own.Previous = Last;
  if (LLVM_UNLIKELY(&To != Borrowed && &To != Exposed.get())) {
    Home.Overflow.add(
        this, {Main, &Own, {Own.Previous, Own.Awaited}, ReadsItsPacket});
    LastPacket = &Own;
    return true;
  }

  bool IsSent = false;
  if (LLVM_LIKELY(!Own.Previous && !Own.Awaited)) {
    IsSent = To.tryPush(Main);
  } else {
    auto SignalOf = [](const SlotRef &Work) {
      return Work ? Work->Signal : hsa_signal_t();
    };
    Packet Both[] = {
        Packet::barrier(SignalOf(Own.Previous), SignalOf(Own.Awaited)), Main};
    if (Main.isBarrier())
      Both[0].Barrier.completion_signal = Own.Signal;
    IsSent = To.tryPush({Both, Main.isBarrier() ? 1U : 2U});
  }
  if (LLVM_UNLIKELY(!IsSent))
    return false;
  Own.On = &To;
  LastPacket = &Own;
  if (&To == Borrowed)
    LastBorrowed = &Own;
  return true;
}

Expected<bool> AMDGPUQueueTy::trySubmit(SendFn Send) {
  // A failed GPU's rings are about to go. The caller finds out why.
  if (LLVM_UNLIKELY(Home.fault() || Spoilt))
    return false;
  if (!Spare || NumPending >= Home.RingSize)
    retire();
  if (LLVM_UNLIKELY(NumPending >= Home.RingSize))
    return false;
  Slot *Own = Spare;
  if (LLVM_LIKELY(Own)) {
    Spare = Own->Next;
    --NumSpare;
  } else if (Error Err = Home.Slots.take().moveInto(Own)) {
    return Err;
  }
  Own->Next = nullptr;
  Own->On = nullptr;
  Api.hsa_signal_silent_store_relaxed(Own->Signal, 1);

  Expected<bool> IsSent = Send(*Own);
  if (LLVM_UNLIKELY(!IsSent || !*IsSent)) {
    Api.hsa_signal_silent_store_relaxed(Own->Signal, 0);
    recycle(*Own);
    return IsSent;
  }
  (Last ? Last->Next : First) = Own;
  Last = Own;
  ++NumPending;
  return true;
}

Error AMDGPUQueueTy::checkHealth() {
  Home.Machine.poll();
  if (Error Err = Device.check())
    return Err;
  std::lock_guard Guard(Lock);
  return Spoilt ? strandedBy(*Spoilt) : Error::success();
}

Error AMDGPUQueueTy::submit(SendFn Send) {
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

Expected<bool> AMDGPUQueueTy::sendKernel(Slot &Own,
                                         const AMDGPUKernelTy &Kernel,
                                         const LaunchTy &Launch) {
  Expected<Ring *> To = findRing();
  if (!To)
    return To.takeError();
  char *Block = Own.Block;
  if (LLVM_UNLIKELY(Kernel.BlockSize > Slot::BlockSize)) {
    if (Error Err =
            Home.Slots.takeBlock(Kernel.BlockSize).moveInto(Own.LargeBlock))
      return Err;
    Block = Own.LargeBlock.data();
  }
  Packet Main;
  if (Error Err = Kernel.prepare(Launch, Block, *(*To)->Native, Main))
    return Err;
  if (LLVM_LIKELY(!Launch.Cooperative))
    return send(Own, **To, Main, Kernel.Record.ReadsItsPacket);

  std::lock_guard Guard(Home.CooperativeLock);
  if (SlotRef &Rival = Home.LastCooperative;
      Rival && Rival != Last && !Rival->isDone() && !Rival->doom())
    Own.Awaited = Rival;
  if (!send(Own, **To, Main, Kernel.Record.ReadsItsPacket))
    return false;
  Home.LastCooperative = &Own;
  return true;
}

Error AMDGPUQueueTy::launch(GenericKernelTy &Kernel, const LaunchTy &Launch) {
  return submit([&](Slot &Own) {
    return sendKernel(Own, static_cast<AMDGPUKernelTy &>(Kernel), Launch);
  });
}

Expected<bool> AMDGPUQueueTy::sendBarrier(Slot &Own, Slot *Awaited) {
  // Under the lock, so that a failure is seen here or spreads to this wait.
  if (const Fault *Cause = Awaited ? Awaited->doom() : nullptr)
    return strandedBy(*Cause);
  Expected<Ring *> To = findRing();
  if (!To)
    return To.takeError();
  Own.Awaited = Awaited;
  Packet Main = Packet::barrier();
  return send(Own, **To, Main, false);
}

Error AMDGPUQueueTy::submitBarrier(Slot *Awaited) {
  return submit([&](Slot &Own) { return sendBarrier(Own, Awaited); });
}

Error AMDGPUQueueTy::waitFor(GenericMarkerTy &Marker) {
  Slot *Awaited = static_cast<AMDGPUMarkerTy &>(Marker).work();
  if (!Awaited || Awaited->isDone())
    return Device.check();
  return submitBarrier(Awaited);
}

Error AMDGPUQueueTy::coverForeignPackets() {
  if (LLVM_LIKELY(!IsExposed.load(std::memory_order_relaxed)))
    return Error::success();
  std::unique_lock Guard(Lock);
  bool IsNeeded = Exposed->hasForeignPackets();
  Guard.unlock();
  return IsNeeded ? submitBarrier(nullptr) : Error::success();
}

Error AMDGPUQueueTy::mark(GenericMarkerTy &Generic) {
  auto &Marker = static_cast<AMDGPUMarkerTy &>(Generic);
  if (Marker.IsTimed)
    return submit([&](Slot &Own) {
      Expected<bool> IsSent = sendBarrier(Own, nullptr);
      if (IsSent && *IsSent)
        Marker.record(&Own);
      return IsSent;
    });
  if (Error Err = coverForeignPackets())
    return Err;
  std::lock_guard Guard(Lock);
  Marker.record(Last);
  return Error::success();
}

Expected<bool> AMDGPUQueueTy::hasPendingWork() {
  std::unique_lock Guard(Lock);
  bool IsUncovered =
      LLVM_UNLIKELY(Exposed) && !Home.fault() && Exposed->hasForeignPackets();
  if (IsUncovered)
    if (Error Err = trySubmit([&](Slot &Own) {
                      return sendBarrier(Own, nullptr);
                    }).takeError())
      return Err;
  retire();
  bool IsPending = First || IsUncovered;
  // Only once the work before it has ended, since its memory may then be freed.
  const Fault *Cause = First ? First->Stranded.load() : nullptr;
  Guard.unlock();
  if (IsPending)
    Home.Machine.poll();
  if (Error Err = Device.check())
    return Err;
  if (LLVM_UNLIKELY(Cause))
    return strandedBy(*Cause);
  return IsPending;
}

bool AMDGPUQueueTy::strandDependentWork() {
  std::lock_guard Guard(Lock);
  bool IsNew = false;
  const Fault *Cause = nullptr;
  for (Slot *Each = First; Each && !Home.fault(); Each = Each->Next) {
    if (!Cause && Each->Awaited && !Each->Awaited->isDone())
      Cause = Each->Awaited->doom();
    if (Cause && !Each->Stranded) {
      Each->Stranded = Spoilt = Cause;
      IsNew = true;
    }
  }
  return IsNew;
}

void AMDGPUQueueTy::haltIfFailed() {
  std::lock_guard Guard(Lock);
  if (Exposed && Home.fault())
    Exposed->halt();
}

Error AMDGPUQueueTy::expose() {
  std::unique_lock Guard(Lock);
  if (Exposed)
    return Error::success();
  if (Error Err = Ring::create(Home, Home.RingSize, Priority).moveInto(Exposed))
    return Err;
  IsExposed = true;
  retire();
  if (!First)
    return Error::success();
  // What the caller writes to the ring must follow the work that is elsewhere.
  Guard.unlock();
  return submitBarrier(nullptr);
}

Expected<void *> AMDGPUQueueTy::nativeHandle() {
  Error Err = expose();
  if (Err && !IsExposed)
    return Err;
  // A failure of the queue stays with it, for the next call to return.
  llvm::consumeError(std::move(Err));
  return Exposed->Native;
}

Error AMDGPUQueueTy::runNative(llvm::function_ref<void(void *)> Enqueue) {
  if (Error Err = expose())
    return Err;
  Enqueue(Exposed->Native);
  return coverForeignPackets();
}

} // namespace offload::amdgpu
