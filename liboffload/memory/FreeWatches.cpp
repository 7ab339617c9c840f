// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "memory/FreeWatches.h"

#include "memory/BlockPool.h"

namespace offload {

std::shared_ptr<const FreeWatches::Watch>
FreeWatches::watch(const Block &Watched) {
  std::lock_guard Guard(Lock);
  std::atomic<uint64_t> &State = Watched.Home->States[Watched.Index];
  uint64_t Seen = State;
  do {
    if (Seen == 0)
      return nullptr;
  } while (!State.compare_exchange_weak(Seen, Seen | Region::Watched));
  std::shared_ptr<Watch> &Found = Live[Watched.Start];
  if (!Found)
    Found.reset(new Watch{Watched.Start, &Watched.Pool->Owner});
  return Found;
}

void FreeWatches::noteFree(void *Start) {
  std::lock_guard Guard(Lock);
  auto Found = Live.find(Start);
  if (Found == Live.end())
    return;
  Found->second->Freed = true;
  Live.erase(Found);
  ++NumFrees;
}

void FreeWatches::noteClosing(const Context &Closing) {
  std::lock_guard Guard(Lock);
  for (auto &[Start, Each] : llvm::make_early_inc_range(Live))
    if (Each->Owner == &Closing) {
      Each->Freed = true;
      Live.erase(Start);
      ++NumFrees;
    }
}

} // namespace offload
