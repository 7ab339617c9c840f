// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/CopyEngines.h"

#include "amdgpu/System.h"
#include "common/Waiting.h"

namespace offload::amdgpu {

Expected<bool> CopyEngines::submit(const Request &Copy, Slot &Own) {
  Engine &Chosen = Engines[Copy.FromAgent.handle == Home.Agent.handle];
  // Also keeps the order of Pending that of the engine.
  std::lock_guard Guard(Lock);
  retireLocked();
  if (Chosen.Gate && Chosen.Gate->isDone())
    Chosen.Gate = nullptr;
  bool IsStuck =
      (Chosen.Gate && Chosen.Gate->doom()) || System::hasStuckEngine();
  if (Copy.HasOtherWay &&
      (IsStuck || (Chosen.Gate && Chosen.GatedQueue != Copy.Queue)))
    return false;
  if (IsStuck)
    return makeError(OL_ERRC_BACKEND_FAILURE,
                     "the DMA engine waits for a GPU that has failed");
  if (Error Err =
          ROCR_CALL(hsa_amd_memory_async_copy, Copy.To, Copy.ToAgent, Copy.From,
                    Copy.FromAgent, Copy.Size, Own.Previous ? 1 : 0,
                    Own.Previous ? &Own.Previous->Signal : nullptr, Own.Signal))
    return Err;
  Chosen.Pending.emplace_back(&Own, Own.Previous);
  ++NumPending;
  if (Copy.Gate && !Copy.Gate->isDone()) {
    Chosen.Gate = Copy.Gate;
    Chosen.GatedQueue = Copy.Queue;
  }
  return true;
}

void CopyEngines::retireLocked() {
  for (Engine &Each : Engines)
    while (!Each.Pending.empty()) {
      hsa_signal_value_t State = Each.Pending.front().first->state();
      if (State > 0)
        break;
      if (State < 0)
        Home.fail(OL_ERRC_UNKNOWN, "a copy by the DMA engine failed");
      Each.Pending.pop_front();
      --NumPending;
    }
}

void CopyEngines::retire() {
  // Whoever holds it does the same.
  if (std::unique_lock Guard(Lock, std::try_to_lock); Guard)
    retireLocked();
}

void CopyEngines::letFinish() {
  auto IsRunning = [](const Engine &Each) {
    return !Each.Pending.empty() && (!Each.Pending.front().second ||
                                     Each.Pending.front().second->isDone());
  };
  std::lock_guard Guard(Lock);
  Clock::time_point End = Clock::now() + std::chrono::seconds(1);
  for (PollingPace Pace; llvm::any_of(Engines, IsRunning) && Clock::now() < End;
       Pace.pause())
    retireLocked();
}

} // namespace offload::amdgpu
