// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "command/Transfers.h"

namespace offload {

Error checkPitches(PitchesTy &Pitches, const ExtentTy &Extent,
                   const char *Role) {
  if (Extent.isEmpty())
    return Error::success();
  if (Extent.Height == 1)
    Pitches.Row = Extent.Width;
  if (Pitches.Row < Extent.Width)
    return makeError(OL_ERRC_INVALID_SIZE,
                     "the {0}'s row pitch of {1} is below the width of {2}",
                     Role, Pitches.Row, Extent.Width);
  size_t SliceSize = llvm::SaturatingMultiply(Pitches.Row, Extent.Height);
  if (Extent.Depth == 1)
    Pitches.Slice = SliceSize;
  if (Pitches.Slice < SliceSize)
    return makeError(OL_ERRC_INVALID_SIZE,
                     "the {0}'s slice pitch of {1} is below {2} rows with a "
                     "pitch of {3}",
                     Role, Pitches.Slice, Extent.Height, Pitches.Row);
  if (llvm::SaturatingMultiply(Pitches.Slice, Extent.Depth) > Region::MaxSize)
    return makeError(OL_ERRC_INVALID_SIZE,
                     "an extent of {0}x{1}x{2} overflows with the {3}'s "
                     "pitches of {4} and {5}",
                     Extent.Width, Extent.Height, Extent.Depth, Role,
                     Pitches.Row, Pitches.Slice);
  return Error::success();
}

OFFLOAD_HOT Expected<std::optional<Copy>> checkCopy(Locator &Memory,
                                                    const MemoryArgument &To,
                                                    const MemoryArgument &From,
                                                    ExtentTy Extent) {
  if (Extent.isEmpty())
    return std::nullopt;
  Expected<Location> Target = Memory.locate(To, Extent, "destination");
  if (!Target)
    return Target.takeError();
  Expected<Location> Source = Memory.locate(From, Extent, "source");
  if (!Source)
    return Source.takeError();
  if (!Extent.isOneRow())
    simplify(Extent, Target->Pitches, Source->Pitches);
  if (LLVM_LIKELY(!overlap(Target->Address, Target->Pitches, Source->Address,
                           Source->Pitches, Extent)))
    return Copy{*Target, *Source, Extent};
  if (To.Address == From.Address && Target->Pitches == Source->Pitches)
    return std::nullopt;
  return makeError(OL_ERRC_INVALID_ARGUMENT,
                   "the {0} bytes at {1} and those at {2} overlap",
                   Extent.bytes(), To.Address, From.Address);
}

OFFLOAD_HOT Expected<std::optional<Fill>> checkFill(Locator &Memory,
                                                    const MemoryArgument &To,
                                                    ArrayRef<uint8_t> Pattern,
                                                    ExtentTy Extent) {
  if (Extent.isEmpty())
    return std::nullopt;
  Expected<Location> Target = Memory.locate(To, Extent, "destination");
  if (!Target)
    return Target.takeError();
  if (PitchesTy Same = Target->Pitches; !Extent.isOneRow())
    simplify(Extent, Target->Pitches, Same);
  return Fill{*Target, Extent, Pattern};
}

std::optional<Prefetch> checkPrefetch(Locator &Memory, const Device &Dev,
                                      const Prefetch &Asked) {
  std::optional<Block> Ours = Memory.Addresses.find(Asked.Address);
  bool CannotApply = Ours && (Ours->Pool->Kind != OL_ALLOC_TYPE_MANAGED ||
                              !Ours->Pool->Dev.sharesDriverWith(Dev) ||
                              !Ours->holds(Asked.Address, Asked.Size));
  if (!Asked.Address || Asked.Size == 0 || CannotApply ||
      Dev.Info.SharesHostMemory)
    return std::nullopt;
  return Asked;
}

OFFLOAD_HOT Error fitTo(const Timeline &Q, Locator &Memory, Copy &Work) {
  using Kind = Location::Kind;
  Device &Dev = Q.Dev;
  auto &[To, From, Extent, Way] = Work;
  // The driver does a small upload better, whatever the source turns out to be.
  if (Extent.Width <= Dev.Info.MaxInlineUpload && Extent.isOneRow() &&
      To.Where == Kind::Device && To.Dev == &Dev &&
      From.Where <= Kind::Pageable &&
      !Memory.registrationsOf(Dev.Plugin)
           .find(From.Address, Extent.Width, Dev)
           .Any) {
    Way = Copy::Path::Inline;
    return Error::success();
  }
  for (Location *End : {&To, &From})
    if (Error Err = Memory.ask(*End, Dev, Extent))
      return Err;

  const bool ReachesTo = To.isNativeTo(Dev, Q.Ctx.get());
  const bool ReachesFrom = From.isNativeTo(Dev, Q.Ctx.get());
  const Location &Near = ReachesTo ? To : From, &Far = ReachesTo ? From : To;
  // A GPU's driver would block the caller for a copy within the host.
  if (ReachesTo && ReachesFrom)
    Way = Dev.Info.SharesHostMemory || !To.isOnHost() || !From.isOnHost()
              ? Copy::Path::Driver
              : Copy::Path::Host;
  else if ((!ReachesTo && !ReachesFrom) || Near.isOnHost() ||
           Far.Where == Kind::Device)
    Way = Copy::Path::Host;
  else
    Way = ReachesTo ? Copy::Path::Upload : Copy::Path::Download;
  return Error::success();
}

OFFLOAD_HOT Error fitTo(const Timeline &Q, Locator &Memory, Fill &Work) {
  Device &Dev = Q.Dev;
  Location &To = Work.To;
  if (Error Err = Memory.ask(To, Dev, Work.Extent))
    return Err;
  void *Address = To.Address;
  if (To.Where == Location::Kind::Device && To.Dev != &Dev)
    return makeError(OL_ERRC_INVALID_DEVICE,
                     "{0} is memory of {1}, but the queue is on {2}", Address,
                     To.Dev->Label, Dev.Label);
  if (To.Scope && To.Scope != Q.Ctx.get())
    return makeError(OL_ERRC_INVALID_CONTEXT,
                     "{0} is memory of another context, which the queues of "
                     "{1} cannot fill",
                     Address, Dev.Label);
  if (!To.isNativeTo(Dev, Q.Ctx.get()) &&
      !(To.isCallers() && Dev.Info.HasHostsMemory))
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "{0} is not memory that {1} can reach", Address,
                     Dev.Label);
  return Error::success();
}

} // namespace offload
