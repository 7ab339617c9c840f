// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A queue's pending slots, each of which starts after the one before. In a ring
// the barrier bit sees to that. Between rings and engines, the later work waits
// for the earlier one's signal.

#ifndef OFFLOAD_PLUGINS_AMDGPU_WORKLIST_H
#define OFFLOAD_PLUGINS_AMDGPU_WORKLIST_H

#include "amdgpu/AMDGPUKernel.h"
#include "amdgpu/AMDGPUMarker.h"

namespace offload::amdgpu {

class WorkList final : RingPool::Borrower, FailureListener {
public:
  /// Sends the slot's work on its way, or gives false if there is no room yet.
  using SendFn = llvm::function_ref<Expected<bool>(Slot &)>;

  /// \p Wrapped is null, or the caller's ring.
  WorkList(System &Machine, GPU &Hardware, olx_priority_t Priority,
           std::unique_ptr<Ring> Wrapped);
  ~WorkList();

  /// Calls \p Send, with the lock held, until it has room.
  Error submit(SendFn Send);
  /// The same for a DMA engine's work, which is then ordered on both sides with
  /// others' packets in an exposed ring.
  Error submitCopy(SendFn Send);
  Error submitBarrier(Slot *Awaited);
  /// For work of ROCr's that \p Start begins at once, with the signal to lower.
  /// Later work waits for it.
  Error submitAside(llvm::function_ref<Error(hsa_signal_t)> Start);
  Error mark(AMDGPUMarkerTy &Marker);
  Expected<bool> hasPendingWork();

  /// Gives it a ring of its own, to which others may write.
  Error expose();
  /// Null until then.
  hsa_queue_t *exposedRing() const {
    return IsExposed.load(std::memory_order_acquire) ? Exposed->Native
                                                     : nullptr;
  }
  /// Gives what others have written to an exposed ring a slot to end with.
  Error coverForeignPackets();

  // For a SendFn.
  Expected<bool> sendKernel(Slot &Work, const LaunchTy &Launch);
  /// Takes as many from the front as can go with one signal and one doorbell.
  Expected<bool> sendKernels(Slot &Work, ArrayRef<DeviceCommand> &Launches);
  /// Gives false as CopyEngines::submit does. \p Copy need not name its queue
  /// or gate.
  Expected<bool> sendCopy(Slot &Work, CopyEngines::Request Copy);

private:
  bool strandDependentWork() override;
  void haltIfFailed() override;
  void watchWrappedRing() override;
  bool tryGiveUpRing() override;
  Error checkHealth();

  // These need the lock.
  Expected<bool> trySubmit(SendFn Send);
  Expected<Ring *> findRing();
  bool isOwn(const Ring &Asked) const {
    return &Asked == Borrowed || &Asked == Exposed.get();
  }
  Expected<char *> blockFor(Slot &Work, size_t Size);
  void publish(char *BlockEnd) const;
  /// The shared ring takes one packet at a time.
  bool send(Slot &Work, Ring &To, llvm::MutableArrayRef<Packet> Packets,
            bool ReadsItsPacket);
  Expected<bool> sendBarrier(Slot &Work, Slot *Awaited);
  void retire();
  void retireFirst();
  void recycle(Slot &Ended);

  System &Machine;
  GPU &Hardware;
  const HSA &Api;
  const olx_priority_t Priority;

  /// Never held during a wait for the GPU.
  Mutex<Rank::NativeQueue> Lock;
  /// Each slot on these two lists has a reference for it.
  Slot *First = nullptr, *Last = nullptr;
  Slot *FreeSlots = nullptr;
  size_t NumPending = 0, NumFree = 0;
  /// The last pending slots that are packets, and that are in Borrowed.
  Slot *LastPacket = nullptr, *LastBorrowed = nullptr;
  Ring *Borrowed = nullptr;
  /// Its own for good, once others may write to it.
  std::unique_ptr<Ring> Exposed;
  std::atomic<bool> IsExposed;
  /// Set when some of its work is stranded.
  const Fault *Failed = nullptr;
};

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_WORKLIST_H
