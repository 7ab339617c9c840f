// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "api/Implementations.h"

namespace offload::api {

Result beginGraph(size_t NumQueues, const ol_queue_handle_t *Queues,
                  olx_graph_handle_t *Graph) {
  std::vector<Ref<Queue>> Recording;
  for (size_t I = 0; I < NumQueues; ++I) {
    auto Q = handles::Queues.find(Queues[I]);
    if (!Q)
      return withContext(Q.error(), "Queues[{0}]", I);
    Recording.emplace_back(&**Q);
  }
  Context &Ctx = Context::of(*Recording.front()->Ctx);
  auto Begun = Graph::begin(Recording,
                            [&Ctx](Device &Dev) { return Ctx.openQueue(Dev); });
  if (!Begun)
    return Begun.takeError();
  if (Error Err =
          handles::Graphs.add(GraphOwner(std::move(*Begun))).moveInto(*Graph))
    return Err;
  Ctx.Graphs.add(*Graph);
  return Error::success();
}

Result endGraph(olx_graph_handle_t Graph) {
  auto Found = handles::Graphs.find(Graph);
  return Found ? (*Found)->end() : Found.error();
}

Result launchGraph(ol_queue_handle_t Queue, olx_graph_handle_t Graph) {
  auto Q = handles::Queues.find(Queue);
  if (!Q)
    return Q.error();
  auto Found = handles::Graphs.find(Graph);
  if (!Found)
    return Found.error();
  return (*Q)->submitSeveral("launch one",
                             [&] { return (*Found)->launch(**Q); });
}

Result setGraphArguments(olx_graph_handle_t Graph, size_t LaunchIndex,
                         size_t NumArgs, void **ArgPtrs,
                         const size_t *ArgSizes) {
  auto Found = handles::Graphs.find(Graph);
  if (!Found)
    return Found.error();
  return (*Found)->setArguments(LaunchIndex, NumArgs, ArgPtrs, ArgSizes);
}

Result destroyGraph(olx_graph_handle_t Graph) {
  return handles::Graphs.remove(Graph);
}

} // namespace offload::api
