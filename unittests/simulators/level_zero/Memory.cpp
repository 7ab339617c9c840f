// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Allocations, and who may touch them.

#include "Driver.h"

#include <algorithm>
#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

namespace fakeze {
namespace {

constexpr size_t JunkBytes = 64 << 10;
constexpr uint64_t HostMemorySize = uint64_t(16) << 30;

void checkSize(size_t Size, const void *Next, uint64_t Available,
               ze_result_t Shortage) {
  if (Size > MaxPlainAllocation &&
      !findChained(Next, ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC))
    throw Refusal{ZE_RESULT_ERROR_UNSUPPORTED_SIZE};
  if (Size > Available)
    throw Refusal{Shortage};
}

/// Maps fresh memory if \p Existing is null.
void *add(ze_context_handle_t Handle, ze_memory_type_t Type, Gpu *Home,
          size_t Size, size_t Alignment, void *Existing = nullptr) {
  Context &Owner = driver().find<Context>(Handle);
  require(!Home || Owner.Gpus.contains(Home),
          "the device must be of the context");
  if (Alignment > size_t(getpagesize()))
    throw Refusal{ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT};
  if (Home)
    Home->checkAlive();
  void *Address = Existing;
  if (!Existing) {
    Address = mmap(nullptr, Size, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (Address == MAP_FAILED)
      throw Refusal{ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY};
    std::memset(Address, 0xA5, std::min(Size, JunkBytes));
  }
  ++Owner.NumChildren;
  driver().Allocations[uintptr_t(Address)] = {
      &Owner, Type, Home, Size, uintptr_t(Address), driver().NextSerial++};
  return Address;
}

void allocDevice(ze_context_handle_t Owner,
                 const ze_device_mem_alloc_desc_t *Desc, size_t Size,
                 size_t Alignment, ze_device_handle_t Device, void **Out) {
  Gpu &Home = driver().find<Gpu>(Device);
  // What is already in use counts only when the memory becomes resident.
  checkSize(Size, typed(Desc, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC).pNext,
            Home.MemorySize, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
  *Out = add(Owner, ZE_MEMORY_TYPE_DEVICE, &Home, Size, Alignment);
}

void allocShared(ze_context_handle_t Owner,
                 const ze_device_mem_alloc_desc_t *Desc,
                 const ze_host_mem_alloc_desc_t *HostDesc, size_t Size,
                 size_t Alignment, ze_device_handle_t Device, void **Out) {
  typed(HostDesc, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
  checkSize(Size, typed(Desc, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC).pNext,
            HostMemorySize, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
  *Out = add(Owner, ZE_MEMORY_TYPE_SHARED,
             Device ? &driver().find<Gpu>(Device) : nullptr, Size, Alignment);
}

void allocHost(ze_context_handle_t Owner, const ze_host_mem_alloc_desc_t *Desc,
               size_t Size, size_t Alignment, void **Out) {
  checkSize(Size, typed(Desc, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC).pNext,
            HostMemorySize, ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
  const auto *Existing =
      static_cast<ze_external_memmap_sysmem_ext_desc_t *>(findChained(
          Desc->pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMMAP_SYSMEM_EXT_DESC));
  if (!Existing) {
    *Out = add(Owner, ZE_MEMORY_TYPE_HOST, nullptr, Size, Alignment);
    return;
  }
  require(driver().has(ZE_API_VERSION_1_14), "the driver lacks the extension");
  const auto Start = uintptr_t(Existing->pSystemMemory);
  require((Start | Size) % getpagesize() == 0 && Existing->size == Size,
          "mapped memory must be whole pages");
  Gpu *User = driver().find<Context>(Owner).First;
  // The fake's drivers share one table, in which each keeps its own mapping.
  if (Allocation *Known = driver().allocationAt(Existing->pSystemMemory);
      Known && Known->Start == Start && Known->Size == Size &&
      std::ranges::count(Known->MappedOn, User->Parent, &Gpu::Parent) == 0) {
    Known->MappedOn.insert(User);
    *Out = Existing->pSystemMemory;
    return;
  }
  const auto After = driver().Allocations.lower_bound(Start);
  require(
      !driver().allocationAt(Existing->pSystemMemory) &&
          (After == driver().Allocations.end() || After->first >= Start + Size),
      "mapped ranges must not overlap");
  *Out = add(Owner, ZE_MEMORY_TYPE_HOST_IMPORTED, nullptr, Size, Alignment,
             Existing->pSystemMemory);
  driver().allocationAt(*Out)->MappedOn = {User};
}

void release(ze_context_handle_t Handle, void *Address, bool Blocks) {
  Driver &D = driver();
  Allocation *Doomed = D.allocationAt(Address);
  require(Doomed && Doomed->Start == uintptr_t(Address) && !Doomed->IsVariable,
          "only the start of an allocation can be freed");
  if (Doomed->Type == ZE_MEMORY_TYPE_HOST_IMPORTED) {
    require(!D.CachesMappings || Doomed->Size == size_t(getpagesize()),
            "Intel's driver would hand this memory out again");
    if (Doomed->MappedOn.size() > 1) {
      Doomed->MappedOn.erase(D.find<Context>(Handle).First);
      return;
    }
  }
  require(&D.find<Context>(Handle) == Doomed->Owner ||
              Doomed->Type == ZE_MEMORY_TYPE_HOST_IMPORTED,
          "memory must be freed in its own context");
  // A kernel with an indirect-access flag holds all older memory of that kind.
  const auto IsHeld = [&, Before = D.NextSerial] {
    return D.anyCommand([&](const List &On, const Command &Each) {
      return std::ranges::count(Each.Memory, Doomed) != 0 ||
             (&On.context() == Doomed->Owner && Each.Serial > Doomed->Serial &&
              Each.Serial < Before &&
              (Each.IndirectAccess & Doomed->flag()) != 0);
    });
  };
  if (Blocks)
    D.Progress.wait(Call::lock(), [&] { return !IsHeld(); });
  require(!IsHeld(), "memory must not be freed while a command holds it");
  if (Doomed->ResidentOn.contains(Doomed->Home))
    Doomed->Home->UsedMemory -= Doomed->Size;
  --Doomed->Owner->NumChildren;
  if (Doomed->Type != ZE_MEMORY_TYPE_HOST_IMPORTED)
    munmap(Address, Doomed->Size);
  D.Allocations.erase(uintptr_t(Address));
}

void freeAtOnce(ze_context_handle_t Handle, void *Address) {
  release(Handle, Address, false);
}

void freeByPolicy(ze_context_handle_t Handle,
                  const ze_memory_free_ext_desc_t *Desc, void *Address) {
  require(typed(Desc, ZE_STRUCTURE_TYPE_MEMORY_FREE_EXT_DESC).freePolicy <=
              ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE,
          "the driver lacks that policy");
  release(Handle, Address, Desc->freePolicy != 0);
}

Allocation *knownTo(ze_context_handle_t Handle, const void *Address) {
  Allocation *Found = driver().allocationAt(Address);
  return Found && Found->Owner == &driver().find<Context>(Handle) &&
                 !Found->IsVariable
             ? Found
             : nullptr;
}

void getAllocProperties(ze_context_handle_t Handle, const void *Address,
                        ze_memory_allocation_properties_t *Out,
                        ze_device_handle_t *Device) {
  require(!typed(Out, ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES).pNext,
          "pNext must be set");
  const Allocation *Found = knownTo(Handle, Address);
  Out->type = Found ? Found->Type : ZE_MEMORY_TYPE_UNKNOWN;
  if (Out->type == ZE_MEMORY_TYPE_HOST_IMPORTED && driver().CachesMappings)
    Out->type = ZE_MEMORY_TYPE_HOST;
  if (Device && Found && Found->Home)
    handOut(Device, *Found->Home);
}

void getAddressRange(ze_context_handle_t Handle, const void *Address,
                     void **Start, size_t *Size) {
  const Allocation *Found = knownTo(Handle, Address);
  require(Found, "the address must be in an allocation of the context");
  if (Start)
    *Start = reinterpret_cast<void *>(Found->Start);
  if (Size)
    *Size = Found->Size;
}

void importPointer(ze_driver_handle_t, void *Address, size_t Size) {
  require(!driver().allocationAt(Address), "imported ranges must not overlap");
  driver().Allocations[uintptr_t(Address)] = {.Type =
                                                  ZE_MEMORY_TYPE_HOST_IMPORTED,
                                              .Size = Size,
                                              .Start = uintptr_t(Address),
                                              .IsImported = true};
}

void releasePointer(ze_driver_handle_t, void *Address) {
  require(driver().Allocations.erase(uintptr_t(Address)) == 1,
          "the range must be imported");
}

} // namespace

void *extensionFunction(std::string_view Name) {
  if (!driver().has(ZE_API_VERSION_1_14))
    return nullptr;
  if (Name == (Entry<importPointer>::Name = "zexDriverImportExternalPointer"))
    return reinterpret_cast<void *>(Entry<importPointer>::call);
  if (Name == (Entry<releasePointer>::Name = "zexDriverReleaseImportedPointer"))
    return reinterpret_cast<void *>(Entry<releasePointer>::call);
  return nullptr;
}

uint32_t Allocation::flag() const {
  if (Type == ZE_MEMORY_TYPE_DEVICE)
    return ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE;
  return Type == ZE_MEMORY_TYPE_SHARED ? ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED
                                       : ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST;
}

Allocation *Driver::allocationAt(const void *Address) {
  const auto After = Allocations.upper_bound(uintptr_t(Address));
  if (After == Allocations.begin())
    return nullptr;
  Allocation &Before = std::prev(After)->second;
  return uintptr_t(Address) - Before.Start < Before.Size ? &Before : nullptr;
}

void Driver::makeResident(Allocation &Memory, Gpu &On) {
  if (Memory.Type != ZE_MEMORY_TYPE_DEVICE || Memory.IsVariable ||
      Memory.ResidentOn.contains(&On))
    return;
  if (&On == Memory.Home) {
    if (On.UsedMemory + Memory.Size > On.MemorySize)
      throw Refusal{ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY};
    On.UsedMemory += Memory.Size;
  }
  Memory.ResidentOn.insert(&On);
}

void makeMemoryResident(ze_context_handle_t Owner, ze_device_handle_t Device,
                        void *Address, size_t) {
  Allocation *Found = knownTo(Owner, Address);
  Gpu &On = driver().find<Gpu>(Device);
  On.checkAlive();
  require(Found && Found->Owner->Gpus.contains(&On) &&
              (!Found->Home || Found->Home == &On || driver().HasPeerAccess),
          "the device must be able to reach the memory");
  driver().makeResident(*Found, On);
}

Allocation *List::access(Command &For, const void *Address, size_t Size) const {
  Allocation *Found = driver().allocationAt(Address);
  if (!Found)
    return nullptr;
  require(Found->Owner == Parent || Found->Type == ZE_MEMORY_TYPE_HOST_IMPORTED,
          "a command's memory must be of its list's context");
  require(Size <= Found->Start + Found->Size - uintptr_t(Address),
          "a command's range must lie in one allocation");
  require(!Found->Home || Found->Home == Device || driver().HasPeerAccess,
          "the list's device must be able to reach the memory");
  require(Found->MappedOn.empty() || Found->MappedOn.contains(Device) ||
              driver().ReachesSystemMemory,
          "plain memory is mapped only for its context's first GPU");
  if (Found->Home == Device)
    driver().makeResident(*Found, *Device);
  For.Memory.push_back(Found);
  return Found;
}

} // namespace fakeze

using namespace fakeze;

ze_result_t zeGetMemProcAddrTable(ze_api_version_t, ze_mem_dditable_t *Table) {
  FAKE_ZE_ENTRY(Mem, AllocDevice, allocDevice);
  FAKE_ZE_ENTRY(Mem, AllocShared, allocShared);
  FAKE_ZE_ENTRY(Mem, AllocHost, allocHost);
  FAKE_ZE_ENTRY(Mem, Free, freeAtOnce);
  FAKE_ZE_ENTRY(Mem, GetAllocProperties, getAllocProperties);
  FAKE_ZE_ENTRY(Mem, GetAddressRange, getAddressRange);
  if (driver().has(ZE_API_VERSION_1_7))
    FAKE_ZE_ENTRY(Mem, FreeExt, freeByPolicy);
  return ZE_RESULT_SUCCESS;
}
