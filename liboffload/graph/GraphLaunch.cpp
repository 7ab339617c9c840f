// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How a graph runs.

#include "graph/Graph.h"

#include "command/Transfers.h"

namespace offload {

Error Graph::checkEnded() const {
  if (HasEnded)
    return Error::success();
  return makeError(OL_ERRC_INVALID_ARGUMENT,
                   "the graph is still recording; call olxEndGraph first");
}

Error Graph::checkMemory() {
  const uint64_t Frees = Memory.Watches.numFrees();
  if (LLVM_LIKELY(FreesChecked == Frees))
    return Error::success();
  for (const Node &Next : Nodes)
    if (Error Err = Next.Does->Memory.check(*Next.Does->Work))
      return Err;
  FreesChecked = Frees;
  return Error::success();
}

Error Graph::launch(Queue &Q) {
  if (Q.Ctx != Ctx)
    return makeError(OL_ERRC_INVALID_CONTEXT,
                     "the queue is of another context than the graph");
  if (&Q.Dev != &Branches.front().Dev)
    return makeError(OL_ERRC_INVALID_DEVICE,
                     "the graph was recorded on {0}, but the queue is on {1}",
                     StringRef(Branches.front().Dev.Label),
                     StringRef(Q.Dev.Label));
  std::lock_guard Guard(Lock);
  if (Error Err = checkEnded())
    return Err;
  if (Error Err = Q.Counts.Fault.check())
    return Err;
  if (Error Err = checkMemory())
    return Err;
  // A trace shows each node, and a queue must hear of writes to pageable
  // memory.
  if (!Lowered.empty() && !Q.Intercepted.Tracer && !WritesPageable)
    if (Expected<bool> Issued = Q.issueUnlessHolding(
            RunBatch{Batch.get(), Lowered, DistinctKernels});
        !Issued || *Issued)
      return Issued.takeError();
  return replay(Q);
}

Error Graph::replay(Queue &Q) {
  Expected<const BranchQueues &> Queues = queuesFor(Q);
  if (!Queues)
    return Queues.takeError();
  if (Error Err = fork(*Queues))
    return Err;
  // Also after an error, the queue must cover what has been submitted.
  Error Err = submitNodes(*Queues);
  keepFirst(Err, join(*Queues));
  if (Programs->empty())
    return Err;
  Q.Held.keep(Programs);
  for (const std::optional<QueueOwner> &Side : Queues->Sides)
    if (Side)
      (*Side)->Held.keep(Programs);
  return Err;
}

Expected<const Graph::BranchQueues &> Graph::queuesFor(Queue &Q) {
  if (auto Known = Replays.find(&Q); Known != Replays.end())
    return Known->second;
  std::erase_if(Replays, [](const auto &Entry) {
    return Entry.second.Main->Counts.isSettled();
  });
  BranchQueues Queues = {
      &Q, std::vector<std::optional<QueueOwner>>(Branches.size())};
  for (size_t Index = 1; Index < Branches.size(); ++Index) {
    if (!Branches[Index].HasNodes)
      continue;
    Expected<QueueOwner> Opened = OpenQueue(Branches[Index].Dev);
    if (!Opened)
      return Opened.takeError();
    Queues.Sides[Index].emplace(std::move(*Opened));
  }
  return Replays.emplace(&Q, std::move(Queues)).first->second;
}

Error Graph::fork(const BranchQueues &Queues) {
  Event Start;
  for (const std::optional<QueueOwner> &Side : Queues.Sides) {
    if (!Side)
      continue;
    if (!Start.Source)
      if (Error Err = Queues.Main->enqueue(Mark{&Start}))
        return Err;
    if (Error Err = (*Side)->submitTraced(Wait{&Start}))
      return Err;
  }
  return Error::success();
}

Error Graph::submitNodes(const BranchQueues &Queues) {
  llvm::DenseMap<size_t, Event> Done;
  for (auto [Index, Next] : llvm::enumerate(Nodes)) {
    Queue &On = Next.Branch == 0 ? *Queues.Main : **Queues.Sides[Next.Branch];
    for (size_t Earlier : Next.After)
      if (Nodes[Earlier].Branch != Next.Branch)
        if (Error Err = On.submitTraced(Wait{&Done[Earlier]}))
          return Err;
    Command Work = *Next.Does->Work;
    auto *Copied = std::get_if<Copy>(&Work);
    auto *Filled = std::get_if<Fill>(&Work);
    Error Err = Copied   ? fitTo(On, Memory, *Copied)
                : Filled ? fitTo(On, Memory, *Filled)
                         : Error::success();
    if (Err || (Err = On.submitTraced(Work)))
      return withContext(std::move(Err), "operation {0} of the graph", Index);
    if (Next.IsAwaited)
      if (Error Err = On.enqueue(Mark{&Done[Index]}))
        return Err;
  }
  return Error::success();
}

Error Graph::join(const BranchQueues &Queues) {
  Queue &Q = *Queues.Main;
  Error First = Error::success();
  for (const std::optional<QueueOwner> &Side : Queues.Sides) {
    if (!Side)
      continue;
    // Without the wait, later work would overtake the branch's.
    Event End;
    Error Err = (*Side)->enqueue(Mark{&End});
    if (Err || (Err = Q.submitTraced(Wait{&End})))
      keepFirst(First, Q.fail(std::move(Err)));
  }
  return First;
}

} // namespace offload
