// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "api/Implementations.h"

namespace offload::api {

Result beginGraph(size_t NumQueues, const ol_queue_handle_t *Queues,
                  olx_graph_handle_t *Graph) {
  std::vector<Ref<Queue>> Lanes;
  for (size_t I = 0; I < NumQueues; ++I) {
    auto Line = handles::Queues.find(Queues[I]);
    if (!Line)
      return withContext(Line.error(), "Queues[{0}]", I);
    Lanes.emplace_back(&**Line);
  }
  auto Made = Graph::begin(Lanes);
  if (!Made)
    return Made.takeError();
  return handles::Graphs.add(OpenGraph(std::move(*Made))).moveInto(*Graph);
}

Result endGraph(olx_graph_handle_t Graph) {
  auto Found = handles::Graphs.find(Graph);
  return Found ? (*Found)->end() : Found.error();
}

Result launchGraph(ol_queue_handle_t Queue, olx_graph_handle_t Graph) {
  auto Line = handles::Queues.find(Queue);
  if (!Line)
    return Line.error();
  auto Found = handles::Graphs.find(Graph);
  if (!Found)
    return Found.error();
  return (*Line)->Detour.submitUnrecorded(
      **Line, "launch one", [&] { return (*Found)->launch(**Line); });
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
