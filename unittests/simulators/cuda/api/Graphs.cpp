// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Graphs that are built node by node.

#include "api/Work.h"

#include <algorithm>
#include <span>

using namespace fakecuda;

namespace {

Graph::Node *findNode(Graph &Within, CUgraphNode Handle) {
  auto Found = std::ranges::find(Within.Nodes, Handle, &Graph::Node::Handle);
  return Found == Within.Nodes.end() ? nullptr : &*Found;
}

template <typename Fn>
CUresult addNode(const char *Symbol, CUgraphNode *Added, CUgraph Handle,
                 const CUgraphNode *After, size_t NumAfter, Fn Prepare) {
  return call(Symbol, [&](Call &C) {
    const auto Into = C.find(C.State.Graphs, Handle);
    C.requireCurrent(Into->Owner, "the graph");
    Graph::Node Made = {reinterpret_cast<CUgraphNode>(nextHandle())};
    for (CUgraphNode Earlier : std::span(After, NumAfter)) {
      C.requireValue(findNode(*Into, Earlier) &&
                         std::ranges::count(Made.After, Earlier) == 0,
                     "a dependency is repeated, or not of the graph");
      Made.After.push_back(Earlier);
    }
    Prepare(C, Into->Owner, Made);
    C.output(Added) = Made.Handle;
    Into->Nodes.push_back(std::move(Made));
  });
}

void setKernel(Call &C, Gpu &Owner, Graph::Node &Changed,
               const CUDA_KERNEL_NODE_PARAMS_v1 *Params) {
  C.requireValue(Params != nullptr, "the parameters are null");
  ptx::Launch Work = {
      .Grid = {Params->gridDimX, Params->gridDimY, Params->gridDimZ},
      .Block = {Params->blockDimX, Params->blockDimY, Params->blockDimZ},
      .DynamicSharedSize = Params->sharedMemBytes,
      .Cooperative = Changed.Work.Cooperative};
  prepareLaunch(C, Owner, Params->func, Work, Params->kernelParams,
                Params->extra);
  Changed.Function = Params->func;
  Changed.Work = std::move(Work);
}

/// The newest node that can run goes first, so that a missing edge shows.
std::vector<Graph::Node> inUnkindOrder(std::vector<Graph::Node> Left) {
  std::vector<Graph::Node> Ordered;
  std::set<CUgraphNode> Placed;
  while (!Left.empty()) {
    auto Next = std::find_if(Left.rbegin(), Left.rend(), [&](auto &Each) {
      return std::ranges::all_of(Each.After, [&](CUgraphNode Earlier) {
        return Placed.contains(Earlier);
      });
    });
    Placed.insert(Next->Handle);
    Ordered.push_back(std::move(*Next));
    Left.erase(std::next(Next).base());
  }
  return Ordered;
}

} // namespace

CUresult cuGraphCreate(CUgraph *Handle, unsigned Flags) {
  return call(__func__, [&](Call &C) {
    C.requireValue(Flags == 0, "unknown flags");
    C.output(Handle) = C.State.Graphs.add(Graph{C.currentContext()});
  });
}

CUresult cuGraphDestroy(CUgraph Handle) {
  return call(__func__, [&](Call &C) {
    C.find(C.State.Graphs, Handle);
    C.State.Graphs.erase(Handle);
  });
}

CUresult cuGraphAddMemcpyNode(CUgraphNode *Added, CUgraph Handle,
                              const CUgraphNode *After, size_t NumAfter,
                              const CUDA_MEMCPY3D *Box, CUcontext Context) {
  return addNode(__func__, Added, Handle, After, NumAfter,
                 [&](Call &C, Gpu &, Graph::Node &Made) {
                   C.context(Context);
                   Made.Run = prepareBoxCopy(C, Box);
                 });
}

CUresult cuGraphAddMemsetNode(CUgraphNode *Added, CUgraph Handle,
                              const CUgraphNode *After, size_t NumAfter,
                              const CUDA_MEMSET_NODE_PARAMS *Fill,
                              CUcontext Context) {
  return addNode(__func__, Added, Handle, After, NumAfter,
                 [&](Call &C, Gpu &, Graph::Node &Made) {
                   C.requireValue(Fill != nullptr, "the parameters are null");
                   Made.Run = prepareFill(C, C.context(Context), *Fill);
                 });
}

CUresult cuGraphAddEventRecordNode(CUgraphNode *Added, CUgraph Handle,
                                   const CUgraphNode *After, size_t NumAfter,
                                   CUevent Recorded) {
  return addNode(__func__, Added, Handle, After, NumAfter,
                 [&](Call &C, Gpu &, Graph::Node &Made) {
                   C.requireValue(
                       !C.find(C.State.Events, Recorded)->Timed,
                       "the simulator's graphs take no timed events");
                   Made.Recorded = Recorded;
                 });
}

CUresult cuGraphExecEventRecordNodeSetEvent(CUgraphExec Handle,
                                            CUgraphNode NodeHandle,
                                            CUevent Recorded) {
  return call(__func__, [&](Call &C) {
    const auto Ready = C.find(C.State.ReadyGraphs, Handle);
    C.requireCurrent(Ready->Owner, "the graph");
    Graph::Node *Changed = findNode(*Ready, NodeHandle);
    C.requireValue(Changed && Changed->Recorded, "the node is no event's");
    C.find(C.State.Events, Recorded);
    Changed->Recorded = Recorded;
  });
}

CUresult cuGraphKernelNodeSetAttribute(CUgraphNode Handle,
                                       CUkernelNodeAttrID Attribute,
                                       const CUkernelNodeAttrValue *Value) {
  return call(__func__, [&](Call &C) {
    C.requireValue(Attribute == CU_KERNEL_NODE_ATTRIBUTE_COOPERATIVE && Value,
                   "the simulator lacks the attribute ", Attribute);
    Graph::Node *Changed = nullptr;
    for (auto &[Key, Each] : C.State.Graphs)
      Changed = Changed ? Changed : findNode(*Each, Handle);
    C.requireValue(Changed && Changed->Function, "the node is no kernel's");
    Changed->Work.Cooperative = Value->cooperative != 0;
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *Ready, CUgraph Handle,
                                     unsigned long long Flags) {
  return call(__func__, [&](Call &C) {
    const auto Source = C.find(C.State.Graphs, Handle);
    C.requireCurrent(Source->Owner, "the graph");
    C.requireValue(Flags == 0, "the simulator takes no flags");
    C.output(Ready) = C.State.ReadyGraphs.add(
        Graph{Source->Owner, inUnkindOrder(Source->Nodes)});
  });
}

CUresult cuGraphExecDestroy(CUgraphExec Handle) {
  return call(__func__, [&](Call &C) {
    C.find(C.State.ReadyGraphs, Handle);
    C.State.ReadyGraphs.erase(Handle);
  });
}

CUresult cuGraphLaunch(CUgraphExec Handle, CUstream StreamHandle) {
  return workCall(__func__, [&](Call &C) {
    const auto Line = C.stream(StreamHandle);
    std::vector<Runner> Steps;
    const auto SubmitSteps = [&] {
      return C.submit(*Line, {[Steps = std::exchange(Steps, {})] {
        for (const Runner &Each : Steps)
          if (const CUresult Result = Each(); Result != CUDA_SUCCESS)
            return Result;
        return CUDA_SUCCESS;
      }});
    };
    const auto Ready = C.find(C.State.ReadyGraphs, Handle);
    // A run follows the last one, whichever stream that was in.
    if (!Ready->LastRun.isReached() && Ready->LastRun.Line != Line)
      C.submit(*Line, {.After = {Ready->LastRun}});
    for (const Graph::Node &Each : Ready->Nodes)
      if (const CUevent Recorded = Each.Recorded) {
        const auto Marker = C.find(C.State.Events, Recorded);
        Marker->Recorded = SubmitSteps();
        Marker->Captured = nullptr;
      } else {
        Steps.push_back(Each.Function ? runnerOf(C, Each.Function, Each.Work)
                                      : Each.Run);
      }
    Ready->LastRun = SubmitSteps();
  });
}

// Their first versions, whose parameters begin those of the second.
#undef cuGraphAddKernelNode
#undef cuGraphExecKernelNodeSetParams

// NOLINTBEGIN(readability-identifier-naming)
extern "C" CUresult
cuGraphAddKernelNode(CUgraphNode *Added, CUgraph Handle,
                     const CUgraphNode *After, size_t NumAfter,
                     const CUDA_KERNEL_NODE_PARAMS_v1 *Params) {
  return addNode(__func__, Added, Handle, After, NumAfter,
                 [&](Call &C, Gpu &Owner, Graph::Node &Made) {
                   setKernel(C, Owner, Made, Params);
                 });
}

extern "C" CUresult
cuGraphExecKernelNodeSetParams(CUgraphExec Handle, CUgraphNode NodeHandle,
                               const CUDA_KERNEL_NODE_PARAMS_v1 *Params) {
  return call(__func__, [&](Call &C) {
    const auto Ready = C.find(C.State.ReadyGraphs, Handle);
    C.requireValue(std::ranges::any_of(C.State.Graphs,
                                       [&](auto &Each) {
                                         return findNode(*Each.second,
                                                         NodeHandle) != nullptr;
                                       }),
                   "the node's graph has been destroyed");
    C.requireCurrent(Ready->Owner, "the graph");
    Graph::Node *Changed = findNode(*Ready, NodeHandle);
    C.requireValue(Changed && Changed->Function, "the node is no kernel's");
    setKernel(C, Ready->Owner, *Changed, Params);
  });
}

extern "C" CUresult
cuGraphAddKernelNode_v2(CUgraphNode *Added, CUgraph Handle,
                        const CUgraphNode *After, size_t NumAfter,
                        const CUDA_KERNEL_NODE_PARAMS *Params) {
  return cuGraphAddKernelNode(
      Added, Handle, After, NumAfter,
      reinterpret_cast<const CUDA_KERNEL_NODE_PARAMS_v1 *>(Params));
}
// NOLINTEND(readability-identifier-naming)
