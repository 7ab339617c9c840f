// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "memory/ContextMemory.h"

#include "core/Context.h"
#include "core/Runtime.h"

namespace offload {
namespace {

constexpr size_t MaxPendingLimit = size_t(256) << 20;
/// The limit holds this many batches, and this many blocks of any size, so that
/// the device still has work when the oldest has passed.
constexpr size_t BatchesInFlight = 4;

constexpr const char *KindNames[] = {"host", "device", "managed"};

[[gnu::cold]] Error explainBadFree(const std::optional<Block> &Found,
                                   const Context &Owner, void *Address) {
  if (!Found)
    return makeError(OL_ERRC_NOT_FOUND,
                     "{0} is not an allocation of this library, or has been "
                     "freed already",
                     Address);
  if (&Found->Pool->Owner != &Owner)
    return makeError(OL_ERRC_NOT_FOUND, "{0} belongs to another context",
                     Address);
  if (Found->isLive() && Found->Start != Address)
    return makeError(OL_ERRC_NOT_FOUND,
                     "{0} is not the start of an allocation; the nearest "
                     "starts at {1}",
                     Address, static_cast<void *>(Found->Start));
  return makeError(OL_ERRC_NOT_FOUND, "{0} has been freed already", Address);
}

} // namespace

ContextMemory::ContextMemory(Context &Owner)
    : Owner(Owner), Addresses(Owner.Owner.Owner.Addresses),
      PendingLimit(std::min<size_t>(
          MaxPendingLimit, Owner.Devices.front()->Info.MemorySize / 16)) {}

OFFLOAD_HOT Expected<void *>
ContextMemory::allocate(BlockPool &Pool, size_t Size, size_t Alignment) {
  const Device &Dev = Pool.Dev;
  if (Error Err = Dev.Fault.check())
    return Err;
  if (LLVM_UNLIKELY(Alignment > BlockPool::MinAlignment &&
                    Alignment > Dev.Info.MaxAlignment))
    return makeError(OL_ERRC_UNSUPPORTED,
                     "an alignment of {0} is above the {1} that {2} can give",
                     Alignment, Dev.Info.MaxAlignment, StringRef(Dev.Label));
  if (LLVM_UNLIKELY(Size > Region::MaxSize))
    return makeError(OL_ERRC_OUT_OF_RESOURCES,
                     "{0} bytes are more than any device has", Size);
  if (LLVM_UNLIKELY(ShouldSeal.load(std::memory_order_relaxed)))
    seal();
  if (void *Warm = Pool.tryAllocate(Size, Alignment); LLVM_LIKELY(Warm))
    return Warm;

  Expected<void *> Address = allocateSlowly(Pool, Size, Alignment);
  if (!Address)
    return withContext(Address.takeError(),
                       "allocating {0} bytes of {1} memory for {2}", Size,
                       KindNames[Pool.Kind], Dev.Label);
  return Address;
}

Expected<void *> ContextMemory::allocateSlowly(BlockPool &Pool, size_t Size,
                                               size_t Alignment) {
  if (KeptBlocks::BlockList Finished = Kept.takeFinishedNowAndThen();
      !Finished.empty()) {
    release(Finished);
    if (void *Reused = Pool.tryAllocate(Size, Alignment))
      return Reused;
  }
  size_t Limit = std::max(PendingLimit, BatchesInFlight * Size);
  while (PendingBytes != 0) {
    seal();
    if (!reclaimOldest(PendingBytes >= Limit))
      break;
    if (void *Reused = Pool.tryAllocate(Size, Alignment))
      return Reused;
  }
  // Polling may have found a failure.
  if (Error Err = Pool.Dev.Fault.check())
    return Err;
  Expected<void *> Address = Pool.grow(Size, Alignment);
  if (Address)
    return Address;
  if (Error Err = Address.takeError(); codeOf(Err) != OL_ERRC_OUT_OF_RESOURCES)
    return Err;
  return allocateUnderPressure(Pool, Size, Alignment);
}

Expected<void *> ContextMemory::allocateUnderPressure(BlockPool &Pool,
                                                      size_t Size,
                                                      size_t Alignment) {
  reclaimAll();
  if (void *Reused = Pool.tryAllocate(Size, Alignment))
    return Reused;
  for (const Ref<Context> &Each : Pool.Dev.runtime().contexts())
    if (DeviceResources *Resources = Each->findResources(Pool.Dev))
      Each->Memory.trim(*Resources);
  return Pool.grow(Size, Alignment);
}

BlockPool::Usage ContextMemory::usage(BlockPool &Pool) {
  release(Kept.takeFinished());
  reclaimPassed();
  return Pool.usage();
}

void ContextMemory::trim(DeviceResources &Resources) {
  reclaimAll();
  for (BlockPool &Cached : Resources.Pools)
    Cached.trim();
}

OFFLOAD_HOT Expected<Block> ContextMemory::markFree(void *Address) {
  std::optional<Block> Found = Addresses.find(Address);
  uint64_t State = 0;
  if (LLVM_LIKELY(Found && Found->Start == Address &&
                  &Found->Pool->Owner == &Owner))
    State = Found->Home->States[Found->Index].exchange(0);
  if (LLVM_UNLIKELY(State == 0))
    return explainBadFree(Found, Owner, Address);
  if (LLVM_UNLIKELY(State & Region::Watched))
    Owner.Owner.Owner.Watches.noteFree(Address);
  return *Found;
}

OFFLOAD_HOT void ContextMemory::release(const Block &Freed) {
  if (!Owner.Queues.mayBeBusy() || !defer(Freed))
    Freed.Pool->giveBack(*Freed.Home, Freed.Index);
  if (PendingBytes.load(std::memory_order_relaxed) != 0)
    reclaimPassed();
}

void ContextMemory::release(const KeptBlocks::BlockList &Freed) {
  for (const Block &Each : Freed)
    release(Each);
}

OFFLOAD_HOT Error ContextMemory::free(void *Address) {
  Expected<Block> Freed = markFree(Address);
  if (LLVM_LIKELY(Freed))
    release(*Freed);
  return Freed.takeError();
}

Expected<void *> ContextMemory::allocateOn(Queue &Line, BlockPool &Pool,
                                           size_t Size) {
  if (Error Err = Line.Fault.check())
    return Err;
  if (Size <= Region::MaxSize)
    if (void *Reused = Kept.reuse(Line, Pool, Size))
      return Reused;
  return allocate(Pool, Size, 1);
}

Error ContextMemory::freeOn(Queue &Line, void *Address) {
  Expected<Block> Freed = markFree(Address);
  if (!Freed)
    return Freed.takeError();
  if (Line.isIdle())
    Freed->Pool->giveBack(*Freed->Home, Freed->Index);
  else if (&Freed->Pool->Dev != &Line.Dev || Line.Fault.get())
    release(*Freed);
  else
    release(Kept.keep(Line, *Freed));
  return Error::success();
}

/// Gives false if no queue is busy after all.
bool ContextMemory::defer(const Block &Freed) {
  FenceList Fences, Lasting;
  // Taken under the lock, so that they cover the ones that they replace.
  std::lock_guard Guard(Lock);
  Owner.Queues.fenceNewWork(Fences, Lasting);
  for (Fence &Each : Lasting) {
    Batches.emplace_back().Fences.push_back(std::move(Each));
    EndOfLasting = numBatches();
  }
  if (Fences.empty() && EndOfLasting <= NumReclaimed)
    return false;
  bool Held = llvm::any_of(Fences, std::mem_fn(&Fence::isHeld));
  // Blocks that need not wait for host code stay apart from those that must.
  if (numBatches() == std::max({NumReclaimed, NumSealed, EndOfLasting}) ||
      (Held && !Batches.back().Held) ||
      (!Fences.empty() &&
       llvm::all_of(Batches.back().Fences, std::mem_fn(&Fence::hasPassed))))
    Batches.emplace_back();
  Batch &Open = Batches.back();
  Open.Blocks.emplace_back(Freed.Home, Freed.Index);
  Open.Bytes += Freed.Home->BlockSize;
  Open.Held |= Held;
  Open.Fences.swap(Fences);
  PendingBytes += Freed.Home->BlockSize;
  if (Open.Bytes >= PendingLimit / BatchesInFlight)
    ShouldSeal = true;
  return true;
}

/// Seals a batch, or the oldest if that one has passed, and calls \p Update on
/// its fences with no lock held, so that frees go on meanwhile. Gives false if
/// there is no batch.
bool ContextMemory::updateBatch(uint64_t Number,
                                llvm::function_ref<bool(FenceList &)> Update) {
  std::unique_lock Guard(Lock);
  Number = std::max(Number, NumReclaimed);
  if (Number >= numBatches())
    return false;
  NumSealed = std::max(NumSealed, Number + 1);
  FenceList Fences = Batches[Number - NumReclaimed].Fences;
  Guard.unlock();
  bool Outcome = Update(Fences);
  Guard.lock();
  if (Number >= NumReclaimed)
    Batches[Number - NumReclaimed].Fences.swap(Fences);
  Guard.unlock();
  return Outcome;
}

void ContextMemory::seal() {
  ShouldSeal = false;
  std::unique_lock Guard(Lock);
  uint64_t Number = std::max(NumSealed, NumReclaimed), End = numBatches();
  Guard.unlock();
  for (; Number < End; ++Number)
    updateBatch(Number, [](FenceList &Fences) {
      llvm::for_each(Fences, std::mem_fn(&Fence::arm));
      return true;
    });
}

void ContextMemory::reclaimPassed() {
  while (true) {
    std::unique_lock Guard(Lock);
    if (Batches.empty() ||
        !llvm::all_of(Batches.front().Fences, std::mem_fn(&Fence::hasPassed)))
      return;
    Batch Passed = std::move(Batches.front());
    Batches.pop_front();
    ++NumReclaimed;
    PendingBytes -= Passed.Bytes;
    // Under the lock, so that whoever finds no batch finds its blocks.
    for (auto [Home, Index] : Passed.Blocks)
      Home->Pool.load()->giveBack(*Home, Index);
    if (Passed.Blocks.empty())
      Owner.Queues.forgetIfIdle(*Passed.Fences.front().Line);
    Guard.unlock();
  }
}

bool ContextMemory::reclaimOldest(bool Wait) {
  bool Passed = updateBatch(0, [&](FenceList &Fences) {
    if (llvm::any_of(Fences, std::mem_fn(&Fence::isHeld)))
      return false;
    if (!Wait)
      return llvm::all_of(Fences, std::mem_fn(&Fence::poll));
    llvm::for_each(Fences, std::mem_fn(&Fence::arm));
    llvm::for_each(Fences, std::mem_fn(&Fence::wait));
    return llvm::all_of(Fences, std::mem_fn(&Fence::hasPassed));
  });
  reclaimPassed();
  return Passed;
}

void ContextMemory::reclaimAll() {
  release(Kept.takeAll());
  while (reclaimOldest(true)) {
  }
}

void ContextMemory::clear() {
  Kept.takeAll();
  std::deque<Batch> Forgotten;
  std::lock_guard Guard(Lock);
  Forgotten.swap(Batches);
  NumReclaimed += Forgotten.size();
  PendingBytes = 0;
}

} // namespace offload
