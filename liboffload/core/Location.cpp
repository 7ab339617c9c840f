// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/Location.h"

#include "core/Context.h"
#include "core/Runtime.h"

namespace offload {
namespace {

[[gnu::cold]] Error explainBadRange(const Block &Found, const void *Address,
                                    size_t Size, const char *Role) {
  if (!Found.isLive())
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "the {0} {1} lies in memory that has been freed", Role,
                     Address);
  return makeError(OL_ERRC_INVALID_SIZE,
                   "the {0}'s {1} bytes at {2} overrun the allocation of {3} "
                   "bytes at {4}",
                   Role, Size, Address, Found.Size,
                   static_cast<void *>(Found.Start));
}

Context *contextHolding(Device &Dev, const void *Address) {
  GenericContextTy *Native = Dev.Native->contextOf(Address);
  for (const Ref<Context> &Each : Dev.runtime().contexts())
    if (Each->Native.get() == Native)
      return Each.get();
  return nullptr;
}

OFFLOAD_HOT Expected<Location> locateRange(Runtime &Owner, const void *Address,
                                           size_t Size, Device *Claimed,
                                           const char *Role) {
  char *Start = static_cast<char *>(const_cast<void *>(Address));
  if (std::optional<Block> Ours = Owner.Addresses.find(Address)) {
    if (LLVM_UNLIKELY(!Ours->holds(Address, Size)))
      return explainBadRange(*Ours, Address, Size, Role);
    BlockPool &Pool = *Ours->Pool;
    if (Pool.Dev.Info.SharesHostMemory)
      return Location{Start, Start, Location::Kind::Unasked, nullptr, &Pool};
    constexpr Location::Kind Kinds[] = {Location::Kind::Pinned,
                                        Location::Kind::Device,
                                        Location::Kind::Managed};
    return Location{Start,
                    Start,
                    Kinds[Pool.Kind],
                    &Pool.Dev,
                    &Pool,
                    false,
                    Pool.Dev.Info.IsolatesContexts ? &Pool.Owner : nullptr};
  }

  if (LLVM_UNLIKELY(Size > UINTPTR_MAX - uintptr_t(Address) ||
                    Size > Region::MaxSize))
    return makeError(OL_ERRC_INVALID_SIZE,
                     "the {0}'s {1} bytes at {2} run past the end of the "
                     "address space",
                     Role, Size, Address);
  Location Foreign = {Start, Start, Location::Kind::Unasked};
  if (!Claimed || Claimed->Info.SharesHostMemory)
    return Foreign;
  if (Error Err = Foreign.ask(*Claimed, Size))
    return Err;
  if (Foreign.Where == Location::Kind::Pageable)
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "the {0}'s {1} bytes at {2} are not memory that {3} can "
                     "reach",
                     Role, Size, Address, StringRef(Claimed->Label));
  return Foreign;
}

} // namespace

OFFLOAD_HOT Expected<Location> Location::of(Runtime &Owner,
                                            const MemoryArgument &Given,
                                            const ExtentTy &Extent,
                                            const char *Role) {
  Expected<Location> Found = locateRange(
      Owner, Given.Address, Extent.span(Given.Pitches), Given.Claimed, Role);
  if (Found)
    Found->Pitches = Given.Pitches;
  return Found;
}

Error Location::ask(Device &Dev, size_t Size) {
  if (Where != Kind::Unasked || Dev.Info.SharesHostMemory)
    return Error::success();
  Registrations::Overlap Registered = Dev.Owner.Registered.find(Address, Size);
  ForeignMemory Answer =
      Registered.Mapped ? ForeignMemory::Pinned : ForeignMemory::Pageable;
  if (!Registered.Any)
    if (Error Err =
            Dev.escalate(Dev.Native->classify(Address, Size)).moveInto(Answer))
      return Err;

  constexpr Kind Kinds[] = {Kind::Pageable, Kind::Pinned, Kind::Device};
  Where = Kinds[size_t(Answer)];
  Home = Where == Kind::Pageable ? nullptr : &Dev;
  PartlyRegistered = Registered.Any && !Registered.Mapped;
  if (Registered.Mapped)
    Mapped = static_cast<char *>(Registered.Mapped);
  else if (Home && Dev.Info.IsolatesContexts)
    Scope = contextHolding(Dev, Address);
  return Error::success();
}

bool Location::isFixed() const {
  // The host's own allocations are pinned only by registering them.
  return Where == Kind::Device || (Pool && Home == &Pool->Dev);
}

bool Location::isNativeTo(const Queue &Line) const {
  return isNativeTo(Line.Dev, Line.Owner.get());
}

bool Location::isNativeTo(const Device &Dev, const Context *Within) const {
  if (Dev.Info.SharesHostMemory)
    return Where != Kind::Device;
  if (!Home || !Home->sharesDriverWith(Dev))
    return false;
  if (Scope && Scope != Within)
    return false;
  return isOnHost() || Home == &Dev || (!Scope && Where != Kind::Device) ||
         Dev.Native->canReach(*Home->Native);
}

Error runBlockingNear(const Location &Memory, Device &Dev,
                      llvm::function_ref<Error(Queue &)> Submit) {
  if (Memory.Pool && &Memory.Pool->Dev == &Dev)
    return Memory.Pool->Owner.runBlocking(Dev, Submit);
  if (Memory.Scope)
    return Memory.Scope->runBlocking(Dev, Submit);
  Expected<Ref<Context>> Fallback = Dev.defaultContext();
  if (!Fallback)
    return Fallback.takeError();
  return (*Fallback)->runBlocking(Dev, Submit);
}

} // namespace offload
