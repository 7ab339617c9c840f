// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How a graph is recorded.

#include "core/Graph.h"

#include "core/Runtime.h"

namespace offload {
namespace {

/// An event's position holds its graph's number above its own.
constexpr unsigned GraphEventBits = 24;
constexpr size_t NumEventIndices = size_t(1) << GraphEventBits;
static_assert(Capacities().GraphSize <= NumEventIndices);

constinit std::atomic<uint64_t> NumGraphs = 0;

Error checkGraphHasRoom(const Queue &Line, size_t Count, const char *What) {
  if (Count < Line.Dev.runtime().Limits.GraphSize)
    return Error::success();
  return makeError(OL_ERRC_OUT_OF_RESOURCES,
                   "the graph already has {0} {1}, which is the limit", Count,
                   What);
}

} // namespace

Graph::Graph(Context &Owner) : Owner(&Owner), Number(++NumGraphs) {}

Graph::~Graph() = default;

Expected<Ref<Graph>> Graph::begin(ArrayRef<Ref<Queue>> Queues) {
  Ref<Graph> Made(new Graph(*Queues.front()->Owner));
  for (auto [Index, Each] : llvm::enumerate(Queues)) {
    if (Each->Owner != Made->Owner)
      return makeError(OL_ERRC_INVALID_CONTEXT,
                       "Queues[{0}] is of another context than Queues[0]",
                       Index);
    if (Error Err = Each->Fault.check())
      return Err;
    Made->Lanes.push_back({Each->Dev, Each});
  }
  for (auto [Index, Each] : llvm::enumerate(Queues)) {
    if (Each->Detour.startRecording(*Made))
      continue;
    for (const Ref<Queue> &Started : Queues.take_front(Index))
      Started->Detour.stopRecording();
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "Queues[{0}] is recording a graph already, or is listed "
                     "twice",
                     Index);
  }
  return Made;
}

size_t Graph::laneOf(const Queue &Line) const {
  return llvm::find_if(
             Lanes, [&](const Lane &Each) { return Each.Recording == &Line; }) -
         Lanes.begin();
}

void Graph::keepProgramHolding(const void *Address) {
  for (const Ref<Program> &Each : Owner->programs())
    if (std::optional<ProgramUse> Use = Each->useIfItHolds(Address);
        Use && llvm::none_of(Programs, [&](const ProgramUse &Kept) {
          return &*Kept == Each.get();
        }))
      Programs.push_back(std::move(*Use));
}

Error Graph::watchMemory(Node &Watching) {
  Runtime &Library = Owner->Owner.Owner;
  for (const void *Address : Watching.Work.Addresses) {
    std::optional<Block> Found = Library.Addresses.find(Address);
    // A kernel may be given the end of an array.
    if (Address && (!Found || !Found->isLive()))
      if (const char *Last = static_cast<const char *>(Address) - 1;
          auto Before = Library.Addresses.find(Last))
        if (Watching.Work.Launch && Before->holds(Last, 1))
          Found = Before;
    if (!Found) {
      if (Address)
        keepProgramHolding(Address);
    } else if (auto Watch = Library.Watches.watch(*Found)) {
      Watching.Memory.push_back(std::move(Watch));
    } else {
      return makeError(OL_ERRC_INVALID_ARGUMENT,
                       "{0} lies in memory that has been freed", Address);
    }
  }
  return Error::success();
}

Error Graph::add(Queue &Line, Operation Work) {
  std::lock_guard Guard(Lock);
  if (Error Err = checkGraphHasRoom(Line, Nodes.size(), "operations"))
    return Err;
  Node Added = {std::move(Work)};
  if (Error Err = watchMemory(Added))
    return Err;
  Added.Lane = laneOf(Line);
  Lane &Own = Lanes[Added.Lane];
  Own.HasNodes = true;
  Added.After = std::exchange(Own.Frontier, {Nodes.size()});
  for (size_t Earlier : Added.After)
    Nodes[Earlier].IsAwaited |= Nodes[Earlier].Lane != Added.Lane;
  if (Added.Work.Launch)
    Launches.push_back(Nodes.size());
  Nodes.push_back(std::move(Added));
  return Error::success();
}

Error Graph::addEvent(Queue &Line, Event &Made) {
  std::lock_guard Guard(Lock);
  if (Error Err = checkGraphHasRoom(Line, EventFrontiers.size(), "events"))
    return Err;
  Made.Line = &Line;
  Made.Position =
      Event::InGraph | Number << GraphEventBits | EventFrontiers.size();
  EventFrontiers.push_back(Lanes[laneOf(Line)].Frontier);
  return Error::success();
}

Error Graph::addWait(Queue &Line, const Event &Awaited) {
  uint64_t Index = Awaited.Position % NumEventIndices;
  if (Awaited.Position - Index != (Event::InGraph | Number << GraphEventBits))
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "the queue is recording a graph, so it can wait only for "
                     "events that were made in that graph");
  std::lock_guard Guard(Lock);
  NodeList &Frontier = Lanes[laneOf(Line)].Frontier;
  for (size_t Theirs : EventFrontiers[Index]) {
    auto *SameLane = llvm::find_if(Frontier, [&](size_t Ours) {
      return Nodes[Ours].Lane == Nodes[Theirs].Lane;
    });
    if (SameLane == Frontier.end())
      Frontier.push_back(Theirs);
    else
      *SameLane = std::max(*SameLane, Theirs);
  }
  return Error::success();
}

bool Graph::stopRecording() {
  std::unique_lock Guard(Lock);
  if (!std::exchange(IsRecording, false))
    return false;
  // A queue takes its own lock before the graph's.
  Guard.unlock();
  for (const Lane &Each : Lanes)
    Each.Recording->Detour.stopRecording();
  Guard.lock();
  for (Lane &Each : Lanes)
    Each.Recording = nullptr;
  EventFrontiers = {};
  return true;
}

Error Graph::buildNative() {
  Device &Dev = Lanes.front().Dev;
  if (Nodes.empty() || llvm::any_of(Nodes, [&](const Node &Each) {
        return !Each.Work.Issue || &Lanes[Each.Lane].Dev != &Dev;
      }))
    return Error::success();
  std::unique_ptr<GenericGraphTy> Made;
  if (Error Err = Dev.Native->createGraph(*Owner->Native).moveInto(Made);
      Err || !Made)
    return Err;
  llvm::DenseSet<const std::string *> Seen;
  for (Node &Each : Nodes) {
    if (Error Err = Made->add(Each.After, Each.Work.Issue))
      return Err;
    if (const KernelName &Name = Each.Work.Label.Kernel;
        Name && Seen.insert(Name.get()).second)
      DistinctKernels.push_back(Name);
  }
  if (Error Err = Made->finish())
    return Err;
  Native = std::move(Made);
  return Error::success();
}

Error Graph::end() {
  if (!stopRecording())
    return makeError(OL_ERRC_INVALID_ARGUMENT,
                     "the graph's recording has ended already");
  std::lock_guard Guard(Lock);
  HasEnded = true;
  // What the driver will not have as a graph, the core replays.
  Device &Dev = Lanes.front().Dev;
  llvm::consumeError(Dev.escalate(buildNative()));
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
  Node &Changed = Nodes[Launches[LaunchIndex]];
  Expected<Operation> Work = Changed.Work.Launch->with(NumArgs, Args, ArgSizes);
  if (!Work)
    return Work.takeError();
  Node Updated = {std::move(*Work)};
  if (Error Err = watchMemory(Updated))
    return Err;
  const StoredLaunch &Launch = *Updated.Work.Launch;
  if (Native)
    if (Error Err = Launch.use([&](const LaunchTy &Copy) {
          return Native->update(Launches[LaunchIndex], *Launch.kernel().Kernel,
                                Copy);
        }))
      return Launch.kernel().Dev.escalate(std::move(Err));
  Changed.Work = std::move(Updated.Work);
  Changed.Memory = std::move(Updated.Memory);
  return Error::success();
}

} // namespace offload
