// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "memory/BlockWatches.h"

namespace offload {

std::shared_ptr<BlockWatches::Watch> BlockWatches::add(const Block &Watched) {
  std::atomic<uint64_t> &State = Watched.Slab->Slots[Watched.Index].State;
  uint64_t Seen = State;
  do {
    if (Seen == 0)
      return nullptr;
  } while (!State.compare_exchange_weak(Seen, Seen | Region::Watched));
  std::shared_ptr<Watch> &Found = Live[Watched.Start];
  if (!Found)
    Found.reset(new Watch{Watched.Start, &Watched.Pool->Ctx});
  return Found;
}

std::shared_ptr<const BlockWatches::Watch>
BlockWatches::watch(const Block &Watched) {
  std::lock_guard Guard(Lock);
  return add(Watched);
}

std::shared_ptr<BlockWatches::Keeper> BlockWatches::keep(const Block &Kept) {
  std::lock_guard Guard(Lock);
  const std::shared_ptr<Watch> Found = add(Kept);
  std::shared_ptr<Keeper> Shared = Found ? Found->KeptBy.lock() : nullptr;
  if (Found && !Shared)
    Found->KeptBy = Shared = std::make_shared<Keeper>();
  return Shared;
}

std::shared_ptr<BlockWatches::Keeper> BlockWatches::noteFree(void *Start) {
  std::lock_guard Guard(Lock);
  const std::shared_ptr<Watch> Found = Live.lookup(Start);
  if (!Found)
    return nullptr;
  Found->Freed = true;
  Live.erase(Start);
  ++NumFrees;
  return Found->KeptBy.lock();
}

void BlockWatches::noteClosing(const ContextBase &Closing) {
  std::lock_guard Guard(Lock);
  for (auto &[Start, Found] : llvm::make_early_inc_range(Live))
    if (Found->Ctx == &Closing) {
      Found->Freed = true;
      Live.erase(Start);
      ++NumFrees;
    }
}

} // namespace offload
