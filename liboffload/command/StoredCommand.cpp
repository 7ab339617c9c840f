// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "command/StoredCommand.h"

namespace offload {

Error StoredCommand::allocate(size_t Size, const char *What) {
  Bytes.reset(new (std::nothrow) char[Size]);
  return Bytes ? Error::success()
               : makeError(OL_ERRC_OUT_OF_RESOURCES,
                           "there is no memory to copy {0} of {1} bytes", What,
                           Size);
}

Error StoredCommand::retain(LaunchTy &Details) {
  const size_t Count = Details.NumArgs;
  size_t Size = Count * (sizeof(void *) + sizeof(size_t));
  for (size_t I = 0; I < Count; ++I)
    Size += Details.Args[I] ? Details.ArgSizes[I] : 0;
  if (Error Err = allocate(Size, "arguments"))
    return Err;
  auto *Pointers = reinterpret_cast<void **>(Bytes.get());
  auto *Sizes = reinterpret_cast<size_t *>(Pointers + Count);
  auto *Next =
      reinterpret_cast<char *>(std::copy_n(Details.ArgSizes, Count, Sizes));
  for (size_t I = 0; I < Count; ++I) {
    Pointers[I] = Details.Args[I] ? Next : nullptr;
    if (Pointers[I])
      Next = std::copy_n(static_cast<const char *>(Details.Args[I]), Sizes[I],
                         Next);
  }
  Details.Args = Pointers;
  Details.ArgSizes = Sizes;
  return Error::success();
}

/// The memory may be freed, and its context destroyed, before the command runs.
void StoredCommand::retain(const Location &Range) {
  if (ContextBase *Ctx = Range.Pool ? &Range.Pool->Ctx : Range.Scope)
    keep(std::make_shared<Ref<ContextBase>>(Ctx));
}

Expected<StoredCommand> StoredCommand::of(const Command &Borrowed,
                                          bool CopiesSource) {
  StoredCommand Stored(Borrowed);
  auto RetainEvent = [&](auto *&Pointer) {
    auto Kept = std::make_shared<Event>(*Pointer);
    Pointer = Kept.get();
    Stored.keep(std::move(Kept));
  };
  if (auto *Work = std::get_if<Launch>(&Stored.Work)) {
    Stored.Loaded.emplace(Work->Kernel->Prog);
    if (Error Err = Stored.retain(Work->Details))
      return Err;
  } else if (auto *Work = std::get_if<Copy>(&Stored.Work)) {
    Stored.retain(Work->To);
    Stored.retain(Work->From);
    if (!CopiesSource)
      return Stored;
    if (Error Err = Stored.allocate(Work->Extent.bytes(), "a source"))
      return Err;
    char *Bytes = Stored.Bytes.get();
    const PitchesTy Tight = Work->Extent.tightPitches();
    copyRows(Bytes, Tight, Work->From.Address, Work->From.Pitches,
             Work->Extent);
    Work->From = {.Address = Bytes,
                  .Mapped = Bytes,
                  .Where = Location::Kind::Pageable,
                  .Pitches = Tight};
  } else if (auto *Work = std::get_if<Fill>(&Stored.Work)) {
    if (Error Err = Stored.allocate(Work->Pattern.size(), "a pattern"))
      return Err;
    llvm::copy(Work->Pattern, Stored.Bytes.get());
    Work->Pattern = {reinterpret_cast<uint8_t *>(Stored.Bytes.get()),
                     Work->Pattern.size()};
  } else if (auto *Work = std::get_if<Mark>(&Stored.Work)) {
    RetainEvent(Work->Marked);
  } else if (auto *Work = std::get_if<Wait>(&Stored.Work)) {
    RetainEvent(Work->Awaited);
  }
  return Stored;
}

} // namespace offload
