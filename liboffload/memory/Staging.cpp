// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "memory/Staging.h"

#include "common/Cores.h"
#include "core/Runtime.h"

namespace offload {
namespace {

constexpr size_t BufferSize = size_t(1) << 20;
constexpr size_t MinChunkSize = size_t(128) << 10;
/// A thread is worth waking for this much.
constexpr size_t BytesPerThread = size_t(2) << 20;
constexpr unsigned DefaultMaxThreads = 12;

} // namespace

struct Staging::Lane {
  struct Buffer {
    /// Has the device copy to or from the buffer.
    Error issueCopy(Queue &Line, const StridedEndTy &To,
                    const StridedEndTy &From, const ExtentTy &Extent) {
      return Line.issue([&](GenericQueueTy &Native) {
        if (Error Err = Native.copyExtent(To, From, Extent))
          return Err;
        InFlight = true;
        return Native.mark(*Done->Native);
      });
    }

    Error wait(Queue &Line) {
      // Position 0, since the step that the marker lies in is not over.
      return std::exchange(InFlight, false) ? Line.waitForMarker(*Done, 0)
                                            : Error::success();
    }

    StridedEndTy asEnd(const ExtentTy &Held) const {
      return {{Memory, nullptr}, Held.tightPitches()};
    }
    void gather(const Copy &Upload, const Pieces::Piece &Part) const {
      copyRows(Memory, Part.Extent.tightPitches(),
               Upload.OnHost + Part.offset(Upload.HostPitches),
               Upload.HostPitches, Part.Extent);
    }
    void scatter(const Copy &Download, const Pieces::Piece &Part) const {
      copyRows(Download.OnHost + Part.offset(Download.HostPitches),
               Download.HostPitches, Memory, Part.Extent.tightPitches(),
               Part.Extent);
    }

    char *Memory = nullptr;
    Ref<Marker> Done;
    bool InFlight = false;
  };

  /// Whether \p Line can use the lane without waiting for another queue.
  bool isFreeFor(const Queue &Line) {
    if (LastUser == Line.Native.get())
      return true;
    for (Buffer &Each : Buffers)
      if (Each.InFlight)
        Each.InFlight =
            !llvm::expectedToStdOptional(Each.Done->Native->isComplete())
                 .value_or(false);
    return !Buffers[0].InFlight && !Buffers[1].InFlight;
  }

  Buffer Buffers[2];
  unsigned NextBuffer = 0;
  const GenericQueueTy *LastUser = nullptr;
};

/// A lane that is taken as spoilt unless it is handed back in good order.
class Staging::Lease {
public:
  Lease(Staging &Home, std::unique_ptr<Lane> Leased)
      : Home(Home), Leased(std::move(Leased)) {}
  Lease(Lease &&) = default;
  ~Lease() { moveTo(Home.Spoilt); }

  void handBack() { moveTo(Home.Spare); }
  Lane &operator*() const { return *Leased; }
  Lane *operator->() const { return Leased.get(); }

private:
  void moveTo(std::vector<std::unique_ptr<Lane>> &List) {
    if (!Leased)
      return;
    std::lock_guard Guard(Home.Lock);
    List.push_back(std::move(Leased));
  }

  Staging &Home;
  std::unique_ptr<Lane> Leased;
};

/// Hands the chunks of a copy to its threads.
class Staging::Chunks {
public:
  /// Each chunk costs three driver calls, for which the threads contend.
  explicit Chunks(const ExtentTy &Whole)
      : Parts(Whole, std::clamp<size_t>(llvm::bit_floor(Whole.bytes() / 4),
                                        MinChunkSize, BufferSize)) {}

  std::optional<Pieces::Piece> take() {
    size_t Index = Next.fetch_add(1, std::memory_order_relaxed);
    return Index < Parts.size() ? std::optional(Parts[Index]) : std::nullopt;
  }
  bool anyLeft() const { return Next < Parts.size(); }
  void abandon() { Next = Parts.size(); }

private:
  const Pieces Parts;
  std::atomic<size_t> Next = 0;
};

Staging::Staging(Device &Dev, GenericContextTy &Context, MarkerPool &Markers)
    : Dev(Dev), Context(Context), Markers(Markers),
      MaxThreads(Dev.runtime().Config.CopyThreads.value_or(
          std::clamp(usableCores() * 3 / 4, 1U, DefaultMaxThreads))) {}

Staging::~Staging() = default;

Expected<std::unique_ptr<Staging::Lane>> Staging::makeLane() {
  auto Made = std::make_unique<Lane>();
  for (Lane::Buffer &Each : Made->Buffers)
    if (Error Err = Markers.take(Each.Done))
      return Err;
  Expected<void *> Memory =
      Dev.Native->allocate(Context, OL_ALLOC_TYPE_HOST, 2 * BufferSize);
  if (!Memory)
    return withContext(Memory.takeError(), "allocating a staging buffer");
  Made->Buffers[0].Memory = static_cast<char *>(*Memory);
  Made->Buffers[1].Memory = Made->Buffers[0].Memory + BufferSize;
  return Made;
}

Error Staging::release(Lane &Unused) {
  return Dev.escalate(Dev.Native->release(
      Context, OL_ALLOC_TYPE_HOST, Unused.Buffers[0].Memory, 2 * BufferSize));
}

Expected<Staging::Lease> Staging::lease(Queue &Line) {
  std::unique_ptr<Lane> Found;
  {
    std::lock_guard Guard(Lock);
    auto Free = std::find_if(Spare.rbegin(), Spare.rend(),
                             [&](auto &Each) { return Each->isFreeFor(Line); });
    if (Free != Spare.rend()) {
      Found = std::move(*Free);
      Spare.erase(std::next(Free).base());
    }
  }
  if (!Found)
    if (Error Err = makeLane().moveInto(Found))
      return Err;
  Found->LastUser = Line.Native.get();
  return Lease(*this, std::move(Found));
}

Error Staging::runLanes(Queue &Line, const ExtentTy &Extent,
                        llvm::function_ref<Error(Lane &, Chunks &)> Pump) {
  unsigned Threads =
      std::clamp<size_t>(Extent.bytes() / BytesPerThread, 1, MaxThreads);
  Chunks Work(Extent);
  std::mutex ErrorLock;
  Error NoLane = Error::success();
  Error Failed = Error::success();
  auto Keep = [&](Error &First, Error Next) {
    std::lock_guard Guard(ErrorLock);
    keepFirst(First, std::move(Next));
  };

  Dev.runtime().Background.share(Threads - 1, [&] {
    if (!Work.anyLeft())
      return;
    Expected<Lease> Leased = lease(Line);
    if (!Leased)
      return Keep(NoLane, Dev.escalate(Leased.takeError()));
    if (Error Err = Pump(**Leased, Work)) {
      Work.abandon();
      return Keep(Failed, std::move(Err));
    }
    Leased->handBack();
  });
  // One lane is enough.
  if (Work.anyLeft())
    return NoLane;
  llvm::consumeError(std::move(NoLane));
  return Failed;
}

Error Staging::upload(Queue &Line, const Copy &Upload) {
  return runLanes(Line, Upload.Extent, [&](Lane &Own, Chunks &Work) -> Error {
    while (std::optional<Pieces::Piece> Chunk = Work.take()) {
      Lane::Buffer &Buffer = Own.Buffers[Own.NextBuffer ^= 1];
      if (Error Err = Buffer.wait(Line))
        return Err;
      Buffer.gather(Upload, *Chunk);
      if (Error Err =
              Buffer.issueCopy(Line, Upload.OnDevice.at(*Chunk),
                               Buffer.asEnd(Chunk->Extent), Chunk->Extent))
        return Err;
    }
    return Error::success();
  });
}

Error Staging::download(Queue &Line, const Copy &Download) {
  // So that one thread, and not all of them, waits for the work before.
  if (Download.Extent.bytes() >= 2 * BytesPerThread)
    if (Error Err = Line.drain())
      return Err;
  auto Pump = [&](Lane &Own, Chunks &Work) -> Error {
    std::optional<Pieces::Piece> Arriving;
    do {
      Lane::Buffer &Filled = Own.Buffers[Own.NextBuffer];
      Lane::Buffer &Empty = Own.Buffers[Own.NextBuffer ^= 1];
      std::optional<Pieces::Piece> Next = Work.take();
      if (Error Err = Empty.wait(Line))
        return Err;
      if (Next)
        if (Error Err =
                Empty.issueCopy(Line, Empty.asEnd(Next->Extent),
                                Download.OnDevice.at(*Next), Next->Extent))
          return Err;
      if (Arriving) {
        if (Error Err = Filled.wait(Line))
          return Err;
        Filled.scatter(Download, *Arriving);
      }
      Arriving = Next;
    } while (Arriving);
    return Error::success();
  };
  if (Error Err = runLanes(Line, Download.Extent, Pump))
    return Err;
  return Line.advance(Line.issued());
}

Error Staging::submitDownload(Queue &Line, const Copy &Download) {
  // A small one starts on this thread, and needs no marker: only emptying the
  // buffer is left for later. On an exposed queue nothing is, since a held step
  // would let the caller's native work overtake ours.
  bool RunNow = Line.isExposed();
  const ExtentTy &Extent = Download.Extent;
  if (Extent.bytes() <= MinChunkSize && Line.hasIssued(Line.submitted())) {
    Expected<Lease> Leased = lease(Line);
    if (!Leased)
      return Dev.escalate(Leased.takeError());
    Lane::Buffer &Buffer = (*Leased)->Buffers[(*Leased)->NextBuffer ^= 1];
    Expected<bool> Started =
        Line.submitUnlessHolding([&](GenericQueueTy &Native) {
          return Native.copyExtent(Buffer.asEnd(Extent), Download.OnDevice,
                                   Extent);
        });
    if (Started && *Started)
      return Line.submitCopyStep(
          [&Buffer, Download, Leased = std::move(*Leased)](
              Queue &Self) mutable -> Expected<StepResult> {
            if (Error Err = Self.drain())
              return Err;
            Buffer.scatter(Download, {.Extent = Download.Extent});
            Leased.handBack();
            return StepResult::Complete;
          },
          RunNow);
    Leased->handBack();
    if (!Started)
      return Started.takeError();
  }
  return Line.submitCopyStep(
      [this, Download](Queue &Self) -> Expected<StepResult> {
        if (Error Err = download(Self, Download))
          return Err;
        return StepResult::Complete;
      },
      RunNow);
}

Error Staging::clear() {
  std::unique_lock Guard(Lock);
  std::vector<std::unique_ptr<Lane>> Lanes = std::exchange(Spare, {});
  llvm::move(Spoilt, std::back_inserter(Lanes));
  Spoilt.clear();
  Guard.unlock();
  Error First = Error::success();
  for (const std::unique_ptr<Lane> &Each : Lanes)
    keepFirst(First, release(*Each));
  return First;
}

} // namespace offload
