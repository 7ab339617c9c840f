// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Fills and strided copies, which are the same in a stream and in a graph.

#ifndef OFFLOAD_CUDA_CUDAWORK_H
#define OFFLOAD_CUDA_CUDAWORK_H

#include "cuda/CUDADevice.h"

namespace offload {

class CUDAWorkTy : public GenericQueueTy {
public:
  Error fill(CopyEndTy To, ArrayRef<uint8_t> Pattern, size_t Size) final;
  Error repeat(CopyEndTy To, size_t Period, size_t Size) final;
  Error copyStrided(const StridedEndTy &To, const StridedEndTy &From,
                    const ExtentTy &Extent) final;
  Error repeatRow(const StridedEndTy &To, const ExtentTy &Extent) final;

protected:
  explicit CUDAWorkTy(CUDADeviceTy &Device)
      : Device(Device), Driver(Device.Driver) {}

  virtual Error launchOwn(CUfunction Function, const LaunchTy &Launch) = 0;
  /// The elements have 1, 2 or 4 bytes, and are aligned.
  virtual Error setElements(CUdeviceptr To, uint32_t Value, size_t ElementSize,
                            size_t Count) = 0;
  virtual Error copyBox(const CUDA_MEMCPY3D &Box) = 0;

  /// Lets the GPU reach those ends that are on another.
  Error connectTo(CopyEndTy To, CopyEndTy From);
  /// The slices' pitches are multiples of the rows'.
  static CUDA_MEMCPY3D boxOf(const StridedEndTy &To, const StridedEndTy &From,
                             const ExtentTy &Extent);

  CUDADeviceTy &Device;
  const CUDADriver &Driver;

private:
  Error launchFill(CUfunction Kernel, void *To, size_t Size, size_t Period,
                   void *Pattern);
  Error fillWithCopies(CopyEndTy To, ArrayRef<uint8_t> Pattern, size_t Size);
  bool prefersKernel(const StridedEndTy &To, const StridedEndTy &From,
                     const ExtentTy &Extent) const;
  Error copyByEngine(StridedEndTy To, StridedEndTy From, ExtentTy Extent);
};

} // namespace offload

#endif // OFFLOAD_CUDA_CUDAWORK_H
