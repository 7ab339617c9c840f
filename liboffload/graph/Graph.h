// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Recorded work: Graph.cpp records it, and GraphLaunch.cpp runs it.

#ifndef OFFLOAD_GRAPH_GRAPH_H
#define OFFLOAD_GRAPH_GRAPH_H

#include "graph/NamedMemory.h"
#include "queue/QueueSet.h"

namespace offload {

/// Each recording queue makes a branch. The driver runs a graph as a batch if
/// it can take every node as it is, and nothing is held. Otherwise the core
/// submits the nodes again: those of the first branch to the launch's queue,
/// and the others to queues of the graph's. Each launching queue has its own of
/// those, so that its failure reaches no other.
class Graph final : public Interceptor {
public:
  using OpenQueueFn = llvm::unique_function<Expected<QueueOwner>(Device &)>;

  static Expected<Ref<Graph>> begin(ArrayRef<Ref<Queue>> Queues,
                                    OpenQueueFn OpenQueue);

  Error take(Timeline &Q, const Command &Work) override;
  /// Gives false if the recording had stopped already.
  bool stopRecording();
  Error end();

  Error launch(Queue &Q);
  Error setArguments(size_t LaunchIndex, size_t NumArgs, void *const *Args,
                     const size_t *ArgSizes);

  const Ref<ContextBase> Ctx;

private:
  /// Nodes, no two of one branch.
  using NodeList = llvm::SmallVector<size_t, 2>;

  struct Operation {
    StoredCommand Work;
    NamedMemory Memory;
    /// It needs no host code, and no memory whose kind may change.
    bool SuitsBatch;
  };
  struct Node {
    std::optional<Operation> Does;
    size_t Branch;
    NodeList After;
    /// By a node of another branch.
    bool IsAwaited = false;
  };
  struct Branch {
    Device &Dev;
    /// Null once the recording has stopped.
    Ref<Queue> Recording;
    /// What its next node follows.
    NodeList Frontier = {};
    bool HasNodes = false;
  };
  struct BranchQueues {
    Ref<Queue> Main;
    /// By branch. The first has none, and nor do those without nodes.
    std::vector<std::optional<QueueOwner>> Sides;
  };

  Graph(Queue &First, OpenQueueFn OpenQueue);

  Expected<Operation> store(Command Work, bool IsForDriver);
  Error addEvent(Branch &Of, Event &Marked);
  Error addWait(Branch &Of, const Event &Awaited);
  Error buildBatch();

  Error checkEnded() const;
  Error checkMemory();
  Error replay(Queue &Q);
  Expected<const BranchQueues &> queuesFor(Queue &Q);
  static Error fork(const BranchQueues &Queues);
  Error submitNodes(const BranchQueues &Queues);
  static Error join(const BranchQueues &Queues);

  Locator &Memory;
  OpenQueueFn OpenQueue;
  /// Tells its events from those of other graphs.
  const uint64_t Number;

  Mutex<Rank::Graph> Lock;
  bool IsRecording = true;
  bool HasEnded = false;
  bool WritesPageable = false;
  std::vector<Branch> Branches;
  std::vector<Node> Nodes;
  std::vector<size_t> Launches;
  std::vector<NodeList> EventFrontiers;
  std::map<const Queue *, BranchQueues> Replays;
  /// Those whose variables it names. Held work may need them for longer.
  const std::shared_ptr<std::vector<ProgramUse>> Programs =
      std::make_shared<std::vector<ProgramUse>>();
  std::vector<KernelName> DistinctKernels;
  /// BlockWatches::numFrees when its memory was last found whole.
  std::optional<uint64_t> FreesChecked;
  /// The nodes as the driver takes them in one call; empty if it does not.
  std::vector<BatchNodeTy> Lowered;
  /// Last, so that it goes before the programs do.
  std::unique_ptr<GenericBatchTy> Batch;
};

/// The graph behind a handle. Its queues must not go on recording without one.
class GraphOwner {
public:
  explicit GraphOwner(Ref<Graph> Recorded) : Recorded(std::move(Recorded)) {}
  GraphOwner(GraphOwner &&) noexcept = default;
  ~GraphOwner() {
    if (Recorded)
      Recorded->stopRecording();
  }

  Graph *operator->() const { return Recorded.get(); }

private:
  Ref<Graph> Recorded;
};

} // namespace offload

#endif // OFFLOAD_GRAPH_GRAPH_H
