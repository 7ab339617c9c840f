// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// One use of ROCr, from hsa_init to hsa_shut_down: the agents, and their
// faults.

#ifndef OFFLOAD_PLUGINS_AMDGPU_SYSTEM_H
#define OFFLOAD_PLUGINS_AMDGPU_SYSTEM_H

#include "amdgpu/GPU.h"

#include "llvm/ADT/SmallPtrSet.h"

namespace offload::amdgpu {

class AMDGPUQueueTy;

class System {
public:
  static Expected<std::unique_ptr<System>> open(const Settings &Config);
  ~System();

  /// Null if the agent is none of the GPUs.
  GPU *find(hsa_agent_t Agent) const;

  /// Whether a memory fault or a reset has ended the process's use of ROCr.
  static bool isLost();
  /// Whether a failure before the last shutdown still holds a DMA engine.
  static bool hasStuckEngine();
  /// For hsa_queue_create. \p Agent is the GPU's native handle.
  static void onRingError(hsa_status_t Status, hsa_queue_t *Source,
                          void *Agent);

  void noteFailure(std::atomic<const Fault *> &Published, const Fault &Cause);
  bool hasFailures() const { return NumFailures != 0; }
  /// Whoever waits calls this, with no lock held. It looks for failed copies,
  /// stops the GPUs that have failed, and strands the work that depends on
  /// them.
  void poll() {
    for (const std::unique_ptr<GPU> &Each : GPUs)
      Each->Engines.poll();
    if (LLVM_UNLIKELY(NumFailures != NumSpread))
      spreadFailures();
  }
  void add(AMDGPUQueueTy &Queue);
  void remove(AMDGPUQueueTy &Queue);

  const Settings &Config;
  HSA Api;
  std::vector<hsa_agent_t> CPUs;
  std::vector<std::unique_ptr<GPU>> GPUs;
  uint64_t TimerHz = 0;

private:
  explicit System(const Settings &Config) : Config(Config) {}

  Error start();
  Error findAgents();
  static hsa_status_t onEvent(const hsa_amd_event_t *Event, void *);
  [[gnu::cold]] void spreadFailures();

  bool IsStarted = false;
  std::mutex FailureLock;
  std::atomic<unsigned> NumFailures = 0, NumSpread = 0;
  std::mutex QueuesLock;
  llvm::SmallPtrSet<AMDGPUQueueTy *, 8> Queues;
};

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_SYSTEM_H
