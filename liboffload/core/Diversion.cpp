// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/Diversion.h"

#include "core/Graph.h"
#include "core/Runtime.h"

namespace offload {

Diversion::Diversion() = default;

Diversion::~Diversion() = default;

void Diversion::applySettings(Queue &Line) {
  Runtime &Library = Line.Dev.runtime();
  if (Library.Config.ForceBlocking)
    Reasons |= Blocking;
  if (Library.Spans) {
    Spans = std::make_unique<Track>(Library.Spans->takeTrackNumber());
    Reasons |= Timing;
  }
}

bool Diversion::startRecording(Graph &Into) {
  std::lock_guard Guard(Lock);
  if (Recorder)
    return false;
  Recorder = &Into;
  Reasons |= Recording;
  return true;
}

void Diversion::stopRecording() {
  std::lock_guard Guard(Lock);
  Reasons &= uint8_t(~Recording);
  Recorder = nullptr;
}

Error Diversion::refuseToRecord(const char *What) {
  return makeError(OL_ERRC_INVALID_ARGUMENT,
                   "the queue is recording a graph, so it cannot {0} before "
                   "olxEndGraph",
                   What);
}

Error Diversion::route(Queue &Line, llvm::function_ref<Error(Graph &)> Record,
                       llvm::function_ref<Error()> Submit) {
  std::unique_lock Guard(Lock);
  if (Recorder)
    return Record(*Recorder);
  if (!Spans)
    Guard.unlock();
  if (Error Err = Submit())
    return Err;
  Guard = {};
  return blockIfForced(Line);
}

Error Diversion::blockIfForced(Queue &Line) const {
  // A host function that waited here might be waiting for itself.
  if ((Reasons & Blocking) != 0 && !Queue::isInHostFunction())
    return Line.sync();
  return Error::success();
}

Error Diversion::observe(Queue &Line, const WorkLabel &Label,
                         llvm::function_ref<Error()> Submit,
                         const Event *Awaited) {
  return Spans ? Line.Dev.runtime().Spans->observe(Line, Label, Submit, Awaited)
               : Submit();
}

Error Diversion::observeWait(Queue &Line, const Event &Awaited) {
  return observe(
      Line, {"wait"}, [&] { return Line.submitWait(Awaited); }, &Awaited);
}

Error Diversion::submit(Queue &Line, Expected<Operation> Work) {
  if (!Work)
    return Work.takeError();
  return route(
      Line, [&](Graph &Into) { return Into.add(Line, std::move(*Work)); },
      [&] {
        return observe(Line, Work->Label, [&] { return Work->Submit(Line); });
      });
}

Error Diversion::submitUnrecorded(Queue &Line, const char *What,
                                  llvm::function_ref<Error()> Submit) {
  if (LLVM_LIKELY(!isActive()))
    return Submit();
  return route(Line, [&](Graph &) { return refuseToRecord(What); }, Submit);
}

Error Diversion::submitNativeWork(Queue &Line, olx_native_cb_t Callback,
                                  void *UserData) {
  if (Error Err = checkNotRecording("take native work"))
    return Err;
  // Without the lock, since the callback may wait for another submitter.
  if (Error Err = observe(Line, {"native work"}, [&] {
        return Line.submitNativeWork(Callback, UserData);
      }))
    return Err;
  return blockIfForced(Line);
}

Error Diversion::submitWait(Queue &Line, const Event &Awaited) {
  return route(
      Line, [&](Graph &Into) { return Into.addWait(Line, Awaited); },
      [&] { return observeWait(Line, Awaited); });
}

Error Diversion::recordEvent(Queue &Line, bool Timed, Event &Made) {
  return route(
      Line,
      [&](Graph &Into) {
        return Timed ? refuseToRecord("make a timed event")
                     : Into.addEvent(Line, Made);
      },
      [&] { return Line.recordEvent(Timed, Made); });
}

} // namespace offload
