// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cuda/CUDAGraph.h"

#include "cuda/CUDAMarker.h"
#include "cuda/CUDAProgram.h"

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

} // namespace

Expected<std::unique_ptr<GenericBatchTy>>
CUDAGraphTy::create(CUDADeviceTy &Device, ArrayRef<BatchNodeTy> Nodes) {
  std::unique_ptr<CUDAGraphTy> Batch(new CUDAGraphTy(Device));
  if (Error Err = Device.inContext([&] { return Batch->build(Nodes); }))
    return Err;
  return Batch;
}

CUDAGraphTy::~CUDAGraphTy() {
  Device.releaseInContext([&] {
    if (Ready)
      Driver.cuGraphExecDestroy(Ready);
    if (Graph)
      Driver.cuGraphDestroy(Graph);
  });
}

Error CUDAGraphTy::addNode(const DriverWork &Work,
                           llvm::SmallVectorImpl<CUgraphNode> &Last) {
  auto Add = [&](auto Function, const char *Name, const auto &...Details) {
    CUgraphNode Added = nullptr;
    const CUresult Result =
        Function(&Added, Graph, Last.data(), Last.size(), Details...);
    Last.assign(1, Added);
    return Driver.check(Result, Name);
  };
  CUcontext Context = llvm::cantFail(Device.primaryContext());
  if (const auto *Copy = std::get_if<CopyTy>(&Work)) {
    const CUDA_MEMCPY3D Box = boxOf(*Copy);
    return Add(Driver.cuGraphAddMemcpyNode, "cuGraphAddMemcpyNode", &Box,
               Context);
  }
  if (const auto *Fill = std::get_if<Memset>(&Work)) {
    const CUDA_MEMSET_NODE_PARAMS Params = {
        Fill->To, 0, Fill->Value, Fill->ElementSize, Fill->Count, 1};
    return Add(Driver.cuGraphAddMemsetNode, "cuGraphAddMemsetNode", &Params,
               Context);
  }
  const auto &[Function, Launch] = *std::get_if<FunctionLaunch>(&Work);
  const CUDA_KERNEL_NODE_PARAMS_v1 Params = kernelNodeOf(Function, Launch);
  if (Error Err =
          Add(Driver.graphAddKernelNode, "cuGraphAddKernelNode", &Params);
      Err || !Launch.Cooperative)
    return Err;
  CUkernelNodeAttrValue Value = {};
  Value.cooperative = 1;
  return CUDA_CALL(cuGraphKernelNodeSetAttribute, Last.front(),
                   CU_KERNEL_NODE_ATTRIBUTE_COOPERATIVE, &Value);
}

Error CUDAGraphTy::build(ArrayRef<BatchNodeTy> Nodes) {
  if (Error Err = CUDA_CALL(cuGraphCreate, &Graph, 0))
    return Err;
  for (const BatchNodeTy &Node : Nodes) {
    llvm::SmallVector<CUgraphNode, 2> Last;
    for (size_t Earlier : Node.After)
      Last.push_back(Ends[Earlier]);
    if (const auto *Mark = std::get_if<MarkTy>(&Node.Work)) {
      if (Error Err =
              CUDA_CALL(cuGraphAddEventRecordNode, &Ends.emplace_back(), Graph,
                        Last.data(), Last.size(), markerOf(*Mark).Event))
        return Err;
      continue;
    }
    auto Add = [&](const DriverWork &Work) { return addNode(Work, Last); };
    const auto *Launch = std::get_if<LaunchTy>(&Node.Work);
    const auto *Copy = std::get_if<CopyTy>(&Node.Work);
    if (Error Err = Launch ? Add(FunctionLaunch{functionOf(*Launch), *Launch})
                    : Copy
                        ? lower(Device, *Copy, Add)
                        : lower(Device, *std::get_if<FillTy>(&Node.Work), Add))
      return Err;
    if (Last.size() != 1)
      return makeError(OL_ERRC_UNSUPPORTED, "a graph's node has no work");
    Ends.push_back(Last.front());
  }
  return CUDA_CALL(cuGraphInstantiateWithFlags, &Ready, Graph, 0);
}

Error CUDAGraphTy::change(CUgraphNode Node, const DeviceCommand &Work) {
  if (const auto *Mark = std::get_if<MarkTy>(&Work))
    return CUDA_CALL(cuGraphExecEventRecordNodeSetEvent, Ready, Node,
                     markerOf(*Mark).Event);
  const LaunchTy &Launch = *std::get_if<LaunchTy>(&Work);
  const CUDA_KERNEL_NODE_PARAMS_v1 Params =
      kernelNodeOf(functionOf(Launch), Launch);
  return Driver.check(Driver.graphExecKernelNodeSetParams(Ready, Node, &Params),
                      "cuGraphExecKernelNodeSetParams");
}

Error CUDAGraphTy::update(ArrayRef<BatchChangeTy> Changes) {
  return Device.inContext([&]() -> Error {
    for (const auto &[Node, Work] : Changes)
      if (Error Err = change(Ends[Node], Work))
        return Err;
    return Error::success();
  });
}

} // namespace offload
