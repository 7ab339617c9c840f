// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "command/Location.h"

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

ContextBase *contextWith(const GenericContextTy *Native, Environment &Env) {
  for (const Ref<ContextBase> &Ctx : Env.contexts())
    if (Ctx->Native.get() == Native)
      return Ctx.get();
  return nullptr;
}

} // namespace

bool Location::isNativeTo(const Device &User, const ContextBase *Within) const {
  if (User.Info.SharesHostMemory)
    return Where != Kind::Device;
  if (!Dev || !Dev->sharesDriverWith(User) || (Scope && Scope != Within))
    return false;
  return isOnHost() || Dev == &User || (!Scope && Where != Kind::Device) ||
         User.Native->canReach(*Dev->Native);
}

OFFLOAD_HOT Expected<Location> Locator::locate(const MemoryArgument &Given,
                                               const ExtentTy &Extent,
                                               const char *Role) {
  using enum Location::Kind;
  char *Start = static_cast<char *>(Given.Address);
  const size_t Size = Extent.span(Given.Pitches);
  Location Found = {.Address = Start,
                    .Mapped = Start,
                    .Where = Unasked,
                    .Pitches = Given.Pitches};
  if (std::optional<Block> Ours = Addresses.find(Start)) {
    if (LLVM_UNLIKELY(!Ours->holds(Start, Size)))
      return explainBadRange(*Ours, Start, Size, Role);
    BlockPool &Pool = *(Found.Pool = Ours->Pool);
    if (Pool.Dev.Info.SharesHostMemory)
      return Found;
    constexpr Location::Kind Kinds[] = {Pinned, Device, Managed};
    Found.Where = Kinds[Pool.Kind];
    Found.Dev = &Pool.Dev;
    Found.Scope = Pool.Dev.Info.IsolatesContexts ? &Pool.Ctx : nullptr;
    return Found;
  }

  if (LLVM_UNLIKELY(Size > UINTPTR_MAX - uintptr_t(Start) ||
                    Size > Region::MaxSize))
    return makeError(OL_ERRC_INVALID_SIZE,
                     "the {0}'s {1} bytes at {2} run past the end of the "
                     "address space",
                     Role, Size, Given.Address);
  if (!Given.Claimed || Given.Claimed->Info.SharesHostMemory)
    return Found;
  if (Error Err = ask(Found, *Given.Claimed, Extent))
    return Err;
  if (Found.Where == Pageable && !Given.Claimed->Info.HasHostsMemory)
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "the {0}'s {1} bytes at {2} are not memory that {3} can "
                     "reach",
                     Role, Size, Given.Address,
                     StringRef(Given.Claimed->Label));
  return Found;
}

bool Locator::isForeign(const char *Address, Device &Dev) {
  // It may point just behind a block.
  if (Addresses.find(Address) || Addresses.find(Address - 1) ||
      registrationsOf(Dev.Plugin).find(Address, 1, Dev).Mapped ||
      Programs.findVariable(Address))
    return false;
  const auto Known =
      llvm::expectedToStdOptional(Dev.Native->locate(Address, 1));
  return !Known || registrationsOf(Dev.Plugin).find(Address, 1, Dev).Any ||
         Known->Kind != ForeignMemoryTy::Pageable;
}

bool Locator::mayBePageable(const char *Address, Device &Dev) {
  if (Addresses.find(Address))
    return false;
  if (Dev.Info.SharesHostMemory)
    return true;
  const auto Known =
      llvm::expectedToStdOptional(Dev.Native->locate(Address, 1));
  return !Known || Known->Kind == ForeignMemoryTy::Pageable;
}

Error Locator::ask(Location &Range, Device &Dev, const ExtentTy &Extent) {
  using Kind = Location::Kind;
  if (Range.Where != Kind::Unasked || (Range.Pool && Dev.Info.SharesHostMemory))
    return Error::success();
  const size_t Size = Extent.span(Range.Pitches);
  const Registrations::Overlap Known =
      registrationsOf(Dev.Plugin).find(Range.Address, Size, Dev);
  if (Dev.Info.SharesHostMemory) {
    Range.Where = Known.Any || Programs.findVariable(Range.Address)
                      ? Kind::Pinned
                      : Kind::Pageable;
    return Error::success();
  }

  ForeignMemoryTy Answer = {Known.Mapped ? ForeignMemoryTy::Pinned
                                         : ForeignMemoryTy::Pageable};
  if (!Known.Any)
    if (Error Err =
            Dev.failDeviceIfFatal(Dev.Native->locate(Range.Address, Size))
                .moveInto(Answer))
      return Err;
  constexpr Kind Kinds[] = {Kind::Pageable, Kind::Pinned, Kind::Device,
                            Kind::Device};
  Range.Where = Kinds[Answer.Kind];
  Range.Dev = Range.Where == Kind::Pageable ? nullptr : &Dev;
  Range.PartlyRegistered = Known.Any && !Known.Mapped;
  if (Known.Mapped)
    Range.Mapped = static_cast<char *>(Known.Mapped);
  else if (Range.Dev && Answer.Context)
    Range.Scope = contextWith(Answer.Context, Dev.Env);
  return Error::success();
}

Expected<bool> Locator::isAccessible(const void *Address, size_t Size,
                                     Device &Dev, const ContextBase *Within) {
  if (std::optional<Block> Ours = Addresses.find(Address))
    return Ours->holds(Address, Size) &&
           (!Within || &Ours->Pool->Ctx == Within) &&
           Ours->Pool->isReachableFrom(Dev);
  if (std::optional<SymbolUse> Variable = Programs.findVariable(Address)) {
    const Symbol &Found = Variable->Target;
    return Size <= Found.Global.Size -
                       (uintptr_t(Address) - uintptr_t(Found.Global.Address)) &&
           (!Within || Found.Prog.Ctx == Within) && &Found.Dev == &Dev;
  }
  if (Size > UINTPTR_MAX - uintptr_t(Address))
    return false;
  if (Registrations::Overlap Known =
          registrationsOf(Dev.Plugin).find(Address, Size, Dev);
      Known.Any)
    return Known.Mapped == Address || Dev.Info.ReachesPageableMemory;
  Expected<ForeignMemoryTy> Foreign =
      Dev.failDeviceIfFatal(Dev.Native->locate(Address, Size));
  if (!Foreign)
    return Foreign.takeError();
  if (Foreign->Kind == ForeignMemoryTy::Pageable)
    return Dev.Info.ReachesPageableMemory;
  return Foreign->IsOwn && (!Within || !Foreign->Context ||
                            Foreign->Context == Within->Native.get());
}

} // namespace offload
