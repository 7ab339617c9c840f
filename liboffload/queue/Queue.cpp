// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "queue/Queue.h"

namespace offload {
namespace {

/// Past this many, a wait looks for dependencies that have ended.
constexpr size_t ManyDependencies = 256;
/// A submitter that is so far ahead of the device waits, as for a driver's
/// queue.
constexpr uint64_t ManyHeld = 1 << 16;

} // namespace

Queue::Queue(ContextBase &Ctx, DeviceResources &Resources, BusySet &Busy,
             QueueServices &Services, std::shared_ptr<GenericQueueTy> Native,
             const QueueOptions &Options)
    : Timeline(Ctx, Resources.Dev, Resources.Markers, Resources.Batches,
               std::move(Native), Options.Borrowed.has_value()),
      Resources(Resources), Services(Services),
      IsOrdinary(!Options.Borrowed && Options.Priority == OLX_PRIORITY_NORMAL),
      Intercepted(Options.Tracer, Options.Blocks),
      Steps(*this, Resources.Buffers, Services),
      Held(*this, Steps, Busy, Services), Busy(Busy) {}

Error Queue::submitSlowly(const Command &Work) {
  bool IsRecorded = false;
  if (Error Err = Intercepted.route(
          [&](Interceptor &Recorder) {
            IsRecorded = true;
            return Recorder.take(*this, Work);
          },
          [&] { return submitTraced(Work); },
          Steps.runnerOf(Work) == Runner::Application &&
              !std::holds_alternative<HostCall>(Work)))
    return Err;
  return IsRecorded ? Error::success() : blockIfForced();
}

Error Queue::submitSeveral(const char *What,
                           llvm::function_ref<Error()> Submit) {
  if (LLVM_LIKELY(!Intercepted.isActive()))
    return Submit();
  if (Error Err = Intercepted.route(
          [&](Interceptor &) { return Interception::refuseToRecord(What); },
          Submit, false))
    return Err;
  return blockIfForced();
}

Error Queue::blockIfForced() {
  // A host function that waited here might be waiting for itself.
  return Intercepted.Blocks && !CallbackScope::isIn(CallbackScope::HostFunction)
             ? sync()
             : Error::success();
}

Error Queue::submitTraced(const Command &Work) {
  return Intercepted.Tracer ? Intercepted.Tracer->take(*this, Work)
                            : enqueue(Work);
}

Error Queue::enqueue(const Command &Work) {
  return std::visit([&](const auto &Kind) { return enqueue(Kind); }, Work);
}

OFFLOAD_HOT Error Queue::enqueue(const Launch &Work) {
  Driver.Lock.lock();
  if (LLVM_UNLIKELY(Dev.Info.SharesHostMemory ||
                    Dev.Info.ReachesPageableMemory))
    noteBlindWrites(Work);
  return enqueueLocked(Work);
}

OFFLOAD_HOT Error Queue::enqueue(const Copy &Work) {
  if (Work.Way != Copy::Path::Inline &&
      (Work.To.isCallers() || Work.From.isCallers()))
    return enqueueWithCallersMemory(Work);
  Driver.Lock.lock();
  if (LLVM_LIKELY(Work.Way != Copy::Path::Inline || !Counts.isHolding()))
    return enqueueLocked(Work);
  Driver.Lock.unlock();
  return enqueueWithCallersMemory(Work);
}

OFFLOAD_HOT Error Queue::enqueue(const Fill &Work) {
  Driver.Lock.lock();
  if (LLVM_UNLIKELY(Work.To.isCallers()))
    Services.Writes.add(Work.To, Work.Extent, *this);
  return enqueueLocked(Work);
}

OFFLOAD_HOT Error Queue::enqueue(const Mark &Work) {
  Event &Marked = *Work.Marked;
  if (!Marked.Timed && !Counts.isExposed()) {
    const uint64_t Position = Counts.submitted();
    // Asking would end the batch that is being collected.
    if (Dev.Info.CheapIdleQuery && Driver.Batches.isEmpty() &&
        !Counts.hasCompleted(Position))
      if (Error Err = isDone().takeError())
        return Err;
    if (Counts.hasCompleted(Position)) {
      Marked.Source = this;
      Marked.Position = Position;
      return Counts.Fault.check();
    }
  }
  Driver.Lock.lock();
  if (Marked.Timed || !Spare.take(Marked)) {
    Marked.Source = this;
    if (Error Err = (Marked.Timed ? Resources.TimedMarkers : Resources.Markers)
                        .take(Marked.Mark)) {
      Driver.Lock.unlock();
      return Counts.Fault.get() ? fail(std::move(Err))
                                : failCallOrQueue(std::move(Err));
    }
  }
  Marked.Position = Counts.submitted() + 1;
  return enqueueLocked(Work);
}

OFFLOAD_HOT Error Queue::enqueue(const Wait &Work) {
  const Event &Awaited = *Work.Awaited;
  Queue &Source = of(*Awaited.Source);
  if (Source.Counts.hasCompleted(Awaited.Position) ||
      (&Source == this && Awaited.Position < Event::InGraph))
    return Counts.Fault.check();
  if (Error Err = Awaited.checkIsReal())
    return Err;
  if (Error Err = Source.sendUpTo(Awaited.Position))
    return fail(std::move(Err));
  if (LLVM_UNLIKELY(Source.Counts.Fault.get() ||
                    numDependencies() > ManyDependencies)) {
    if (Error Err = Awaited.isComplete().takeError())
      return fail(std::move(Err));
    if (Error Err = checkDependencies(Counts.submitted()))
      return Err;
  }
  Driver.Lock.lock();
  if (LLVM_UNLIKELY(!Source.Counts.hasCompleted(Source.LastBlindWrite)))
    LastBlindWrite = Counts.submitted() + 1;
  return LLVM_LIKELY(Source.Counts.hasIssued(Awaited.Position))
             ? enqueueLocked(Work)
             : hold(Work);
}

Error Queue::hold(const Command &Work, bool CopiesSource,
                  std::shared_ptr<void> Kept) {
  Backlog::Locked Guard(Driver.Lock, std::adopt_lock);
  if (Error Err = Counts.Fault.check())
    return Err;
  // Nothing can join the batch any more.
  if (!Counts.isHolding())
    llvm::consumeError(Driver.Batches.flush(Steps.followsDevice(Work)
                                                ? Batcher::Reason::Wait
                                                : Batcher::Reason::Order));
  Expected<StoredCommand> Stored = StoredCommand::of(Work, CopiesSource);
  if (!Stored)
    return Stored.takeError();

  // What must not be overtaken by native work, or is cheapest on this thread.
  const bool RunsAtOnce = std::visit(
      llvm::makeVisitor(
          [](const Launch &Step) { return !Step.IsReplayed; },
          [&](const Copy &Step) {
            return Step.Way == Copy::Path::Upload ||
                   (Counts.isExposed() &&
                    (Kept || Step.Way == Copy::Path::Download));
          },
          [](const Fill &) { return true; },
          [&](const NativeCall &) { return !Dev.Info.SharesHostMemory; },
          [](const auto &) { return false; }),
      Work);
  if (Kept)
    Stored->keep(std::move(Kept));
  const uint64_t Position = Counts.submitted() + 1;
  const bool MayWait = !Counts.awaitsHostCode();
  if (Error Err = Held.hold(std::move(Guard), std::move(*Stored), RunsAtOnce))
    return Err;
  return MayWait && Position > Counts.issued() + ManyHeld
             ? awaitIssued(Position - ManyHeld / 2)
             : Error::success();
}

void Queue::expose() {
  Ctx->stopBatching();
  std::lock_guard Guard(Driver.Lock);
  Counts.expose();
  Busy.noteWork(*this);
}

} // namespace offload
