// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/RingPool.h"

#include "amdgpu/System.h"

namespace offload::amdgpu {

Expected<Ring *> RingPool::borrow(Borrower &Who, olx_priority_t Priority) {
  std::lock_guard Guard(Lock);
  size_t NumBusy = 0;
  for (auto Each = Entries.begin(); Each != Entries.end(); ++Each) {
    if (Each->Priority != Priority)
      continue;
    if (Each->To && !Each->To->tryGiveUpRing()) {
      ++NumBusy;
      continue;
    }
    Each->To = &Who;
    Entries.splice(Entries.end(), Entries, Each);
    return Each->Lent.get();
  }
  if (NumBusy >= MaxRings)
    return nullptr;
  Expected<std::unique_ptr<Ring>> Made =
      Ring::create(Home, Home.RingSize, Priority);
  if (!Made)
    return Made.takeError();
  Entries.push_back({std::move(*Made), Priority, &Who});
  return Entries.back().Lent.get();
}

void RingPool::forget(Borrower &Who, bool IsStuck) {
  std::lock_guard Guard(Lock);
  auto Found = llvm::find_if(
      Entries, [&](const Entry &Each) { return Each.To == &Who; });
  if (Found == Entries.end())
    return;
  Found->To = nullptr;
  if (IsStuck)
    Entries.erase(Found);
  else
    Entries.splice(Entries.begin(), Entries, Found);
}

void RingPool::closeAll() {
  std::lock_guard Guard(Lock);
  for (Entry &Each : Entries)
    Each.Lent->close();
}

} // namespace offload::amdgpu
