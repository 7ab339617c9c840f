// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How a graph runs.

#include "core/Graph.h"
#include "core/Runtime.h"

namespace offload {

Error Graph::checkEnded() const {
  if (HasEnded)
    return Error::success();
  return makeError(OL_ERRC_INVALID_ARGUMENT,
                   "the graph is still recording; call olxEndGraph first");
}

Error Graph::checkMemory() {
  uint64_t Frees = Owner->Owner.Owner.Watches.numFrees();
  if (LLVM_LIKELY(FreesChecked == Frees))
    return Error::success();
  for (const Node &Each : Nodes)
    for (const auto &Watch : Each.Memory)
      if (const WorkLabel &Label = Each.Work.Label; Watch->Freed)
        return makeError(OL_ERRC_INVALID_ARGUMENT,
                         "the graph's {0}{1} uses the allocation at {2}, which "
                         "has been freed",
                         Label.Kind,
                         Label.Kernel ? " '" + *Label.Kernel + "'" : "",
                         Watch->Start);
  FreesChecked = Frees;
  return Error::success();
}

Error Graph::launch(Queue &Line) {
  if (Line.Owner != Owner)
    return makeError(OL_ERRC_INVALID_CONTEXT,
                     "the queue is of another context than the graph");
  if (&Line.Dev != &Lanes.front().Dev)
    return makeError(OL_ERRC_INVALID_DEVICE,
                     "the graph was recorded on {0}, but the queue is on {1}",
                     StringRef(Lanes.front().Dev.Label),
                     StringRef(Line.Dev.Label));
  std::lock_guard Guard(Lock);
  if (Error Err = checkEnded())
    return Err;
  if (Error Err = Line.Fault.check())
    return Err;
  if (Error Err = checkMemory())
    return Err;
  // A held launch must keep the arguments that it has now, and a timeline shows
  // each node.
  if (Native && !Line.Detour.Spans)
    if (Expected<bool> Taken = Line.submitUnlessHolding(
            [&](GenericQueueTy &To) { return launchNatively(Line, To); });
        !Taken || *Taken)
      return Taken.takeError();
  return replay(Line);
}

Error Graph::launchNatively(Queue &Line, GenericQueueTy &To) {
  if (Error Err = Native->launch(To))
    return Err;
  for (const KernelName &Each : DistinctKernels)
    Line.noteLaunch(Each);
  return Error::success();
}

Error Graph::replay(Queue &Line) {
  if (Error Err = fork(Line))
    return Err;
  // Also after an error, the queue must cover what has been submitted.
  Error Err = submitNodes(Line);
  keepFirst(Err, join(Line));
  return Err;
}

Error Graph::fork(Queue &Line) {
  Event Start;
  for (Lane &Each : llvm::drop_begin(Lanes)) {
    if (!Each.HasNodes)
      continue;
    if (!Each.Own || (*Each.Own)->Fault.get()) {
      Expected<OpenQueue> Opened = Owner->openQueue(Each.Dev);
      if (!Opened)
        return Opened.takeError();
      Each.Own.emplace(std::move(*Opened));
    }
    if (!Start.Line)
      if (Error Err = Line.recordEvent(false, Start))
        return Err;
    if (Error Err = (*Each.Own)->Detour.observeWait(**Each.Own, Start))
      return Err;
  }
  return Error::success();
}

Error Graph::submitNodes(Queue &Line) {
  llvm::DenseMap<size_t, Event> Done;
  for (auto [Index, Each] : llvm::enumerate(Nodes)) {
    Queue &On = Each.Lane == 0 ? Line : **Lanes[Each.Lane].Own;
    for (size_t Earlier : Each.After)
      if (Nodes[Earlier].Lane != Each.Lane)
        if (Error Err = On.Detour.observeWait(On, Done[Earlier]))
          return Err;
    Operation &Work = Each.Work;
    if (Error Err =
            On.Detour.observe(On, Work.Label, [&] { return Work.Submit(On); }))
      return withContext(std::move(Err), "operation {0} of the graph", Index);
    if (Each.IsAwaited)
      if (Error Err = On.recordEvent(false, Done[Index]))
        return Err;
  }
  return Error::success();
}

Error Graph::join(Queue &Line) {
  Error First = Error::success();
  for (Lane &Each : llvm::drop_begin(Lanes)) {
    if (!Each.HasNodes)
      continue;
    // Without the wait, later work would overtake the lane's.
    Event End;
    Error Err = (*Each.Own)->recordEvent(false, End);
    if (!Err)
      Err = Line.Detour.observeWait(Line, End);
    if (Err)
      keepFirst(First, Line.fail(std::move(Err)));
  }
  return First;
}

} // namespace offload
