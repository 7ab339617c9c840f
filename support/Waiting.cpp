// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Waiting.h"

namespace offload {

void Signal::waitUntil(llvm::function_ref<bool()> Done) {
  while (!waitFor(std::chrono::hours(24), Done)) {
  }
}

bool Signal::waitFor(Clock::duration Limit, llvm::function_ref<bool()> Done) {
  if (spinUntil(Done))
    return true;
  std::lock_guard Guard(Lock);
  ++Sleepers;
  bool Happened = Changed.waitFor(Lock, Limit, Done);
  --Sleepers;
  return Happened;
}

void Signal::notifyAll() {
  // A read-modify-write, so that a waiter who is not counted yet sees the
  // caller's change when it counts itself.
  if (Sleepers.fetch_add(0) == 0)
    return;
  std::lock_guard Guard(Lock);
  Changed.notifyAll();
}

} // namespace offload
