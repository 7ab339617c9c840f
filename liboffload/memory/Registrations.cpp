// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "memory/Registrations.h"

namespace offload {

Registrations::RangeMap::iterator
Registrations::firstOverlapping(uintptr_t Start, size_t Size) {
  auto After = Ranges.upper_bound(Start);
  if (After != Ranges.begin())
    if (auto Before = std::prev(After);
        Start - Before->first < Before->second.Size)
      return Before;
  return After != Ranges.end() && After->first - Start < Size ? After
                                                              : Ranges.end();
}

Registrations::Overlap Registrations::findOverlap(uintptr_t Start, size_t Size,
                                                  const Device *User) {
  std::lock_guard Guard(MapLock);
  auto Found = firstOverlapping(Start, Size);
  if (Found == Ranges.end())
    return {};
  size_t Offset = Start - Found->first;
  if (Start < Found->first || Size > Found->second.Size - Offset ||
      (User && !Found->second.isPinnedFor(*User)))
    return {true};
  return {true, reinterpret_cast<void *>(Found->second.Mapped + Offset)};
}

Expected<std::optional<Registrations::Range>>
Registrations::pinNew(Device &Dev, void *Address, size_t Size, bool Pin) {
  Range AlreadyPinned = {Size, uintptr_t(Address), {}};
  if (std::optional<Block> Ours = Addresses.find(Address)) {
    const Device &Holder = Ours->Pool->Dev;
    if (!Ours->holds(Address, Size))
      return makeError(OL_ERRC_INVALID_ARGUMENT,
                       "the range is freed, or overruns its allocation");
    if (Ours->Pool->Kind == OL_ALLOC_TYPE_DEVICE &&
        !Holder.Info.SharesHostMemory)
      return makeError(OL_ERRC_INVALID_ARGUMENT,
                       "the range is device memory of {0}", Holder.Label);
    if (Holder.sharesDriverWith(Dev))
      return AlreadyPinned;
  }
  Expected<ForeignMemoryTy> Known =
      Dev.failDeviceIfFatal(Dev.Native->locate(Address, Size));
  if (!Known)
    return Known.takeError();
  if (Known->Kind == ForeignMemoryTy::Pinned)
    return AlreadyPinned;
  if (Known->Kind != ForeignMemoryTy::Pageable)
    return makeError(OL_ERRC_INVALID_ARGUMENT, "the range is device memory");
  if (!Pin)
    return std::nullopt;
  Expected<void *> Mapped =
      Dev.failDeviceIfFatal(Dev.Native->pin(Address, Size));
  if (!Mapped)
    return Mapped.takeError();
  return Range{Size, uintptr_t(*Mapped), {&Dev}};
}

/// Such devices all see it at the host's address.
Error Registrations::pinForAnother(Device &Dev, uintptr_t Start, Range &Known) {
  if (Error Err =
          Dev.failDeviceIfFatal(
                 Dev.Native->pin(reinterpret_cast<void *>(Start), Known.Size))
              .takeError())
    return Err;
  std::lock_guard Guard(MapLock);
  Known.PinnedBy.push_back(&Dev);
  return Error::success();
}

Expected<void *> Registrations::add(Device &Dev, void *Address, size_t Size,
                                    bool Pin) {
  auto Start = reinterpret_cast<uintptr_t>(Address);
  if (Size > UINTPTR_MAX - Start)
    return makeError(OL_ERRC_INVALID_SIZE,
                     "{0} bytes at {1} run past the end of the address space",
                     Size, Address);
  auto InContext = [&](Error Err) {
    return withContext(std::move(Err), "registering {0} bytes at {1} with {2}",
                       Size, Address, Dev.Label);
  };
  std::lock_guard ChangeGuard(ChangeLock);
  if (Overlap Known = findOverlap(Start, Size, nullptr); Known.Any) {
    auto &[KnownStart, KnownRange] = *firstOverlapping(Start, Size);
    if (!Known.Mapped)
      return makeError(OL_ERRC_INVALID_ARGUMENT,
                       "the {0} bytes at {1} partly overlap the {2} bytes that "
                       "are registered at {3:x}",
                       Size, Address, KnownRange.Size, KnownStart);
    if (!KnownRange.isPinnedFor(Dev)) {
      if (!Pin)
        return nullptr;
      if (Error Err = pinForAnother(Dev, KnownStart, KnownRange))
        return InContext(std::move(Err));
    }
    ++KnownRange.Counts[&Dev];
    return Known.Mapped;
  }

  Expected<std::optional<Range>> Added = pinNew(Dev, Address, Size, Pin);
  if (!Added)
    return InContext(Added.takeError());
  if (!*Added)
    return nullptr;
  (*Added)->Counts[&Dev] = 1;
  {
    std::lock_guard Guard(MapLock);
    Ranges.emplace(Start, **Added);
    NumRanges = Ranges.size();
  }
  for (const Ref<ContextBase> &Ctx : Dev.Env.contexts())
    if (&Ctx->Plugin == &Dev.Plugin)
      Ctx->Native->noteUse(OL_ALLOC_TYPE_HOST);
  return reinterpret_cast<void *>((*Added)->Mapped);
}

Error Registrations::remove(Device &Dev, void *Address, bool MustExist) {
  auto Start = reinterpret_cast<uintptr_t>(Address);
  std::lock_guard ChangeGuard(ChangeLock);
  auto Found = firstOverlapping(Start, 1);
  if (Found == Ranges.end())
    Found = llvm::find_if(Ranges, [&](const auto &Entry) {
      return Start - Entry.second.Mapped < Entry.second.Size;
    });
  if (Found == Ranges.end() || !Found->second.Counts.contains(&Dev))
    return MustExist ? makeError(OL_ERRC_INVALID_ARGUMENT,
                                 "{0} is in no range registered with {1}",
                                 Address, Dev.Label)
                     : Error::success();

  auto &Counts = Found->second.Counts;
  if (--Counts[&Dev] == 0)
    Counts.erase(&Dev);
  if (!Counts.empty())
    return Error::success();
  if (!Found->second.PinnedBy.empty() && !Dev.Info.SharesHostMemory)
    Dev.waitForIssuedWork(/*OnWholePlatform=*/true);
  return erase(Found);
}

Error Registrations::erase(RangeMap::iterator Erased) {
  void *Address = reinterpret_cast<void *>(Erased->first);
  const auto PinnedBy = Erased->second.PinnedBy;
  {
    std::lock_guard Guard(MapLock);
    Ranges.erase(Erased);
    NumRanges = Ranges.size();
  }
  Error First = Error::success();
  for (Device *Dev : PinnedBy) {
    Error Err = Dev->failDeviceIfFatal(Dev->Native->unpin(Address));
    // Letting go of things still works after a failure.
    if (Dev->Fault.get())
      llvm::consumeError(std::move(Err));
    else
      keepFirst(First, withContext(std::move(Err), "unpinning {0}", Address));
  }
  return First;
}

Error Registrations::removeAll() {
  std::lock_guard ChangeGuard(ChangeLock);
  Error First = Error::success();
  while (!Ranges.empty())
    keepFirst(First, erase(Ranges.begin()));
  return First;
}

} // namespace offload
