// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/Agent.h"

#include <cstdlib>

namespace offload::amdgpu {
namespace {

constexpr uint64_t DefaultRingSize = 4096;

bool hasAgent(ArrayRef<hsa_agent_t> Agents, hsa_agent_t Wanted) {
  return llvm::any_of(Agents, [&](hsa_agent_t Listed) {
    return Listed.handle == Wanted.handle;
  });
}

} // namespace

Agent *Topology::find(hsa_agent_t Handle) const {
  for (Agent *GPU : GPUs)
    if (GPU->Handle.handle == Handle.handle)
      return GPU;
  return nullptr;
}

void Agent::fail(ol_errc_t Code, std::string Text) {
  std::lock_guard Guard(Peers.FailureLock);
  if (fault())
    return;
  Cause = {Code, std::move(Text)};
  // In this order, whoever sees the failure also sees that it has to spread.
  ++Peers.NumFailures;
  Failure = &Cause;
}

Error Agent::explore() {
  uint32_t Least = 0, Most = 0;
  if (Error Err = ROCR_CALL(hsa_agent_get_info, Handle,
                            HSA_AGENT_INFO_QUEUE_MIN_SIZE, &Least))
    return Err;
  if (Error Err = ROCR_CALL(hsa_agent_get_info, Handle,
                            HSA_AGENT_INFO_QUEUE_MAX_SIZE, &Most))
    return Err;
  RingSize = std::clamp<uint64_t>(
      llvm::PowerOf2Ceil(Peers.Config.AMDGPURingSize.value_or(DefaultRingSize)),
      Least, Most);

  std::vector<hsa_agent_t> Hosts = Peers.CPUs;
  if (hsa_agent_t Nearest = {};
      Api.askAgent(Handle, AgentNearestCPU, &Nearest) == HSA_STATUS_SUCCESS &&
      Nearest.handle != 0)
    Hosts.insert(Hosts.begin(), Nearest);
  // A CPU may have no memory of its own.
  for (size_t I = 0; I < Hosts.size() && !ArgumentPool; ++I)
    if (Error Err = findPools(Host = Hosts[I]))
      return Err;
  if (Error Err = findPools(Handle))
    return Err;
  if (!ArgumentPool)
    return makeError(OL_ERRC_BACKEND_FAILURE,
                     "ROCr has no memory pool for kernel arguments");
  if (!HostPool)
    HostPool = ArgumentPool;
  // As on an APU without a share of its own.
  if (!DevicePool)
    DevicePool = HostPool;
  return Error::success();
}

Error Agent::findUsers(MemoryPool &Pool, hsa_agent_t Holder) {
  for (const Agent *GPU : Peers.GPUs) {
    hsa_amd_memory_pool_access_t Access = {};
    if (Error Err = ROCR_CALL(hsa_amd_agent_memory_pool_get_info, GPU->Handle,
                              Pool.Native,
                              HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS, &Access))
      return Err;
    if (Access != HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED)
      Pool.Users.push_back(GPU->Handle);
  }
  if (Pool.Users.size() == 1 && hasAgent(Pool.Users, Holder))
    Pool.Users.clear();
  return Error::success();
}

Error Agent::findPools(hsa_agent_t Holder) {
  std::vector<hsa_amd_memory_pool_t> Pools;
  if (Error Err = ROCR_CALL(hsa_amd_agent_iterate_memory_pools, Holder,
                            appendTo<hsa_amd_memory_pool_t>, &Pools))
    return Err;
  for (hsa_amd_memory_pool_t Pool : Pools) {
    hsa_amd_segment_t Segment = {};
    size_t Size = 0;
    bool CanAllocate = false;
    uint32_t Flags = 0;
    const std::pair<hsa_amd_memory_pool_info_t, void *> Questions[] = {
        {HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &Segment},
        {HSA_AMD_MEMORY_POOL_INFO_SIZE, &Size},
        {HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED, &CanAllocate},
        {HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &Flags}};
    for (auto [Question, Answer] : Questions)
      if (Answer != &Flags || Segment == HSA_AMD_SEGMENT_GLOBAL)
        if (Error Err =
                ROCR_CALL(hsa_amd_memory_pool_get_info, Pool, Question, Answer))
          return Err;
    if (Segment == HSA_AMD_SEGMENT_GROUP)
      GroupMemorySize = Size;

    MemoryPool *Role = nullptr;
    if (Holder.handle == Handle.handle) {
      if ((Flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED) != 0)
        Role = &DevicePool;
    } else if ((Flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT) != 0) {
      Role = &ArgumentPool;
    } else if ((Flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED) != 0) {
      Role = &HostPool;
    }
    if (!Role || *Role || !CanAllocate || Size == 0)
      continue;
    Role->Native = Pool;
    if (Error Err = findUsers(*Role, Holder))
      return Err;
  }
  return Error::success();
}

Expected<void *> Agent::allocate(const MemoryPool &Pool, size_t Size) {
  void *Address = nullptr;
  if (Error Err = ROCR_CALL(hsa_amd_memory_pool_allocate, Pool.Native, Size, 0,
                            &Address))
    return Err;
  // All at once, since a grant replaces the one before.
  if (!Pool.Users.empty())
    if (Error Err = ROCR_CALL(hsa_amd_agents_allow_access, Pool.Users.size(),
                              Pool.Users.data(), nullptr, Address)) {
      Api.hsa_amd_memory_pool_free(Address);
      return Err;
    }
  return Address;
}

bool Agent::canReach(const Agent &Peer) const {
  return &Peer == this || hasAgent(Peer.DevicePool.Users, Handle);
}

bool Agent::hasAtomicsOnHost() const {
  uint32_t NumHops = 0;
  Api.hsa_amd_agent_memory_pool_get_info(
      Handle, HostPool.Native, HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS,
      &NumHops);
  std::vector<hsa_amd_memory_pool_link_info_t> Hops(NumHops);
  return Hops.empty() ||
         (Api.hsa_amd_agent_memory_pool_get_info(
              Handle, HostPool.Native, HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO,
              Hops.data()) == HSA_STATUS_SUCCESS &&
          llvm::all_of(Hops, [](const hsa_amd_memory_pool_link_info_t &Hop) {
            return Hop.atomic_support_64bit;
          }));
}

void Agent::keepArgumentsOnDevice() {
  hsa_amd_memory_pool_access_t Access = {};
  HasArgumentsOnDevice =
      Api.hsa_amd_agent_memory_pool_get_info(
          Host, DevicePool.Native, HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS,
          &Access) == HSA_STATUS_SUCCESS &&
      Access != HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED;
  if (HasArgumentsOnDevice)
    ArgumentPool = {DevicePool.Native, {Handle, Host}};
}

Expected<ForeignMemoryTy> Agent::locate(const void *Address, size_t Size) {
  hsa_amd_pointer_info_t Known = {.size = sizeof(Known)};
  uint32_t NumUsers = 0;
  hsa_agent_t *UserList = nullptr;
  if (Error Err = ROCR_CALL(hsa_amd_pointer_info, Address, &Known, std::malloc,
                            &NumUsers, &UserList))
    return Err;
  llvm::SmallVector<hsa_agent_t> Users(ArrayRef(UserList, NumUsers));
  std::free(UserList);
  if (Known.type == HSA_EXT_POINTER_TYPE_UNKNOWN)
    return ForeignMemoryTy{Peers.Opened.kindOf(Address, Size)};

  // A GPU knows locked memory by an address that may not be the host's.
  size_t Offset = uintptr_t(Address) - uintptr_t(Known.agentBaseAddress);
  bool IsWhole =
      Offset < Known.sizeInBytes && Size <= Known.sizeInBytes - Offset;
  if (Known.type == HSA_EXT_POINTER_TYPE_LOCKED ||
      hasAgent(Peers.CPUs, Known.agentOwner))
    return IsWhole && hasAgent(Users, Handle)
               ? ForeignMemoryTy{ForeignMemoryTy::Pinned}
               : ForeignMemoryTy();

  if (Known.type != HSA_EXT_POINTER_TYPE_HSA)
    return ForeignMemoryTy{ForeignMemoryTy::Device};
  // The fault would be the end of every GPU.
  if (!IsWhole)
    return makeError(OL_ERRC_INVALID_SIZE,
                     "the {0} bytes at {1} overrun ROCr's allocation of {2} "
                     "bytes at {3}",
                     Size, Address, Known.sizeInBytes, Known.agentBaseAddress);
  if (Known.agentOwner.handle != Handle.handle && !hasAgent(Users, Handle)) {
    const Agent *Holder = Peers.find(Known.agentOwner);
    if (!Holder || !canReach(*Holder))
      return makeError(OL_ERRC_INVALID_DEVICE,
                       "{0} is memory of a GPU that this one cannot reach",
                       Address);
    // All its peers, or two that asked at once would undo each other's grant.
    for (hsa_agent_t Peer : Holder->DevicePool.Users)
      if (!hasAgent(Users, Peer))
        Users.push_back(Peer);
    if (Error Err = ROCR_CALL(hsa_amd_agents_allow_access, Users.size(),
                              Users.data(), nullptr, Known.agentBaseAddress))
      return Err;
  }
  return ForeignMemoryTy{ForeignMemoryTy::Device};
}

} // namespace offload::amdgpu
