// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Copies from and to the caller's own, pageable memory.
//
// The caller may reuse such a source once the call returns, as with the
// vendors' drivers. But queued work may also be what produces it, and then it
// is read in its turn.

#include "command/Launch.h"
#include "queue/Queue.h"

namespace offload {
namespace {

/// A source of up to this size is copied aside. For a larger one, the caller
/// waits.
constexpr size_t SmallSource = 64 << 10;

enum class Reading { InTurn, Aside, WhileCallerWaits };

/// The driver can take the copy as it is, though it may block the caller.
bool suitsDriver(const Copy &Work) {
  const Location &Far = Work.Way == Copy::Path::Upload ? Work.From : Work.To;
  return (Work.Way == Copy::Path::Upload || Work.Way == Copy::Path::Download) &&
         Work.Extent.isOneRow() && !Far.PartlyRegistered && !Far.Scope;
}

/// For a device that has the host's memory. Staging still spares the caller of
/// a small upload a wait, unless that \p WaitsAnyway or queued work is to write
/// its source.
bool needsNoStaging(const Copy &Work, PendingWrites &Writes, bool WaitsAnyway) {
  if (Work.Way == Copy::Path::Download)
    return Work.To.isCallers();
  return Work.Way == Copy::Path::Upload && Work.From.isCallers() &&
         (WaitsAnyway || Work.Extent.bytes() > SmallSource ||
          Writes.coverageOf(Work.From, Work.Extent) !=
              PendingWrites::Coverage::None);
}

} // namespace

void Queue::noteBlindWrites(const Launch &Work) {
  if (mayWritePageable(Work, Services.Memory))
    LastBlindWrite = Counts.submitted() + 1;
}

Error Queue::enqueueWithCallersMemory(Copy Work) {
  using Path = Copy::Path;
  // Staging would read the source at once.
  const bool FollowsKernel = Work.Way == Path::Upload &&
                             Work.From.isCallers() &&
                             !Counts.hasCompleted(LastBlindWrite);
  // A held step would let native work overtake the copy.
  const bool GoesInPlace = Dev.Info.HasHostsMemory && Counts.isExposed();
  if (Dev.Info.HasHostsMemory &&
      needsNoStaging(Work, Services.Writes, FollowsKernel || GoesInPlace))
    Work.Way = Path::Driver;
  else if (FollowsKernel)
    Work.Way = Path::Host;
  if (Counts.isExposed() && suitsDriver(Work))
    if (Expected<bool> Issued =
            issueUnlessHolding(Copy{Work.To, Work.From, Work.Extent});
        !Issued || *Issued)
      return Issued.takeError();

  // A small download starts now. Only emptying its buffer is left for later.
  std::shared_ptr<char> Buffer;
  if (Work.Way == Path::Download &&
      Work.Extent.bytes() <= Staging::MinChunkSize && !Counts.isHolding())
    if (Error Err = Resources.Buffers.borrow(*this).moveInto(Buffer))
      return Err;
  if (Buffer) {
    const Location Pinned = {.Address = Buffer.get(),
                             .Mapped = Buffer.get(),
                             .Where = Location::Kind::Pinned,
                             .IsStaging = true,
                             .Dev = &Dev,
                             .Pitches = Work.Extent.tightPitches()};
    Copy Start = {Pinned, Work.From, Work.Extent};
    if (!Start.Extent.isOneRow())
      simplify(Start.Extent, Start.To.Pitches, Start.From.Pitches);
    Expected<bool> Issued = issueUnlessHolding(Start);
    if (!Issued)
      return Issued.takeError();
    if (*Issued) {
      Work = {Work.To, Pinned, Work.Extent, Path::Host};
      // The device works while the rest is put in order.
      llvm::consumeError(Driver.flush(Batcher::Reason::Wait));
    } else {
      Buffer.reset();
    }
  }

  // An inline copy's source has not been asked about, and may be pinned.
  if (Error Err = Services.Memory.ask(Work.From, Dev, Work.Extent))
    return Err;
  Driver.Lock.lock();
  const uint64_t Position = Counts.submitted() + 1;
  Reading When = Reading::InTurn;
  if (Work.From.isCallers() && !Counts.awaitsHostCode() &&
      (Counts.isHolding() || Work.Way != Path::Upload)) {
    // The caller must not touch what is still to be written, but may the rest.
    using Coverage = PendingWrites::Coverage;
    const Coverage Pending = Services.Writes.coverageOf(Work.From, Work.Extent);
    if (Pending == Coverage::None && Work.Extent.bytes() <= SmallSource &&
        Counts.hasCompleted(LastBlindWrite) && !GoesInPlace)
      When = Reading::Aside;
    else if (Pending != Coverage::All)
      When = Reading::WhileCallerWaits;
  }
  if (Work.To.isCallers())
    Services.Writes.add(Work.To, Work.Extent, *this);

  const bool IsAsynchronous = Work.Way == Path::Driver;
  if (When == Reading::Aside && IsAsynchronous)
    Work.Way =
        Work.Extent.isOneRow() && Work.Extent.Width <= Dev.Info.MaxInlineUpload
            ? Path::Inline
            : Path::Host;
  if (Error Err = Counts.isHolding() || Steps.runnerOf(Work) != Runner::Driver
                      ? hold(Work, When == Reading::Aside, std::move(Buffer))
                      : enqueueLocked(Work);
      Err || When != Reading::WhileCallerWaits)
    return Err;
  return IsAsynchronous ? syncUpTo(Position) : awaitIssued(Position);
}

} // namespace offload
