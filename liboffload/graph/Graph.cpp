// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How a graph is recorded.

#include "graph/Graph.h"

#include "command/Launch.h"

namespace offload {
namespace {

/// An event's position holds its graph's number above its own.
constexpr unsigned GraphEventBits = 24;
constexpr size_t NumEventIndices = size_t(1) << GraphEventBits;
static_assert(Capacities().GraphSize <= NumEventIndices);

constinit std::atomic<uint64_t> NumGraphs = 0;

Error checkGraphHasRoom(const Device &Dev, size_t Count, const char *What) {
  if (Count < Dev.Env.Limits.GraphSize)
    return Error::success();
  return makeError(OL_ERRC_OUT_OF_RESOURCES,
                   "the graph already has {0} {1}, which is the limit", Count,
                   What);
}

/// Has each launch ask again about memory whose kind may change. Says whether
/// there is none.
bool forgetKindUnlessFixed(Location &End) {
  if (End.isFixed())
    return true;
  End = {.Address = End.Address,
         .Mapped = End.Address,
         .Where = Location::Kind::Unasked,
         .Pool = End.Pool,
         .Pitches = End.Pitches};
  return false;
}

} // namespace

Graph::Graph(Queue &First, OpenQueueFn OpenQueue)
    : Ctx(First.Ctx), Memory(First.Services.Memory),
      OpenQueue(std::move(OpenQueue)), Number(++NumGraphs) {}

Expected<Ref<Graph>> Graph::begin(ArrayRef<Ref<Queue>> Queues,
                                  OpenQueueFn OpenQueue) {
  Ref<Graph> Begun(new Graph(*Queues.front(), std::move(OpenQueue)));
  for (auto [Index, Q] : llvm::enumerate(Queues)) {
    if (Q->Ctx != Begun->Ctx)
      return makeError(OL_ERRC_INVALID_CONTEXT,
                       "Queues[{0}] is of another context than Queues[0]",
                       Index);
    if (Error Err = Q->Counts.Fault.check())
      return Err;
    Begun->Branches.push_back({Q->Dev, Q});
  }
  for (auto [Index, Q] : llvm::enumerate(Queues)) {
    if (Q->Intercepted.setRecorder(Begun))
      continue;
    for (const Ref<Queue> &Started : Queues.take_front(Index))
      Started->Intercepted.setRecorder(nullptr);
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "Queues[{0}] is recording a graph already, or is listed "
                     "twice",
                     Index);
  }
  return Begun;
}

Expected<Graph::Operation> Graph::store(Command Work, bool IsForDriver) {
  bool SuitsBatch = false;
  if (auto *Launched = std::get_if<Launch>(&Work)) {
    SuitsBatch = Launched->IsReplayed = true;
  } else if (auto *Copied = std::get_if<Copy>(&Work)) {
    SuitsBatch = forgetKindUnlessFixed(Copied->To);
    SuitsBatch &= forgetKindUnlessFixed(Copied->From);
  } else if (auto *Filled = std::get_if<Fill>(&Work)) {
    SuitsBatch = forgetKindUnlessFixed(Filled->To);
  }
  Expected<NamedMemory> Named = NamedMemory::of(Work, Memory, *Programs);
  if (!Named)
    return Named.takeError();
  Expected<StoredCommand> Stored = StoredCommand::of(Work);
  if (!Stored)
    return Stored.takeError();
  return Operation{std::move(*Stored), std::move(*Named),
                   SuitsBatch && IsForDriver};
}

Error Graph::take(Timeline &Q, const Command &Work) {
  std::lock_guard Guard(Lock);
  Branch &Of = *llvm::find_if(
      Branches, [&](const Branch &Any) { return Any.Recording == &Q; });
  if (std::holds_alternative<NativeCall>(Work))
    return Interception::refuseToRecord("take native work");
  if (const auto *Marking = std::get_if<Mark>(&Work))
    return addEvent(Of, *Marking->Marked);
  if (const auto *Waiting = std::get_if<Wait>(&Work))
    return addWait(Of, *Waiting->Awaited);

  if (Error Err = checkGraphHasRoom(Of.Dev, Nodes.size(), "operations"))
    return Err;
  Expected<Operation> Stored =
      store(Work, Of.Recording->Steps.runnerOf(Work) == Runner::Driver);
  if (!Stored)
    return Stored.takeError();
  Node Added = {std::move(*Stored), size_t(&Of - Branches.data()),
                std::exchange(Of.Frontier, {Nodes.size()})};
  Of.HasNodes = true;
  for (size_t Earlier : Added.After)
    Nodes[Earlier].IsAwaited |= Nodes[Earlier].Branch != Added.Branch;
  if (std::holds_alternative<Launch>(Work))
    Launches.push_back(Nodes.size());
  Nodes.push_back(std::move(Added));
  return Error::success();
}

Error Graph::addEvent(Branch &Of, Event &Marked) {
  if (Marked.Timed)
    return Interception::refuseToRecord("make a timed event");
  if (Error Err = checkGraphHasRoom(Of.Dev, EventFrontiers.size(), "events"))
    return Err;
  Marked.Source = Of.Recording;
  Marked.Position =
      Event::InGraph | Number << GraphEventBits | EventFrontiers.size();
  EventFrontiers.push_back(Of.Frontier);
  return Error::success();
}

Error Graph::addWait(Branch &Of, const Event &Awaited) {
  uint64_t Index = Awaited.Position % NumEventIndices;
  if (Awaited.Position - Index != (Event::InGraph | Number << GraphEventBits))
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "the queue is recording a graph, so it can wait only for "
                     "events that were made in that graph");
  for (size_t Theirs : EventFrontiers[Index]) {
    auto *SameBranch = llvm::find_if(Of.Frontier, [&](size_t Ours) {
      return Nodes[Ours].Branch == Nodes[Theirs].Branch;
    });
    if (SameBranch == Of.Frontier.end())
      Of.Frontier.push_back(Theirs);
    else
      *SameBranch = std::max(*SameBranch, Theirs);
  }
  return Error::success();
}

bool Graph::stopRecording() {
  std::unique_lock Guard(Lock);
  if (!std::exchange(IsRecording, false))
    return false;
  Guard.unlock();
  for (const Branch &Stopped : Branches)
    Stopped.Recording->Intercepted.setRecorder(nullptr);
  Guard.lock();
  for (Branch &Stopped : Branches)
    Stopped.Recording = nullptr;
  EventFrontiers = {};
  return true;
}

Error Graph::buildBatch() {
  Device &Dev = Branches.front().Dev;
  const BatchKind Batching = Dev.Plugin.Info.Batching;
  auto Suits = [&](const Node &Any) {
    return Any.Does->SuitsBatch && &Branches[Any.Branch].Dev == &Dev &&
           (Batching == BatchKind::Kept || Any.Branch == Nodes.front().Branch);
  };
  if (Batching == BatchKind::None || Nodes.empty() ||
      !llvm::all_of(Nodes, Suits))
    return Error::success();
  Dev.sendCollectedWork();
  llvm::DenseSet<const std::string *> Seen;
  for (const Node &Next : Nodes) {
    std::visit(
        [&]<typename Kind>(const Kind &Work) {
          if constexpr (DeviceWork<Kind>)
            Lowered.push_back({lower(Work, Dev), Next.After});
        },
        *Next.Does->Work);
    if (const auto *Launched = std::get_if<Launch>(&*Next.Does->Work))
      WritesPageable |= mayWritePageable(*Launched, Memory);
    if (KernelName Name = labelOf(*Next.Does->Work).Kernel;
        Name && Seen.insert(Name.get()).second)
      DistinctKernels.push_back(Name);
  }
  Error Err = Dev.Native->createBatch(*Ctx->Native, Lowered).moveInto(Batch);
  if (!Batch && Batching == BatchKind::Kept)
    Lowered = {};
  return Err;
}

Error Graph::end() {
  if (!stopRecording())
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "the graph's recording has ended already");
  std::lock_guard Guard(Lock);
  HasEnded = true;
  // What the driver will not have as a batch, the core replays.
  Device &Dev = Branches.front().Dev;
  llvm::consumeError(Dev.failDeviceIfFatal(buildBatch()));
  return Dev.Fault.check();
}

Error Graph::setArguments(size_t LaunchIndex, size_t NumArgs, void *const *Args,
                          const size_t *ArgSizes) {
  std::lock_guard Guard(Lock);
  if (Error Err = checkEnded())
    return Err;
  if (LaunchIndex >= Launches.size())
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "the graph has {0} kernel launches, so there is no launch "
                     "{1}",
                     Launches.size(), LaunchIndex);
  std::optional<Operation> &Changed = Nodes[Launches[LaunchIndex]].Does;
  const auto &[Kernel, Old, IsReplayed] = std::get<Launch>(*Changed->Work);
  const ol_kernel_launch_size_args_t Grid = {3, Old.GroupCounts, Old.GroupShape,
                                             Old.DynamicGroupMemory};
  const LaunchRequest Request = {Grid, Old.Cooperative, NumArgs, Args,
                                 ArgSizes};
  if (Error Err = checkLaunch(*Kernel, Request))
    return Err;
  const Launch New = launchOf(*Kernel, Request);
  Expected<Operation> Stored = store(New, Changed->SuitsBatch);
  if (!Stored)
    return Stored.takeError();
  if (Batch)
    if (Error Err = Batch->update({{Launches[LaunchIndex], New.Details}}))
      return Kernel->Dev.failDeviceIfFatal(std::move(Err));
  Changed.emplace(std::move(*Stored));
  WritesPageable |= mayWritePageable(New, Memory);
  if (!Lowered.empty())
    Lowered[Launches[LaunchIndex]].Work =
        std::get<Launch>(*Changed->Work).Details;
  return Error::success();
}

} // namespace offload
