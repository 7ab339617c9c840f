// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// One use of ROCr, from hsa_init to hsa_shut_down: the GPUs, and the spreading
// of their failures.

#ifndef OFFLOAD_PLUGINS_AMDGPU_SYSTEM_H
#define OFFLOAD_PLUGINS_AMDGPU_SYSTEM_H

#include "amdgpu/CopyEngines.h"
#include "amdgpu/HostCalls.h"
#include "amdgpu/RingPool.h"
#include "amdgpu/SharedRing.h"
#include "common/PluginHelpers.h"

#include "llvm/ADT/SmallPtrSet.h"

namespace offload::amdgpu {

/// An agent with what its queues share.
struct GPU : Agent {
  GPU(Topology &Peers, hsa_agent_t Handle) : Agent(Peers, Handle) {}

  /// Stops the work of a failed GPU, whose memory is about to be freed.
  void stop();

  SlotPool Slots{*this};
  RingPool Rings{*this};
  SharedRing Overflow{*this};
  CopyEngines Engines{*this};
  HostCalls Services{*this};
  /// Of the launches that take turns, each waits for the one before.
  Mutex<Rank::NativeLaunch> TurnsLock;
  SlotRef LastTurn;
  bool IsStopped = false;
};

class FailureListener {
public:
  /// Marks what waits for doomed work; says whether it found any that is new.
  virtual bool strandDependentWork() = 0;
  /// Stops its own ring if its GPU has failed.
  virtual void haltIfFailed() = 0;
  /// Fails its GPU if its wrapped ring has stopped.
  virtual void watchWrappedRing() = 0;

protected:
  ~FailureListener() = default;
};

class System {
public:
  explicit System(const Settings &Config) : Agents{Config} {}
  ~System();

  Error start();
  /// Whoever waits calls this, with no lock held. It looks for failed copies
  /// and rings, stops the GPUs that have failed, and strands the work that
  /// depends on them.
  void poll() {
    for (const std::unique_ptr<GPU> &Polled : GPUs)
      Polled->Engines.poll();
    if (LLVM_UNLIKELY(HasWrappedRings.load(std::memory_order_relaxed)))
      watchWrappedRings();
    if (LLVM_UNLIKELY(Agents.NumFailures != NumSpread))
      spreadFailures();
  }
  /// Fails if the GPU has, once that has been stopped.
  Error check(const Agent &Asked) {
    const Fault *Cause = Asked.fault();
    if (LLVM_LIKELY(!Cause))
      return Error::success();
    poll();
    return llvm::make_error<OffloadError>(Cause->Code, Cause->Text,
                                          ErrorScope::Device);
  }
  void add(FailureListener &Queue);
  void remove(FailureListener &Queue);

  Topology Agents;
  const HSA &Api = Agents.Api;
  std::vector<std::unique_ptr<GPU>> GPUs;
  /// Of the timestamps that ROCr converts each GPU's to.
  uint64_t TimerHz = 0;
  std::atomic<bool> HasWrappedRings = false;

private:
  Error findAgents();
  [[gnu::cold]] void spreadFailures();
  void watchWrappedRings();

  bool IsStarted = false;
  std::atomic<unsigned> NumSpread = 0;
  Ticker WatchIsDue{std::chrono::milliseconds(500)};
  Mutex<Rank::NativeQueues> QueuesLock;
  llvm::SmallPtrSet<FailureListener *, 8> Queues;
};

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_SYSTEM_H
