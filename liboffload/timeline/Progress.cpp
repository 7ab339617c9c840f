// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "timeline/Progress.h"

namespace offload {

bool Progress::parkUnlessIssued(uint64_t Position,
                                llvm::unique_function<void()> Resume) {
  std::lock_guard Guard(Lock);
  if (hasIssued(Position) || Fault.get())
    return false;
  Parked.emplace(Position, std::move(Resume));
  return true;
}

void Progress::announce() {
  Announced.notifyAll();
  decltype(Parked) Freed;
  std::unique_lock Guard(Lock);
  while (!Parked.empty() && (Fault.get() || hasIssued(Parked.begin()->first)))
    Freed.insert(Parked.extract(Parked.begin()));
  Guard.unlock();
  for (auto &[Position, Resume] : Freed)
    Resume();
}

} // namespace offload
