// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/WorkList.h"

#include "support/Waiting.h"

namespace offload::amdgpu {
namespace {

/// More go back to the GPU's pool.
constexpr size_t MaxFreeSlots = 64;
/// What one slot takes at most.
constexpr size_t MaxRun = 64, MaxArgumentsOfARun = size_t(64) << 10;

const AMDGPUKernelTy &kernelOf(const LaunchTy &Launch) {
  return *static_cast<const AMDGPUKernelTy *>(Launch.Kernel);
}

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
  if (Exposed && First)
    Exposed->markStuck();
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

bool WorkList::send(Slot &Work, Ring &To, llvm::MutableArrayRef<Packet> Packets,
                    bool ReadsItsPacket) {
  Packet &Main = Packets.back();
  Main.Kernel.completion_signal = Work.Signal;
  if (LLVM_UNLIKELY(Last && Last->On != &To) && !Last->isDone())
    Work.Previous = Last;
  if (LLVM_UNLIKELY(!isOwn(To))) {
    Hardware.Overflow.add(
        this, {Main, &Work, {Work.Previous, Work.Awaited}, ReadsItsPacket});
    LastPacket = &Work;
    return true;
  }

  bool IsSent = false;
  if (LLVM_LIKELY(!Work.Previous && !Work.Awaited)) {
    IsSent = To.tryPush(Packets);
  } else {
    auto SignalOf = [](const SlotRef &Earlier) {
      return Earlier ? Earlier->Signal : hsa_signal_t();
    };
    llvm::SmallVector<Packet, 2> All = {
        Packet::barrier(SignalOf(Work.Previous), SignalOf(Work.Awaited))};
    if (Main.isBarrier())
      All[0].Barrier.completion_signal = Work.Signal;
    else
      llvm::append_range(All, Packets);
    IsSent = To.tryPush(All);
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

/// A block is aligned to its size, and has a byte to spare for publish.
Expected<char *> WorkList::blockFor(Slot &Work, size_t Size) {
  Size += Hardware.HasArgumentsOnDevice;
  if (LLVM_LIKELY(Size <= Slot::BlockSize))
    return Work.Block;
  if (Error Err = Hardware.Slots.takeBlock(Size).moveInto(Work.LargeBlock))
    return Err;
  return Work.LargeBlock.data();
}

/// Writes to the GPU's memory are combined, and may be on their way when the
/// doorbell arrives. A read does not pass them.
void WorkList::publish(char *BlockEnd) const {
  if (!Hardware.HasArgumentsOnDevice)
    return;
  volatile char *Last = BlockEnd;
  fenceCombinedWrites();
  *Last = 0;
  fenceCombinedWrites();
  [[maybe_unused]] const char Arrived = *Last;
}

Expected<bool> WorkList::sendKernel(Slot &Work, const LaunchTy &Launch) {
  const AMDGPUKernelTy &Kernel = kernelOf(Launch);
  Expected<Ring *> To = findRing();
  if (!To)
    return To.takeError();
  Expected<char *> Block =
      blockFor(Work, std::max(Kernel.BlockSize, Kernel.BlockAlignment));
  if (!Block)
    return Block.takeError();
  Packet Main;
  if (Error Err = Kernel.prepare(Launch, *Block, *(*To)->Native, Main))
    return Err;
  publish(*Block + Kernel.BlockSize);
  if (LLVM_LIKELY(!Kernel.takesTurns(Launch)))
    return send(Work, **To, Main, Kernel.Record.ReadsItsPacket);

  std::lock_guard Guard(Hardware.TurnsLock);
  if (SlotRef &Rival = Hardware.LastTurn;
      Rival && Rival != Last && !Rival->isDone() && !Rival->doom())
    Work.Awaited = Rival;
  if (!send(Work, **To, Main, Kernel.Record.ReadsItsPacket))
    return false;
  Hardware.LastTurn = &Work;
  return true;
}

Expected<bool> WorkList::sendKernels(Slot &Work,
                                     ArrayRef<DeviceCommand> &Launches) {
  Expected<Ring *> To = findRing();
  if (!To)
    return To.takeError();
  size_t Count = 0, Size = 0, Alignment = 0, Offsets[MaxRun];
  for (const DeviceCommand &Next : Launches.take_front(
           isOwn(**To) ? std::min<size_t>(MaxRun, (*To)->Native->size / 2)
                       : 0)) {
    const LaunchTy &Launch = std::get<LaunchTy>(Next);
    const AMDGPUKernelTy &Kernel = kernelOf(Launch);
    const size_t Offset = llvm::alignToPowerOf2(Size, Kernel.BlockAlignment);
    if (Kernel.takesTurns(Launch) ||
        Offset + Kernel.BlockSize >= MaxArgumentsOfARun)
      break;
    Offsets[Count++] = Offset;
    Size = Offset + Kernel.BlockSize;
    Alignment = std::max<size_t>(Alignment, Kernel.BlockAlignment);
  }
  if (Count < 2) {
    Expected<bool> IsSent =
        sendKernel(Work, std::get<LaunchTy>(Launches.front()));
    Launches = Launches.drop_front(IsSent && *IsSent ? 1 : 0);
    return IsSent;
  }

  Expected<char *> Block = blockFor(Work, std::max(Size, Alignment));
  if (!Block)
    return Block.takeError();
  // From gfx12 HIP too acquires at system scope between kernels.
  const hsa_fence_scope_t Between = Hardware.Target.generation() >= 12
                                        ? HSA_FENCE_SCOPE_SYSTEM
                                        : HSA_FENCE_SCOPE_AGENT;
  Packet Run[MaxRun];
  for (size_t Index = 0; Index < Count; ++Index) {
    const LaunchTy &Launch = std::get<LaunchTy>(Launches[Index]);
    if (Error Err = kernelOf(Launch).prepare(Launch, *Block + Offsets[Index],
                                             *(*To)->Native, Run[Index]))
      return Err;
    Run[Index].Kernel.header = Packet::header(
        HSA_PACKET_TYPE_KERNEL_DISPATCH,
        Index == 0 ? HSA_FENCE_SCOPE_SYSTEM : Between,
        Index + 1 == Count ? HSA_FENCE_SCOPE_SYSTEM : HSA_FENCE_SCOPE_AGENT);
  }
  publish(*Block + Size);
  if (!send(Work, **To, {Run, Count}, false))
    return false;
  Launches = Launches.drop_front(Count);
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

Error WorkList::submitAside(llvm::function_ref<Error(hsa_signal_t)> Start) {
  Expected<Slot *> Taken = Hardware.Slots.take();
  if (!Taken)
    return Taken.takeError();
  const SlotRef Aside = *Taken;
  Aside->Release();
  Api.hsa_signal_silent_store_relaxed(Aside->Signal, 1);
  if (Error Err = Start(Aside->Signal)) {
    Api.hsa_signal_silent_store_relaxed(Aside->Signal, 0);
    return Err;
  }
  return submitBarrier(Aside.get());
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
