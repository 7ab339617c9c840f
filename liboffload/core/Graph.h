// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Recorded work: Graph.cpp records it, and GraphLaunch.cpp runs it.

#ifndef OFFLOAD_CORE_GRAPH_H
#define OFFLOAD_CORE_GRAPH_H

#include "core/Context.h"
#include "core/Launch.h"
#include "memory/FreeWatches.h"

namespace offload {

/// Each recording queue is a lane. The driver replays a graph if it can take
/// every node as it is, and nothing is held. Otherwise the core submits the
/// nodes again: those of the first lane to the launch's queue, and the others
/// to queues of the graph's. Each launching queue has its own of those, so that
/// its failure spoils no other.
class Graph : public RefCounted<Graph> {
public:
  static Expected<Ref<Graph>> begin(ArrayRef<Ref<Queue>> Queues);
  ~Graph();

  // For the recording queues.
  Error add(Queue &Line, Operation Work);
  Error addEvent(Queue &Line, Event &Made);
  Error addWait(Queue &Line, const Event &Awaited);

  /// Gives false if the recording had stopped already.
  bool stopRecording();
  Error end();

  Error launch(Queue &Line);
  Error setArguments(size_t LaunchIndex, size_t NumArgs, void *const *Args,
                     const size_t *ArgSizes);

  const Ref<Context> Owner;

private:
  /// Nodes, no two of one lane.
  using NodeList = llvm::SmallVector<size_t, 2>;

  struct Node {
    Operation Work;
    llvm::SmallVector<std::shared_ptr<const FreeWatches::Watch>, 2> Memory = {};
    size_t Lane = 0;
    NodeList After = {};
    /// By a node of another lane.
    bool IsAwaited = false;
  };

  struct Lane {
    Device &Dev;
    /// Null once the recording has stopped.
    Ref<Queue> Recording;
    /// What its next node follows.
    NodeList Frontier = {};
    bool HasNodes = false;
  };

  /// The queues of a replay.
  struct Crew {
    Ref<Queue> Main;
    /// By lane. The first has none, and nor do those without nodes.
    std::vector<std::optional<OpenQueue>> Sides;
  };

  explicit Graph(Context &Owner);

  size_t laneOf(const Queue &Line) const;
  Error watchMemory(Node &Watching);
  void keepProgramHolding(const void *Address);
  Error buildNative();

  Error checkEnded() const;
  Error checkMemory();
  Error launchNatively(Queue &Line, GenericQueueTy &To);
  Error replay(Queue &Line);
  Expected<const Crew &> crewFor(Queue &Line);
  static Error fork(const Crew &Queues);
  Error submitNodes(const Crew &Queues);
  static Error join(const Crew &Queues);
  void keepProgramsForHeldWork(Queue &Line);

  /// Tells its events from those of other graphs.
  const uint64_t Number;
  std::mutex Lock;
  bool IsRecording = true;
  bool HasEnded = false;
  std::vector<Lane> Lanes;
  std::vector<Node> Nodes;
  std::vector<size_t> Launches;
  std::vector<NodeList> EventFrontiers;
  std::map<const Queue *, Crew> Crews;
  /// Those whose variables it names. Its launches hold their own.
  std::vector<ProgramUse> Programs;
  std::vector<KernelName> DistinctKernels;
  /// FreeWatches::numFrees when its memory was last found whole.
  std::optional<uint64_t> FreesChecked;
  /// Last, so that it goes before the programs do.
  std::unique_ptr<GenericGraphTy> Native;
};

/// The graph behind a handle. Its queues must not go on recording without one.
class OpenGraph {
public:
  explicit OpenGraph(Ref<Graph> Held) : Held(std::move(Held)) {}
  OpenGraph(OpenGraph &&) noexcept = default;
  ~OpenGraph() {
    if (Held)
      Held->stopRecording();
  }

  Graph *operator->() const { return Held.get(); }

private:
  Ref<Graph> Held;
};

} // namespace offload

#endif // OFFLOAD_CORE_GRAPH_H
