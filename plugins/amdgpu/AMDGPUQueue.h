// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// An in-order queue: a list of pending slots, each of which starts after the
// one before. In a ring the barrier bit sees to that. Between rings and
// engines, the later work waits for the earlier one's signal.

#ifndef OFFLOAD_PLUGINS_AMDGPU_AMDGPUQUEUE_H
#define OFFLOAD_PLUGINS_AMDGPU_AMDGPUQUEUE_H

#include "amdgpu/AMDGPUDevice.h"

namespace offload::amdgpu {

class AMDGPUQueueTy final : public GenericQueueTy, RingPool::Borrower {
public:
  /// \p Wrapped is null, or the caller's ring.
  AMDGPUQueueTy(AMDGPUDeviceTy &Device, olx_priority_t Priority,
                std::unique_ptr<Ring> Wrapped);
  ~AMDGPUQueueTy() override;

  // AMDGPUQueue.cpp
  Error launch(GenericKernelTy &Kernel, const LaunchTy &Launch) override;
  Error mark(GenericMarkerTy &Marker) override;
  Error waitFor(GenericMarkerTy &Marker) override;
  Expected<bool> hasPendingWork() override;
  Expected<void *> nativeHandle() override;
  Error runNative(llvm::function_ref<void(void *)> Enqueue) override;
  /// Marks what waits for doomed work; says whether it found any that is new.
  bool strandDependentWork();
  /// Stops its own ring if the GPU has failed.
  void haltIfFailed();

  // Transfers.cpp
  Error copy(CopyEndTy To, CopyEndTy From, size_t Size) override;
  Error fill(CopyEndTy To, ArrayRef<uint8_t> Pattern, size_t Size) override;
  Error repeat(CopyEndTy To, size_t Period, size_t Size) override;
  Error copyStrided(const StridedEndTy &To, const StridedEndTy &From,
                    const ExtentTy &Extent) override;
  Error repeatRow(const StridedEndTy &To, const ExtentTy &Extent) override;

private:
  /// Sends the slot's work on its way, or gives false if there is no room yet.
  using SendFn = llvm::function_ref<Expected<bool>(Slot &)>;

  /// Calls \p Send, with the lock held, until it has room.
  Error submit(SendFn Send);
  Error submitBarrier(Slot *Awaited);
  /// Gives what others have written to an exposed ring a slot to end with.
  Error coverForeignPackets();
  Error expose();
  Error checkHealth();

  // These need the lock.
  Expected<bool> trySubmit(SendFn Send);
  Expected<Ring *> findRing();
  bool send(Slot &Own, Ring &To, Packet &Main, bool ReadsItsPacket);
  Expected<bool> sendBarrier(Slot &Own, Slot *Awaited);
  Expected<bool> sendKernel(Slot &Own, const AMDGPUKernelTy &Kernel,
                            const LaunchTy &Launch);
  /// Gives false as CopyEngines::submit does.
  Expected<bool> sendCopy(Slot &Own, const StridedEndTy &To,
                          const StridedEndTy &From, const ExtentTy &Extent,
                          bool HasOtherWay);
  void retire();
  void retireFirst();
  void recycle(Slot &Ended);
  bool tryGiveUpRing() override;

  Error admit(CopyEndTy End, size_t Size);
  Error copyReachable(CopyEndTy To, CopyEndTy From, size_t Size);
  Error copyPageable(CopyEndTy To, CopyEndTy From, size_t Size);
  Error copyByEngine(StridedEndTy To, StridedEndTy From, ExtentTy Extent);
  Error submitCopy(SendFn Send);

  AMDGPUDeviceTy &Device;
  GPU &Home;
  const HSA &Api;
  const olx_priority_t Priority;

  /// Never held during a wait for the GPU.
  std::mutex Lock;
  /// Each slot on these two lists has a reference for it.
  Slot *First = nullptr, *Last = nullptr;
  Slot *Spare = nullptr;
  size_t NumPending = 0, NumSpare = 0;
  /// The last pending slots that are packets, and that are in Borrowed.
  Slot *LastPacket = nullptr, *LastBorrowed = nullptr;
  Ring *Borrowed = nullptr;
  /// Its own for good, once others may write to it.
  std::unique_ptr<Ring> Exposed;
  std::atomic<bool> IsExposed;
  /// Set when some of its work is stranded.
  const Fault *Spoilt = nullptr;
  /// For pageable memory, which only an exposed queue is given.
  void *Bounce = nullptr;
};

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_AMDGPUQUEUE_H
