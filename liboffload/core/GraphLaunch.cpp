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
  Expected<const Crew &> Queues = crewFor(Line);
  if (!Queues)
    return Queues.takeError();
  if (Error Err = fork(*Queues))
    return Err;
  // Also after an error, the queue must cover what has been submitted.
  Error Err = submitNodes(*Queues);
  keepFirst(Err, join(*Queues));
  keepProgramsForHeldWork(Line);
  for (const std::optional<OpenQueue> &Side : Queues->Sides)
    if (Side)
      keepProgramsForHeldWork(**Side);
  return Err;
}

Expected<const Graph::Crew &> Graph::crewFor(Queue &Line) {
  if (auto Known = Crews.find(&Line); Known != Crews.end())
    return Known->second;
  std::erase_if(Crews,
                [](const auto &Each) { return Each.second.Main->isSettled(); });
  Crew Made = {&Line, std::vector<std::optional<OpenQueue>>(Lanes.size())};
  for (size_t Index = 1; Index < Lanes.size(); ++Index) {
    if (!Lanes[Index].HasNodes)
      continue;
    Expected<OpenQueue> Opened = Owner->openQueue(Lanes[Index].Dev);
    if (!Opened)
      return Opened.takeError();
    Made.Sides[Index].emplace(std::move(*Opened));
  }
  return Crews.emplace(&Line, std::move(Made)).first->second;
}

Error Graph::fork(const Crew &Queues) {
  Event Start;
  for (const std::optional<OpenQueue> &Side : Queues.Sides) {
    if (!Side)
      continue;
    if (!Start.Line)
      if (Error Err = Queues.Main->recordEvent(false, Start))
        return Err;
    if (Error Err = (*Side)->Detour.observeWait(**Side, Start))
      return Err;
  }
  return Error::success();
}

Error Graph::submitNodes(const Crew &Queues) {
  llvm::DenseMap<size_t, Event> Done;
  for (auto [Index, Each] : llvm::enumerate(Nodes)) {
    Queue &On = Each.Lane == 0 ? *Queues.Main : **Queues.Sides[Each.Lane];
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

Error Graph::join(const Crew &Queues) {
  Queue &Line = *Queues.Main;
  Error First = Error::success();
  for (const std::optional<OpenQueue> &Side : Queues.Sides) {
    if (!Side)
      continue;
    // Without the wait, later work would overtake the lane's.
    Event End;
    Error Err = (*Side)->recordEvent(false, End);
    if (!Err)
      Err = Line.Detour.observeWait(Line, End);
    if (Err)
      keepFirst(First, Line.fail(std::move(Err)));
  }
  return First;
}

/// Held work has a variable's bare address, and may outlast the graph.
void Graph::keepProgramsForHeldWork(Queue &Line) {
  for (const ProgramUse &Each : Programs)
    Line.followHeldWork(
        [Use = ProgramUse(*Each)](Queue &) -> Expected<StepResult> {
          return StepResult::Issued;
        });
}

} // namespace offload
