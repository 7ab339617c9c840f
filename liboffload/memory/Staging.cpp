// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "memory/Staging.h"

#include "core/Runtime.h"

#include <cstring>

namespace offload {
namespace {

constexpr size_t BufferSize = size_t(1) << 20;
constexpr size_t MinChunkSize = size_t(128) << 10;
/// A thread is worth waking for this much.
constexpr size_t BytesPerThread = size_t(2) << 20;
constexpr unsigned DefaultMaxThreads = 12;

CopyEndTy offsetBy(CopyEndTy End, size_t Offset) {
  return {static_cast<char *>(End.Address) + Offset, End.Device};
}

} // namespace

struct Staging::Lane {
  struct Buffer {
    /// Has the device copy to or from the buffer.
    Error issueCopy(Queue &Line, CopyEndTy To, CopyEndTy From, size_t Size) {
      return Line.issue([&](GenericQueueTy &Native) {
        if (Error Err = Native.copy(To, From, Size))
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

    CopyEndTy asEnd() const { return {Memory, nullptr}; }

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
  struct Chunk {
    size_t Offset = 0;
    /// 0 when none is left.
    size_t Size = 0;
  };

  /// Each chunk costs three driver calls, for which the threads contend.
  explicit Chunks(size_t Total)
      : Total(Total), ChunkSize(std::clamp<size_t>(llvm::bit_floor(Total / 4),
                                                   MinChunkSize, BufferSize)) {}

  Chunk take() {
    size_t Offset = Next.fetch_add(ChunkSize, std::memory_order_relaxed);
    return {Offset, Offset < Total ? std::min(ChunkSize, Total - Offset) : 0};
  }
  bool anyLeft() const { return Next < Total; }
  void abandon() { Next = Total; }

private:
  const size_t Total;
  const size_t ChunkSize;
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

Error Staging::runLanes(Queue &Line, size_t Size,
                        llvm::function_ref<Error(Lane &, Chunks &)> Pump) {
  unsigned Threads = std::clamp<size_t>(Size / BytesPerThread, 1, MaxThreads);
  Chunks Work(Size);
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

Error Staging::upload(Queue &Line, CopyEndTy To, const char *From,
                      size_t Size) {
  return runLanes(Line, Size, [&](Lane &Own, Chunks &Work) -> Error {
    for (auto Chunk = Work.take(); Chunk.Size != 0; Chunk = Work.take()) {
      Lane::Buffer &Buffer = Own.Buffers[Own.NextBuffer ^= 1];
      if (Error Err = Buffer.wait(Line))
        return Err;
      std::memcpy(Buffer.Memory, From + Chunk.Offset, Chunk.Size);
      if (Error Err = Buffer.issueCopy(Line, offsetBy(To, Chunk.Offset),
                                       Buffer.asEnd(), Chunk.Size))
        return Err;
    }
    return Error::success();
  });
}

Error Staging::download(Queue &Line, char *To, CopyEndTy From, size_t Size) {
  // So that one thread, and not all of them, waits for the work before.
  if (Size >= 2 * BytesPerThread)
    if (Error Err = Line.drain())
      return Err;
  Error Err = runLanes(Line, Size, [&](Lane &Own, Chunks &Work) -> Error {
    Chunks::Chunk Arriving;
    do {
      Lane::Buffer &Filled = Own.Buffers[Own.NextBuffer];
      Lane::Buffer &Empty = Own.Buffers[Own.NextBuffer ^= 1];
      Chunks::Chunk Next = Work.take();
      if (Error Err = Empty.wait(Line))
        return Err;
      if (Next.Size != 0)
        if (Error Err = Empty.issueCopy(Line, Empty.asEnd(),
                                        offsetBy(From, Next.Offset), Next.Size))
          return Err;
      if (Arriving.Size != 0) {
        if (Error Err = Filled.wait(Line))
          return Err;
        std::memcpy(To + Arriving.Offset, Filled.Memory, Arriving.Size);
      }
      Arriving = Next;
    } while (Arriving.Size != 0);
    return Error::success();
  });
  if (Err)
    return Err;
  return Line.advance(Line.issued());
}

Error Staging::submitDownload(Queue &Line, char *To, CopyEndTy From,
                              size_t Size) {
  // A small one starts on this thread, and needs no marker: only emptying the
  // buffer is left for later.
  if (Size <= MinChunkSize && Line.hasIssued(Line.submitted())) {
    Expected<Lease> Leased = lease(Line);
    if (!Leased)
      return Dev.escalate(Leased.takeError());
    Lane::Buffer &Buffer = (*Leased)->Buffers[(*Leased)->NextBuffer ^= 1];
    Expected<bool> Started =
        Line.submitUnlessHolding([&](GenericQueueTy &Native) {
          return Native.copy(Buffer.asEnd(), From, Size);
        });
    if (Started && *Started)
      return Line.submitCopyStep(
          [&Buffer, To, Size, Leased = std::move(*Leased)](
              Queue &Self) mutable -> Expected<StepResult> {
            if (Error Err = Self.drain())
              return Err;
            std::memcpy(To, Buffer.Memory, Size);
            Leased.handBack();
            return StepResult::Complete;
          },
          false);
    Leased->handBack();
    if (!Started)
      return Started.takeError();
  }
  return Line.submitCopyStep(
      [this, To, From, Size](Queue &Self) -> Expected<StepResult> {
        if (Error Err = download(Self, To, From, Size))
          return Err;
        return StepResult::Complete;
      },
      false);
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
