// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// An agent: its memory pools, and what its queues share.

#ifndef OFFLOAD_PLUGINS_AMDGPU_GPU_H
#define OFFLOAD_PLUGINS_AMDGPU_GPU_H

#include "amdgpu/Backlog.h"
#include "amdgpu/CopyEngines.h"
#include "amdgpu/RingPool.h"
#include "common/PluginInterface.h"

namespace offload::amdgpu {

class System;

struct Fault {
  ol_errc_t Code;
  std::string Text;
};

struct MemoryPool {
  explicit operator bool() const { return Native.handle != 0; }

  hsa_amd_memory_pool_t Native = {};
  /// The GPUs that are granted each allocation; empty if none needs to be.
  std::vector<hsa_agent_t> Users;
};

class GPU {
public:
  GPU(System &Machine, hsa_agent_t Agent);

  /// Finds the pools and limits, once the system knows all its agents.
  Error explore();

  void *nativeHandle() const { return reinterpret_cast<void *>(Agent.handle); }

  // Memory: Memory.cpp.

  Expected<void *> allocate(const MemoryPool &Pool, size_t Size);
  /// Also lets this GPU reach another's memory, if that is what the range is.
  Expected<ForeignMemory> classify(const void *Address, size_t Size);
  bool canReach(const GPU &Peer) const;

  // Failing.

  const Fault *fault() const { return Failure.load(std::memory_order_acquire); }
  /// Keeps the first cause. It only takes note, so any thread may call it.
  void fail(ol_errc_t Code, std::string Text);
  /// Stops the work of a failed GPU, whose memory is about to be freed.
  void stop();

  System &Machine;
  const HSA &Api;
  const hsa_agent_t Agent;
  /// The CPU that is nearest.
  hsa_agent_t Host = {};
  MemoryPool DevicePool, HostPool, ArgumentPool;
  size_t GroupMemorySize = 0;
  uint32_t RingSize = 0;
  /// Whether a queue was ever made on it.
  std::atomic<bool> IsUsed = false;
  /// The kernel driver has stopped all its rings, after a fault or a reset.
  std::atomic<bool> IsEvicted = false;

  SlotPool Slots;
  RingPool Rings;
  Backlog Overflow;
  CopyEngines Engines;
  /// Two cooperative kernels that each got a part of the GPU would both wait
  /// for ever, so each waits for the one before.
  std::mutex CooperativeLock;
  SlotRef LastCooperative;
  /// ROCr 6 adds a new ring to its list of the GPU's without a lock.
  std::mutex RingCreationLock;

private:
  Error findPools(hsa_agent_t Owner);
  Error findUsers(MemoryPool &Pool, hsa_agent_t Owner);

  std::once_flag HasFailed;
  Fault Cause;
  std::atomic<const Fault *> Failure = nullptr;
  bool IsStopped = false;
};

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_GPU_H
