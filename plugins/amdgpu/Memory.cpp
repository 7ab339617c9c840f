// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A GPU's memory pools, and what ROCr knows of an address.

#include "amdgpu/System.h"

#include <cstdlib>

namespace offload::amdgpu {
namespace {

bool hasAgent(ArrayRef<hsa_agent_t> Agents, hsa_agent_t Wanted) {
  return llvm::any_of(
      Agents, [&](hsa_agent_t Each) { return Each.handle == Wanted.handle; });
}

} // namespace

Error GPU::findUsers(MemoryPool &Pool, hsa_agent_t Owner) {
  for (const std::unique_ptr<GPU> &Each : Machine.GPUs) {
    hsa_amd_memory_pool_access_t Access = {};
    if (Error Err = ROCR_CALL(hsa_amd_agent_memory_pool_get_info, Each->Agent,
                              Pool.Native,
                              HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS, &Access))
      return Err;
    if (Access != HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED)
      Pool.Users.push_back(Each->Agent);
  }
  if (Pool.Users.size() == 1 && hasAgent(Pool.Users, Owner))
    Pool.Users.clear();
  return Error::success();
}

Error GPU::findPools(hsa_agent_t Owner) {
  std::vector<hsa_amd_memory_pool_t> Pools;
  if (Error Err = ROCR_CALL(hsa_amd_agent_iterate_memory_pools, Owner,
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
    if (Owner.handle == Agent.handle) {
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
    if (Error Err = findUsers(*Role, Owner))
      return Err;
  }
  return Error::success();
}

Expected<void *> GPU::allocate(const MemoryPool &Pool, size_t Size) {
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

bool GPU::canReach(const GPU &Peer) const {
  return &Peer == this || hasAgent(Peer.DevicePool.Users, Agent);
}

Expected<ForeignMemory> GPU::classify(const void *Address, size_t Size) {
  hsa_amd_pointer_info_t Known = {.size = sizeof(Known)};
  uint32_t NumUsers = 0;
  hsa_agent_t *UserList = nullptr;
  if (Error Err = ROCR_CALL(hsa_amd_pointer_info, Address, &Known, std::malloc,
                            &NumUsers, &UserList))
    return Err;
  llvm::SmallVector<hsa_agent_t> Users(ArrayRef(UserList, NumUsers));
  std::free(UserList);
  if (Known.type == HSA_EXT_POINTER_TYPE_UNKNOWN)
    return ForeignMemory::Pageable;

  // A GPU knows locked memory by an address that may not be the host's.
  size_t Offset = uintptr_t(Address) - uintptr_t(Known.agentBaseAddress);
  bool IsWhole =
      Offset < Known.sizeInBytes && Size <= Known.sizeInBytes - Offset;
  if (Known.type == HSA_EXT_POINTER_TYPE_LOCKED ||
      hasAgent(Machine.CPUs, Known.agentOwner))
    return IsWhole && hasAgent(Users, Agent) ? ForeignMemory::Pinned
                                             : ForeignMemory::Pageable;

  if (Known.type != HSA_EXT_POINTER_TYPE_HSA)
    return ForeignMemory::Device;
  // The fault would be the end of every GPU.
  if (!IsWhole)
    return makeError(OL_ERRC_INVALID_SIZE,
                     "the {0} bytes at {1} overrun ROCr's allocation of {2} "
                     "bytes at {3}",
                     Size, Address, Known.sizeInBytes, Known.agentBaseAddress);
  if (Known.agentOwner.handle != Agent.handle && !hasAgent(Users, Agent)) {
    const GPU *Owner = Machine.find(Known.agentOwner);
    if (!Owner || !canReach(*Owner))
      return makeError(OL_ERRC_INVALID_DEVICE,
                       "{0} is memory of a GPU that this one cannot reach",
                       Address);
    // All its peers, or two that asked at once would undo each other's grant.
    for (hsa_agent_t Peer : Owner->DevicePool.Users)
      if (!hasAgent(Users, Peer))
        Users.push_back(Peer);
    if (Error Err = ROCR_CALL(hsa_amd_agents_allow_access, Users.size(),
                              Users.data(), nullptr, Known.agentBaseAddress))
      return Err;
  }
  return ForeignMemory::Device;
}

} // namespace offload::amdgpu
