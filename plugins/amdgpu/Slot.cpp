// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/Slot.h"

#include "amdgpu/Faults.h"

#include <bit>

namespace offload::amdgpu {
namespace {

constexpr size_t ArgumentSlabSize = size_t(256) << 10;

} // namespace

const Fault *Slot::doom() const {
  const Fault *Cause = GPU.fault();
  return Cause ? Cause : Stranded.load(std::memory_order_acquire);
}

void Slot::Release() {
  if (References.fetch_sub(1, std::memory_order_acq_rel) == 1)
    Pool.giveBack(*this);
}

SlotPool::~SlotPool() {
  // Rings that were left running may still use all of it.
  if (IsROCrLost)
    return;
  // A copy cannot be cancelled. If the signal that it waits for were reused, it
  // would start, long after its memory was freed.
  for (Slot &Pooled : All)
    if (Pooled.isDone())
      Api.hsa_signal_destroy(Pooled.Signal);
  for (void *Slab : Slabs)
    Api.hsa_amd_memory_pool_free(Slab);
}

Expected<Slot *> SlotPool::take() {
  std::unique_lock Guard(Lock);
  Slot *Taken = FreeSlots;
  if (Taken) {
    FreeSlots = Taken->Next;
  } else {
    Guard.unlock();
    Expected<llvm::MutableArrayRef<char>> Block = takeBlock(Slot::BlockSize);
    if (!Block)
      return Block.takeError();
    // The host only reads these signals, so they need none of the driver's 4096
    // events, and completing one raises no interrupt.
    hsa_signal_t Signal = {};
    if (Error Err = ROCR_CALL(hsa_amd_signal_create, 0, 0, nullptr,
                              HSA_AMD_SIGNAL_AMD_GPU_ONLY, &Signal)) {
      giveBack(*Block);
      return Err;
    }
    Guard.lock();
    Taken = &All.emplace_back(*this, GPU, Signal, Block->data());
  }
  Taken->References.store(1, std::memory_order_relaxed);
  return Taken;
}

void SlotPool::giveBack(Slot &Unused) {
  if (!Unused.isDone() || Unused.doom())
    return;
  std::lock_guard Guard(Lock);
  Unused.Next = std::exchange(FreeSlots, &Unused);
}

Expected<llvm::MutableArrayRef<char>> SlotPool::takeBlock(size_t Size) {
  Size = std::bit_ceil(Size);
  std::vector<char *> &Blocks = FreeBlocks[std::countr_zero(Size)];
  std::unique_lock Guard(Lock);
  if (Blocks.empty()) {
    Guard.unlock();
    size_t SlabSize = std::max(Size, ArgumentSlabSize);
    Expected<void *> Slab = GPU.allocate(GPU.ArgumentPool, SlabSize);
    if (!Slab)
      return withContext(Slab.takeError(), "making room for arguments");
    Guard.lock();
    Slabs.push_back(*Slab);
    for (size_t End = SlabSize; End > 0; End -= Size)
      Blocks.push_back(static_cast<char *>(*Slab) + End - Size);
  }
  char *Block = Blocks.back();
  Blocks.pop_back();
  return llvm::MutableArrayRef(Block, Size);
}

void SlotPool::giveBack(llvm::MutableArrayRef<char> Block) {
  std::lock_guard Guard(Lock);
  FreeBlocks[std::countr_zero(Block.size())].push_back(Block.data());
}

} // namespace offload::amdgpu
