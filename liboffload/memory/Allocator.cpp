// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "memory/Allocator.h"

namespace offload {
namespace {

constexpr size_t MaxPendingBytes = size_t(256) << 20;
constexpr const char *KindNames[] = {"host", "device", "managed"};

[[gnu::cold]] Error explainBadFree(const std::optional<Block> &Found,
                                   const ContextBase &Ctx, void *Address) {
  if (!Found)
    return makeError(OL_ERRC_NOT_FOUND,
                     "{0} is not an allocation of this library, or has been "
                     "freed already",
                     Address);
  if (&Found->Pool->Ctx != &Ctx)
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

Allocator::Allocator(ContextBase &Ctx, BusySet &Busy,
                     const AddressMap &Addresses, BlockWatches &Watches,
                     uint64_t DeviceMemory)
    : Ctx(Ctx), Busy(Busy), Addresses(Addresses), Watches(Watches),
      Deferred(Busy, std::min<size_t>(MaxPendingBytes, DeviceMemory / 16)) {}

OFFLOAD_HOT Expected<void *> Allocator::allocate(BlockPool &Pool, size_t Size,
                                                 size_t Alignment) {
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
  Deferred.sealIfLarge();
  const BlockRequest Request = {Size, Alignment, Busy.numHeld()};
  if (void *Warm = Pool.tryAllocate(Request); LLVM_LIKELY(Warm))
    return Warm;
  Expected<void *> Address = allocateSlowly(Pool, Request);
  if (!Address)
    return withContext(Address.takeError(),
                       "allocating {0} bytes of {1} memory for {2}", Size,
                       KindNames[Pool.Kind], Dev.Label);
  return Address;
}

Expected<void *> Allocator::allocateSlowly(BlockPool &Pool,
                                           const BlockRequest &Request) {
  if (Kept.numQueues() != 0 && KeptLooks.isDue(Kept.numQueues()))
    release(Kept.take(/*OnlyFinished=*/true));
  void *Reused = nullptr;
  Deferred.reclaimUntil(Request.Size, [&] {
    return (Reused = Pool.tryAllocate(Request)) != nullptr;
  });
  if (Reused)
    return Reused;
  // Polling may have found a failure.
  if (Error Err = Pool.Dev.Fault.check())
    return Err;
  Expected<void *> Address = Pool.grow(Request);
  if (Address)
    return Address;
  if (Error Err = Address.takeError(); codeOf(Err) != OL_ERRC_OUT_OF_RESOURCES)
    return Err;

  reclaim(/*Wait=*/true);
  if ((Reused = Pool.tryAllocate(Request)))
    return Reused;
  for (const Ref<ContextBase> &Any : Pool.Dev.Env.contexts())
    Any->trim(Pool.Dev);
  return Pool.grow(Request);
}

void Allocator::reclaim(bool Wait) {
  release(Kept.take(/*OnlyFinished=*/!Wait));
  Deferred.reclaimAll(Wait);
}

OFFLOAD_HOT Expected<std::optional<Block>> Allocator::markFree(void *Address) {
  std::optional<Block> Found = Addresses.find(Address);
  uint64_t State = 0;
  if (LLVM_LIKELY(Found && Found->Start == Address &&
                  &Found->Pool->Ctx == &Ctx))
    State = Found->Slab->Slots[Found->Index].State.exchange(0);
  if (LLVM_UNLIKELY(State == 0))
    return explainBadFree(Found, Ctx, Address);
  if (LLVM_UNLIKELY(State & Region::Watched) && isKeptByGraph(*Found))
    return std::nullopt;
  return Found;
}

bool Allocator::isKeptByGraph(const Block &Freed) {
  const std::shared_ptr<BlockWatches::Keeper> Keeper =
      Watches.noteFree(Freed.Start);
  if (Keeper)
    Keeper->Release = [this, Freed, Alive = Ref<ContextBase>(&Ctx)] {
      Deferred.release(Freed);
    };
  return Keeper != nullptr;
}

void Allocator::release(const QueueOrderedFrees::BlockList &Freed) {
  for (const Block &Next : Freed)
    Deferred.release(Next);
}

OFFLOAD_HOT Error Allocator::free(void *Address) {
  Expected<std::optional<Block>> Freed = markFree(Address);
  if (LLVM_LIKELY(Freed && *Freed))
    Deferred.release(**Freed);
  return Freed.takeError();
}

Expected<void *> Allocator::allocateOn(Timeline &Q, BlockPool &Pool,
                                       size_t Size) {
  if (Error Err = Q.Counts.Fault.check())
    return Err;
  if (Size <= Region::MaxSize)
    if (void *Reused = Kept.reuse(Q, Pool, {Size, 1}))
      return Reused;
  return allocate(Pool, Size, 1);
}

Error Allocator::freeOn(Timeline &Q, void *Address) {
  Expected<std::optional<Block>> Marked = markFree(Address);
  if (!Marked || !*Marked)
    return Marked.takeError();
  const Block &Freed = **Marked;
  if (Q.Counts.isIdle())
    Freed.Pool->giveBack(*Freed.Slab, Freed.Index);
  else if (&Freed.Pool->Dev != &Q.Dev || Q.Counts.Fault.get())
    Deferred.release(Freed);
  else
    release(Kept.keep(Q, Freed));
  return Error::success();
}

} // namespace offload
