// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A batch is a CUDA graph. Nodes are added one by one. Capturing a stream would
// be shorter, but would make a cuCtxSynchronize on another of the application's
// threads fail.

#ifndef OFFLOAD_PLUGINS_CUDA_CUDAGRAPH_H
#define OFFLOAD_PLUGINS_CUDA_CUDAGRAPH_H

#include "cuda/CUDATransfers.h"

namespace offload {

class CUDAGraphTy final : public GenericBatchTy {
public:
  static Expected<std::unique_ptr<GenericBatchTy>>
  create(CUDADeviceTy &Device, ArrayRef<BatchNodeTy> Nodes);
  ~CUDAGraphTy() override;

  Error update(ArrayRef<BatchChangeTy> Changes) override;

  CUgraphExec Ready = nullptr;

private:
  explicit CUDAGraphTy(CUDADeviceTy &Device)
      : Device(Device), Driver(Device.Driver) {}

  Error change(CUgraphNode Node, const DeviceCommand &Work);
  Error build(ArrayRef<BatchNodeTy> Nodes);
  /// \p Last is what it follows, and becomes the new node.
  Error addNode(const DriverWork &Work,
                llvm::SmallVectorImpl<CUgraphNode> &Last);

  CUDADeviceTy &Device;
  const CUDADriver &Driver;
  /// Kept, since updates name its nodes.
  CUgraph Graph = nullptr;
  /// Each of the batch's nodes is a chain of the graph's. These are their ends.
  std::vector<CUgraphNode> Ends;
};

} // namespace offload

#endif // OFFLOAD_PLUGINS_CUDA_CUDAGRAPH_H
