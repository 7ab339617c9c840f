// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/RingPool.h"

namespace offload::amdgpu {

/// Of each priority. A GPU has about 24 hardware queues for all processes, and
/// ROCr takes some.
constexpr uint64_t DefaultRings = 8;

Expected<Ring *> RingPool::borrow(Borrower &Who, olx_priority_t Priority) {
  std::lock_guard Guard(Lock);
  size_t NumBusy = 0;
  for (auto Loan = Entries.begin(); Loan != Entries.end(); ++Loan) {
    if (Loan->Priority != Priority)
      continue;
    if (Loan->To && !Loan->To->tryGiveUpRing()) {
      ++NumBusy;
      continue;
    }
    Loan->To = &Who;
    Entries.splice(Entries.end(), Entries, Loan);
    return Loan->Lent.get();
  }
  if (NumBusy >= GPU.Peers.Config.AMDGPURings.value_or(DefaultRings))
    return nullptr;
  Expected<std::unique_ptr<Ring>> Created = Ring::create(GPU, Priority);
  if (!Created)
    return Created.takeError();
  Entries.push_back({std::move(*Created), Priority, &Who});
  return Entries.back().Lent.get();
}

void RingPool::forget(Borrower &Who, bool IsStuck) {
  std::lock_guard Guard(Lock);
  auto Found = llvm::find_if(
      Entries, [&](const Entry &Loan) { return Loan.To == &Who; });
  if (Found == Entries.end())
    return;
  Found->To = nullptr;
  if (!IsStuck)
    return Entries.splice(Entries.begin(), Entries, Found);
  Found->Lent->markStuck();
  Entries.erase(Found);
}

void RingPool::closeAll() {
  std::lock_guard Guard(Lock);
  for (Entry &Loan : Entries)
    Loan.Lent->close();
}

} // namespace offload::amdgpu
