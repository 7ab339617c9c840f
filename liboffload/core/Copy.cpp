// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Chooses the path of a copy.

#include "core/Context.h"
#include "core/Location.h"
#include "core/Runtime.h"
#include "core/Transfers.h"

#include <cstring>

namespace offload {
namespace {

using Kind = Location::Kind;

/// For a copy between two drivers, or two contexts that are isolated.
constexpr size_t MaxBounceSize = size_t(64) << 20;

Error submitCopy(Queue &Line, Location To, Location From, size_t Size);

Error copyThroughHost(const Location &To, const Location &From, size_t Size);

Error copyBlocking(const Location &To, const Location &From, size_t Size) {
  if (To.isOnHost() && From.isOnHost()) {
    std::memcpy(To.Address, From.Address, Size);
    return Error::success();
  }
  if (To.Where == Kind::Device && From.Where == Kind::Device &&
      !To.isNativeTo(*From.Home, From.Scope))
    return copyThroughHost(To, From, Size);
  const Location &OnDevice = To.Where > From.Where ? To : From;
  return runBlockingNear(OnDevice, *OnDevice.Home, [&](Queue &Line) {
    return submitCopy(Line, To, From, Size);
  });
}

Error copyThroughHost(const Location &To, const Location &From, size_t Size) {
  std::unique_ptr<char[]> Buffer(new (std::nothrow) char[MaxBounceSize]);
  if (!Buffer)
    return makeError(OL_ERRC_OUT_OF_RESOURCES,
                     "the host has no memory for a copy between two drivers");
  Location Bounce = {Buffer.get(), Buffer.get(), Kind::Pageable};
  for (size_t Done = 0; Done < Size; Done += MaxBounceSize) {
    size_t Part = std::min(MaxBounceSize, Size - Done);
    if (Error Err = copyBlocking(Bounce, From.offsetBy(Done), Part))
      return Err;
    if (Error Err = copyBlocking(To.offsetBy(Done), Bounce, Part))
      return Err;
  }
  return Error::success();
}

/// For ends that the queue's own driver cannot, or should not, be given.
Error submitHostCopy(Queue &Line, const Location &To, const Location &From,
                     size_t Size) {
  // The memory may be freed, and its pool cleared, before the step runs.
  auto KeepAlive = [](const Location &End) {
    return Ref<Context>(End.Pool ? &End.Pool->Owner : End.Scope);
  };
  return Line.submitCopyStep(
      [To, From, Size, Alive = std::pair(KeepAlive(To), KeepAlive(From))](
          Queue &Self) -> Expected<StepResult> {
        if (Error Err = Self.drain())
          return Err;
        if (Error Err = copyBlocking(To, From, Size))
          return Err;
        return StepResult::Complete;
      },
      false);
}

Error submitCopy(Queue &Line, Location To, Location From, size_t Size) {
  Device &Dev = Line.Dev;
  auto NativeCopy = [&] {
    return [ToEnd = To.asEndFor(Dev), FromEnd = From.asEndFor(Dev),
            Size](GenericQueueTy &Native) {
      return Native.copy(ToEnd, FromEnd, Size);
    };
  };

  // The driver does a small upload better, whatever the source turns out to be.
  if (Size <= Dev.Info.MaxInlineUpload && To.Where == Kind::Device &&
      To.Home == &Dev && From.Where <= Kind::Pageable &&
      !Dev.Owner.Registered.find(From.Address, Size).Any)
    return Line.submit(NativeCopy());

  for (Location *End : {&To, &From})
    if (Error Err = End->ask(Dev, Size))
      return Err;
  // Drivers block the caller for a copy within the host.
  if (To.isOnHost() && From.isOnHost() && !Dev.Info.SharesHostMemory)
    return submitHostCopy(Line, To, From, Size);
  if (To.isNativeTo(Line) && From.isNativeTo(Line))
    return Line.submit(NativeCopy());

  bool IsUpload = To.isNativeTo(Line);
  const Location &Near = IsUpload ? To : From;
  const Location &Far = IsUpload ? From : To;
  if (!Near.isNativeTo(Line) || Near.isOnHost() || Far.Where == Kind::Device)
    return submitHostCopy(Line, To, From, Size);

  // A held step would let the caller's native work overtake the copy.
  if (Line.isExposed() && !Far.PartlyRegistered && !Far.Scope)
    if (Expected<bool> Taken = Line.submitUnlessHolding(NativeCopy());
        !Taken || *Taken)
      return Taken.takeError();

  Staging &Lanes = Line.Resources.Lanes;
  if (!IsUpload)
    return Lanes.submitDownload(Line, To.Address, From.asEndFor(Dev), Size);
  return Line.submitCopyStep(
      [&Lanes, ToEnd = To.asEndFor(Dev), Source = From.Address,
       Size](Queue &Self) -> Expected<StepResult> {
        if (Error Err = Lanes.upload(Self, ToEnd, Source, Size))
          return Err;
        return StepResult::Issued;
      },
      true);
}

} // namespace

Error copyMemory(Runtime &Owner, Queue *Line, void *To, Device *ToDevice,
                 const void *From, Device *FromDevice, size_t Size) {
  if (Line && (Size == 0 || Line->Fault.get()))
    return Line->Fault.check();
  if (Size == 0)
    return Error::success();
  Expected<Location> Target =
      Location::of(Owner, To, Size, ToDevice, "destination");
  if (!Target)
    return Target.takeError();
  Expected<Location> Source =
      Location::of(Owner, From, Size, FromDevice, "source");
  if (!Source)
    return Source.takeError();

  auto [Low, High] = std::minmax({uintptr_t(To), uintptr_t(From)});
  if (Low == High)
    return Error::success();
  if (LLVM_UNLIKELY(High - Low < Size))
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "the {0} bytes at {1} and those at {2} overlap", Size, To,
                     From);
  return Line ? submitCopy(*Line, *Target, *Source, Size)
              : copyBlocking(*Target, *Source, Size);
}

} // namespace offload
