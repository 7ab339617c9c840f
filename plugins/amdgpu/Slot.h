// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What one piece of work needs until it ends: a signal, and room for arguments.

#ifndef OFFLOAD_PLUGINS_AMDGPU_SLOT_H
#define OFFLOAD_PLUGINS_AMDGPU_SLOT_H

#include "amdgpu/Agent.h"

#include "llvm/ADT/IntrusiveRefCntPtr.h"

#include <deque>

namespace offload::amdgpu {

class Ring;
class SlotPool;
struct Slot;

using SlotRef = llvm::IntrusiveRefCntPtr<Slot>;

/// Whatever names the signal holds a reference, so it is never reset under a
/// packet, a copy or a marker.
struct Slot {
  static constexpr size_t BlockSize = 512;

  Slot(SlotPool &Pool, const Agent &GPU, hsa_signal_t Signal, char *Block)
      : Pool(Pool), GPU(GPU), Api(GPU.Api), Signal(Signal), Block(Block) {}

  /// 1 while the work is pending, then 0; negative if a copy failed.
  hsa_signal_value_t state() const {
    return Api.hsa_signal_load_scacquire(Signal);
  }
  bool isDone() const { return state() == 0; }
  /// Why the work will never end, if it will not.
  const Fault *doom() const;

  // NOLINTBEGIN(readability-identifier-naming): IntrusiveRefCntPtr's names.
  void Retain() { References.fetch_add(1, std::memory_order_relaxed); }
  void Release();
  // NOLINTEND(readability-identifier-naming)

  SlotPool &Pool;
  const Agent &GPU;
  const HSA &Api;
  const hsa_signal_t Signal;
  char *const Block;
  std::atomic<unsigned> References = 0;
  /// Set if the work waits for another GPU, which has failed.
  std::atomic<const Fault *> Stranded = nullptr;

  // The rest is its queue's, while the work is on that queue's list.
  Slot *Next = nullptr;
  /// Null for a copy, and for a packet that went to the shared ring.
  Ring *On = nullptr;
  /// The queue's previous work, unless the ring orders the two.
  SlotRef Previous;
  /// Work of another queue.
  SlotRef Awaited;
  llvm::MutableArrayRef<char> LargeBlock;
};

/// Grows to the most work that was ever pending at once.
class SlotPool {
public:
  explicit SlotPool(Agent &GPU) : GPU(GPU), Api(GPU.Api) {}
  ~SlotPool();

  /// Gives it with one reference, and its signal at 0.
  Expected<Slot *> take();
  void giveBack(Slot &Unused);

  /// Aligned to its size, up to MaxAlignment.
  Expected<llvm::MutableArrayRef<char>> takeBlock(size_t Size);
  void giveBack(llvm::MutableArrayRef<char> Block);
  static constexpr size_t MaxAlignment = 4096;

private:
  Agent &GPU;
  const HSA &Api;
  Mutex<Rank::PluginPool> Lock;
  std::deque<Slot> All;
  Slot *FreeSlots = nullptr;
  std::vector<void *> Slabs;
  /// By the logarithm of their size.
  std::vector<char *> FreeBlocks[33];
};

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_SLOT_H
