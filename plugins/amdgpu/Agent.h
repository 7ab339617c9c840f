// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A GPU as ROCr has it: its memory pools and limits, and whether it has failed.

#ifndef OFFLOAD_PLUGINS_AMDGPU_AGENT_H
#define OFFLOAD_PLUGINS_AMDGPU_AGENT_H

#include "amdgpu/HSA.h"
#include "amdgpu/SharedPages.h"
#include "image/TargetId.h"

namespace offload::amdgpu {

class Agent;

struct Fault {
  ol_errc_t Code;
  std::string Text;
};

struct MemoryPool {
  explicit operator bool() const { return Native.handle != 0; }

  hsa_amd_memory_pool_t Native = {};
  /// The agents that are granted each allocation; empty if none needs to be.
  std::vector<hsa_agent_t> Users;
};

/// What the agents know of each other.
struct Topology {
  /// Null if the handle is none of the GPUs'.
  Agent *find(hsa_agent_t Handle) const;

  const Settings &Config;
  HSA Api;
  std::vector<hsa_agent_t> CPUs;
  std::vector<Agent *> GPUs;
  /// Whether the kernel driver can move the process's pages to a GPU (HMM).
  bool MovesPages = false;
  SharedPages Opened;
  /// Held while a GPU fails, so that it is counted when it is seen.
  Mutex<Rank::Table> FailureLock;
  std::atomic<unsigned> NumFailures = 0;
};

class Agent {
public:
  Agent(Topology &Peers, hsa_agent_t Handle)
      : Peers(Peers), Api(Peers.Api), Handle(Handle) {}

  /// Finds the pools and limits, once the topology has all its agents.
  Error explore();
  void *nativeHandle() const { return reinterpret_cast<void *>(Handle.handle); }

  Expected<void *> allocate(const MemoryPool &Pool, size_t Size);
  /// Also lets this GPU reach another's memory, if that is what the range is.
  Expected<ForeignMemoryTy> locate(const void *Address, size_t Size);
  bool canReach(const Agent &Peer) const;
  bool hasAtomicsOnHost() const;
  /// Moves the arguments of kernels to the GPU's memory, if the host can write
  /// there.
  void keepArgumentsOnDevice();

  const Fault *fault() const { return Failure.load(std::memory_order_acquire); }
  /// Keeps the first cause. It only takes note, so any thread may call it.
  void fail(ol_errc_t Code, std::string Text);

  Topology &Peers;
  const HSA &Api;
  const hsa_agent_t Handle;
  /// The CPU that is nearest.
  hsa_agent_t Host = {};
  MemoryPool DevicePool, HostPool, ArgumentPool;
  bool HasArgumentsOnDevice = false;
  size_t GroupMemorySize = 0;
  uint32_t RingSize = 0;
  // AMDGPUDeviceTy::describe fills in these five.
  TargetId Target;
  uint32_t ComputeUnits = 0, SimdsPerUnit = 0, WavesPerUnit = 0,
           CooperativeUnits = 0;
  /// Whether a queue was ever made on it.
  std::atomic<bool> IsUsed = false;
  /// The kernel driver has stopped all its rings, after a fault or a reset.
  std::atomic<bool> IsEvicted = false;
  /// ROCr 6 adds a new ring to its list of the GPU's without a lock.
  Mutex<Rank::PluginPool> RingCreationLock;

private:
  Error findPools(hsa_agent_t Holder);
  Error findUsers(MemoryPool &Pool, hsa_agent_t Holder);

  Fault Cause;
  std::atomic<const Fault *> Failure = nullptr;
};

} // namespace offload::amdgpu

#endif // OFFLOAD_PLUGINS_AMDGPU_AGENT_H
