// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Chooses the path of a copy.

#include "core/Context.h"
#include "core/Runtime.h"
#include "core/Transfers.h"

#include "llvm/Support/MathExtras.h"

namespace offload {
namespace {

using Kind = Location::Kind;

/// For a copy between two drivers, or two contexts that are isolated.
constexpr size_t MaxBounceSize = size_t(64) << 20;

struct CheckedCopy {
  Location To;
  Location From;
  ExtentTy Extent;
};

Error submitCopy(Queue &Line, CheckedCopy &Copy);

Error copyThroughHost(const CheckedCopy &Copy);

Error copyBlocking(CheckedCopy Copy) {
  auto &[To, From, Extent] = Copy;
  if (To.isOnHost() && From.isOnHost()) {
    copyRows(To.Address, To.Pitches, From.Address, From.Pitches, Extent);
    return Error::success();
  }
  if (To.Where == Kind::Device && From.Where == Kind::Device &&
      !To.isNativeTo(*From.Home, From.Scope))
    return copyThroughHost(Copy);
  const Location &OnDevice = To.Where > From.Where ? To : From;
  return runBlockingNear(OnDevice, *OnDevice.Home,
                         [&](Queue &Line) { return submitCopy(Line, Copy); });
}

Error copyThroughHost(const CheckedCopy &Copy) {
  std::unique_ptr<char[]> Buffer(new (std::nothrow) char[MaxBounceSize]);
  if (!Buffer)
    return makeError(OL_ERRC_OUT_OF_RESOURCES,
                     "the host has no memory for a copy between two drivers");
  Location Bounce = {Buffer.get(), Buffer.get(), Kind::Pageable};
  Pieces Parts(Copy.Extent, MaxBounceSize);
  for (size_t Index = 0; Index < Parts.size(); ++Index) {
    Pieces::Piece Part = Parts[Index];
    Bounce.Pitches = Part.Extent.tightPitches();
    if (Error Err = copyBlocking({Bounce, Copy.From.at(Part), Part.Extent}))
      return Err;
    if (Error Err = copyBlocking({Copy.To.at(Part), Bounce, Part.Extent}))
      return Err;
  }
  return Error::success();
}

/// For ends that the queue's own driver cannot, or should not, be given.
Error submitHostCopy(Queue &Line, const CheckedCopy &Copy) {
  // The memory may be freed, and its pool cleared, before the step runs.
  auto KeepAlive = [](const Location &End) {
    return Ref<Context>(End.Pool ? &End.Pool->Owner : End.Scope);
  };
  return Line.submitCopyStep(
      [Copy, Alive = std::pair(KeepAlive(Copy.To), KeepAlive(Copy.From))](
          Queue &Self) -> Expected<StepResult> {
        if (Error Err = Self.drain())
          return Err;
        if (Error Err = copyBlocking(Copy))
          return Err;
        return StepResult::Complete;
      },
      false);
}

auto nativeCopy(const CheckedCopy &Copy, const Device &Dev) {
  return [To = Copy.To.asEndFor(Dev), From = Copy.From.asEndFor(Dev),
          Extent = Copy.Extent](GenericQueueTy &Native) {
    return LLVM_LIKELY(Extent.isOneRow())
               ? Native.copy(To, From, Extent.Width)
               : Native.copyStrided(To, From, Extent);
  };
}

Error askAboutEnds(CheckedCopy &Copy, Device &Dev) {
  for (Location *End : {&Copy.To, &Copy.From})
    if (Error Err = End->ask(Dev, Copy.Extent.span(End->Pitches)))
      return Err;
  return Error::success();
}

/// Drivers block the caller for a copy within the host.
bool suitsDriver(const CheckedCopy &Copy, const Queue &Line) {
  return Copy.To.isNativeTo(Line) && Copy.From.isNativeTo(Line) &&
         (Line.Dev.Info.SharesHostMemory || !Copy.To.isOnHost() ||
          !Copy.From.isOnHost());
}

Error submitCopy(Queue &Line, CheckedCopy &Copy) {
  Device &Dev = Line.Dev;
  auto &[To, From, Extent] = Copy;
  // The driver does a small upload better, whatever the source turns out to be.
  if (Extent.Width <= Dev.Info.MaxInlineUpload && Extent.isOneRow() &&
      To.Where == Kind::Device && To.Home == &Dev &&
      From.Where <= Kind::Pageable &&
      !Dev.Owner.Registered.find(From.Address, Extent.Width).Any)
    return Line.submit(nativeCopy(Copy, Dev));

  if (Error Err = askAboutEnds(Copy, Dev))
    return Err;
  if (suitsDriver(Copy, Line))
    return Line.submit(nativeCopy(Copy, Dev));

  bool IsUpload = To.isNativeTo(Line);
  const Location &Near = IsUpload ? To : From;
  const Location &Far = IsUpload ? From : To;
  if (!Near.isNativeTo(Line) || Near.isOnHost() || Far.Where == Kind::Device)
    return submitHostCopy(Line, Copy);

  // A held step would let the caller's native work overtake the copy.
  if (Line.isExposed() && Extent.isOneRow() && !Far.PartlyRegistered &&
      !Far.Scope)
    if (Expected<bool> Taken = Line.submitUnlessHolding(nativeCopy(Copy, Dev));
        !Taken || *Taken)
      return Taken.takeError();

  Staging &Lanes = Line.Resources.Lanes;
  Staging::Copy Staged = {Near.asEndFor(Dev), Far.Address, Far.Pitches, Extent};
  if (!IsUpload)
    return Lanes.submitDownload(Line, Staged);
  return Line.submitCopyStep(
      [&Lanes, Staged](Queue &Self) -> Expected<StepResult> {
        if (Error Err = Lanes.upload(Self, Staged))
          return Err;
        return StepResult::Issued;
      },
      true);
}

/// Gives nothing if there is nothing to copy.
OFFLOAD_HOT Expected<std::optional<CheckedCopy>>
checkCopy(Runtime &Owner, const CopyRequest &Request) {
  auto &[To, From, Extent] = Request;
  if (Extent.isEmpty())
    return std::nullopt;
  Expected<Location> Target = Location::of(Owner, To, Extent, "destination");
  if (!Target)
    return Target.takeError();
  Expected<Location> Source = Location::of(Owner, From, Extent, "source");
  if (!Source)
    return Source.takeError();

  CheckedCopy Copy = {*Target, *Source, Extent};
  if (!Extent.isOneRow())
    simplify(Copy.Extent, Copy.To.Pitches, Copy.From.Pitches);
  if (LLVM_LIKELY(!overlap(Copy.To.Address, Copy.To.Pitches, Copy.From.Address,
                           Copy.From.Pitches, Copy.Extent)))
    return Copy;
  if (To.Address == From.Address && Copy.To.Pitches == Copy.From.Pitches)
    return std::nullopt;
  return makeError(OL_ERRC_INVALID_ARGUMENT,
                   "the {0} bytes at {1} and those at {2} overlap",
                   Extent.bytes(), To.Address, From.Address);
}

Error checkAndSubmitCopy(Runtime &Owner, Queue *Line,
                         const CopyRequest &Request) {
  if (Line && Line->Fault.get())
    return Line->Fault.check();
  Expected<std::optional<CheckedCopy>> Copy = checkCopy(Owner, Request);
  if (!Copy || !*Copy)
    return Copy.takeError();
  if (LLVM_LIKELY(Line))
    return submitCopy(*Line, **Copy);
  return Owner.observeBlocking({"copy", nullptr, Request.Extent.bytes()},
                               [&] { return copyBlocking(**Copy); });
}

[[gnu::noinline]] Error copyDiverted(Runtime &Owner, Queue &Line,
                                     const CopyRequest &Request) {
  Expected<std::optional<CheckedCopy>> Checked = checkCopy(Owner, Request);
  if (!Checked || !*Checked)
    return Checked ? Line.Fault.check() : Checked.takeError();
  CheckedCopy &Copy = **Checked;
  if (Error Err = askAboutEnds(Copy, Line.Dev))
    return Err;
  Operation Work = {{"copy", nullptr, Request.Extent.bytes()},
                    [&Owner, Request](Queue &On) {
                      return checkAndSubmitCopy(Owner, &On, Request);
                    },
                    nullptr,
                    {Request.To.Address, Request.From.Address}};
  if (suitsDriver(Copy, Line) && Copy.To.isFixed() && Copy.From.isFixed())
    Work.Issue = nativeCopy(Copy, Line.Dev);
  return Line.Detour.submit(Line, std::move(Work));
}

} // namespace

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

Error copyMemory(Runtime &Owner, Queue *Line, const CopyRequest &Request) {
  return Line && LLVM_UNLIKELY(Line->Detour.isActive())
             ? copyDiverted(Owner, *Line, Request)
             : checkAndSubmitCopy(Owner, Line, Request);
}

} // namespace offload
