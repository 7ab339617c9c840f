// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Nodes are added one by one. Capturing a stream would be shorter, but would
// make a cuCtxSynchronize on another of the application's threads fail.

#include "cuda/CUDAGraph.h"

#include "cuda/CUDAProgram.h"
#include "cuda/CUDAQueue.h"

namespace offload {
namespace {

CUDA_KERNEL_NODE_PARAMS_v1 kernelNodeOf(CUfunction Function,
                                        const LaunchTy &Launch) {
  const ol_dimensions_t &Grid = Launch.GroupCounts;
  const ol_dimensions_t &Block = Launch.GroupShape;
  return {Function,
          Grid.x,
          Grid.y,
          Grid.z,
          Block.x,
          Block.y,
          Block.z,
          Launch.DynamicGroupMemory,
          const_cast<void **>(Launch.Args)};
}

/// Turns what it is given into a chain of nodes. The context is current.
class NodeChain final : public CUDAWorkTy {
public:
  NodeChain(CUDADeviceTy &Device, CUgraph Graph, CUcontext Context)
      : CUDAWorkTy(Device), Graph(Graph), Context(Context) {}

  Error launch(GenericKernelTy &Kernel, const LaunchTy &Launch) override {
    return launchOwn(static_cast<CUDAKernelTy &>(Kernel).Function, Launch);
  }
  Error copy(CopyEndTy To, CopyEndTy From, size_t Size) override {
    if (Error Err = connectTo(To, From))
      return Err;
    PitchesTy Tight = {Size, Size};
    return copyBox(boxOf({To, Tight}, {From, Tight}, {Size}));
  }

  Error mark(GenericMarkerTy &) override { return notInGraph(); }
  Error waitFor(GenericMarkerTy &) override { return notInGraph(); }
  Expected<bool> hasPendingWork() override { return notInGraph(); }

  /// What the next node follows.
  llvm::SmallVector<CUgraphNode, 2> Last;

private:
  static Error notInGraph() {
    return makeError(OL_ERRC_UNSUPPORTED,
                     "a graph's node is a launch, a copy or a fill");
  }

  template <typename AddFn, typename... Ts>
  Error addNode(AddFn Add, const char *Name, const Ts &...Details) {
    CUgraphNode Added = nullptr;
    if (Error Err = Driver.check(
            Add(&Added, Graph, Last.data(), Last.size(), Details...), Name))
      return Err;
    Last = {Added};
    return Error::success();
  }

  Error launchOwn(CUfunction Function, const LaunchTy &Launch) override {
    CUDA_KERNEL_NODE_PARAMS_v1 Params = kernelNodeOf(Function, Launch);
    if (Error Err =
            addNode(Driver.graphAddKernelNode, "cuGraphAddKernelNode", &Params);
        Err || !Launch.Cooperative)
      return Err;
    CUkernelNodeAttrValue Value = {};
    Value.cooperative = 1;
    return CUDA_CALL(cuGraphKernelNodeSetAttribute, Last.front(),
                     CU_KERNEL_NODE_ATTRIBUTE_COOPERATIVE, &Value);
  }

  Error setElements(CUdeviceptr To, uint32_t Value, size_t ElementSize,
                    size_t Count) override {
    CUDA_MEMSET_NODE_PARAMS Params = {To,    0, Value, unsigned(ElementSize),
                                      Count, 1};
    return addNode(Driver.cuGraphAddMemsetNode, "cuGraphAddMemsetNode", &Params,
                   Context);
  }

  Error copyBox(const CUDA_MEMCPY3D &Box) override {
    return addNode(Driver.cuGraphAddMemcpyNode, "cuGraphAddMemcpyNode", &Box,
                   Context);
  }

  CUgraph const Graph;
  CUcontext const Context;
};

class CUDAGraphTy final : public GenericGraphTy {
public:
  CUDAGraphTy(CUDADeviceTy &Device, CUgraph Graph, CUcontext Context)
      : Device(Device), Driver(Device.Driver), Graph(Graph), Context(Context) {}

  ~CUDAGraphTy() override {
    Device.releaseInContext([&] {
      if (Ready)
        Driver.cuGraphExecDestroy(Ready);
      Driver.cuGraphDestroy(Graph);
    });
  }

  Error add(ArrayRef<size_t> After,
            llvm::function_ref<Error(GenericQueueTy &)> Submit) override {
    NodeChain Chain(Device, Graph, Context);
    for (size_t Earlier : After)
      Chain.Last.push_back(Nodes[Earlier]);
    if (Error Err = Device.inContext([&] { return Submit(Chain); }))
      return Err;
    Nodes.push_back(Chain.Last.front());
    return Error::success();
  }

  Error finish() override {
    return Device.inContext([&] {
      return CUDA_CALL(cuGraphInstantiateWithFlags, &Ready, Graph, 0);
    });
  }

  Error update(size_t Node, GenericKernelTy &Kernel,
               const LaunchTy &Launch) override {
    CUDA_KERNEL_NODE_PARAMS_v1 Params =
        kernelNodeOf(static_cast<CUDAKernelTy &>(Kernel).Function, Launch);
    return Device.inContext([&] {
      return Driver.check(
          Driver.graphExecKernelNodeSetParams(Ready, Nodes[Node], &Params),
          "cuGraphExecKernelNodeSetParams");
    });
  }

  Error launch(GenericQueueTy &Queue) override {
    return static_cast<CUDAQueueTy &>(Queue).launchGraph(Ready);
  }

private:
  CUDADeviceTy &Device;
  const CUDADriver &Driver;
  /// Kept, since updates name its nodes.
  CUgraph const Graph;
  CUcontext const Context;
  CUgraphExec Ready = nullptr;
  /// The last of each chain.
  std::vector<CUgraphNode> Nodes;
};

} // namespace

Expected<std::unique_ptr<GenericGraphTy>>
createCUDAGraph(CUDADeviceTy &Device) {
  const CUDADriver &Driver = Device.Driver;
  Expected<CUcontext> Context = Device.primaryContext();
  if (!Context)
    return Context.takeError();
  CUgraph Graph = nullptr;
  if (Error Err =
          Device.inContext([&] { return CUDA_CALL(cuGraphCreate, &Graph, 0); }))
    return Err;
  return std::make_unique<CUDAGraphTy>(Device, Graph, *Context);
}

} // namespace offload
