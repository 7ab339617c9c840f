// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Drivers, devices and contexts.

#include "Driver.h"

#include <algorithm>
#include <cstdio>

namespace fakeze {
namespace {

/// The API's way of listing: a count of zero asks for the count.
template <typename T, typename FillFn>
void answer(size_t Available, uint32_t *Count, T *Items, FillFn Fill) {
  const bool OnlyCount = *Count == 0 || !Items;
  if (OnlyCount || *Count > Available)
    *Count = Available;
  for (uint32_t I = 0; !OnlyCount && I < *Count; ++I)
    Fill(Items[I], I);
}

/// Checks a struct's type against that of the results, and keeps its chain.
template <typename T> void fillIn(T *Out, T Values) {
  Values.pNext = typed(Out, Values.stype).pNext;
  *Out = Values;
}

void init(ze_init_flags_t) {
  static std::once_flag Once;
  std::call_once(Once, stopAtExit);
  if (driver().Platforms.empty())
    throw Refusal{ZE_RESULT_ERROR_UNINITIALIZED};
}

void getDrivers(uint32_t *Count, ze_driver_handle_t *Handles) {
  answer(driver().Platforms.size(), Count, Handles,
         [](auto &Out, size_t I) { handOut(&Out, *driver().Platforms[I]); });
}

void initDrivers(uint32_t *Count, ze_driver_handle_t *Handles,
                 ze_init_driver_type_desc_t *Kinds) {
  typed(Kinds, ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC);
  init(0);
  getDrivers(Count, Handles);
}

void getVersion(ze_driver_handle_t, ze_api_version_t *Version) {
  *Version = driver().Version;
}

void getDriverProperties(ze_driver_handle_t, ze_driver_properties_t *Out) {
  fillIn(Out,
         {.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES, .driverVersion = 1});
  if (void *Freeing = findChained(
          Out->pNext, ZE_STRUCTURE_TYPE_DRIVER_MEMORY_FREE_EXT_PROPERTIES))
    static_cast<ze_driver_memory_free_ext_properties_t *>(Freeing)
        ->freePolicies = ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE;
}

void getExtensions(ze_driver_handle_t, uint32_t *Count,
                   ze_driver_extension_properties_t *Out) {
  std::vector<const char *> Names = {ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME};
  if (driver().has(ZE_API_VERSION_1_7))
    Names.insert(Names.end(), {ZE_MEMORY_FREE_POLICIES_EXT_NAME,
                               ZE_KERNEL_MAX_GROUP_SIZE_PROPERTIES_EXT_NAME});
  if (driver().has(ZE_API_VERSION_1_14))
    Names.insert(Names.end(), {ZE_EXTERNAL_MEMORY_MAPPING_EXT_NAME,
                               ZE_DEVICE_IP_VERSION_EXT_NAME,
                               ZE_DEVICE_USABLEMEM_SIZE_PROPERTIES_EXT_NAME});
  answer(Names.size(), Count, Out, [&](auto &Each, size_t I) {
    std::snprintf(Each.name, sizeof(Each.name), "%s", Names[I]);
    Each.version = ZE_MAKE_VERSION(1, 0);
  });
}

void getFunction(ze_driver_handle_t, const char *Name, void **Out) {
  if (!(*Out = extensionFunction(Name)))
    throw Refusal{ZE_RESULT_ERROR_INVALID_ARGUMENT};
}

std::vector<Gpu *> gpusOf(ze_driver_handle_t Handle) {
  std::vector<Gpu *> Own = driver().Gpus;
  const Platform &Owner = driver().find<Platform>(Handle);
  std::erase_if(Own, [&](Gpu *Each) { return Each->Parent != &Owner; });
  return Own;
}

void getDevices(ze_driver_handle_t Handle, uint32_t *Count,
                ze_device_handle_t *Out) {
  const std::vector<Gpu *> Own = gpusOf(Handle);
  answer(Own.size(), Count, Out,
         [&](auto &Each, size_t I) { handOut(&Each, *Own[I]); });
}

void getProperties(ze_device_handle_t Handle, ze_device_properties_t *Out) {
  const Gpu &Device = driver().find<Gpu>(Handle);
  const bool InHertz = Out->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 &&
                       driver().has(ZE_API_VERSION_1_2);
  fillIn(Out,
         {.stype = InHertz ? Out->stype : ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES,
          .type = ZE_DEVICE_TYPE_GPU,
          .vendorId = 0x8086,
          .coreClockRate = 2000,
          .maxMemAllocSize = MaxPlainAllocation,
          .numThreadsPerEU = 8,
          .physicalEUSimdWidth = 8,
          .numEUsPerSubslice = 16,
          .numSubslicesPerSlice = 2,
          .numSlices = 1,
          .timerResolution = InHertz ? TimerHz : 1'000'000'000 / TimerHz,
          .timestampValidBits = TimestampBits,
          .kernelTimestampValidBits = 32,
          .uuid = {{0x86, 0x80, uint8_t(Device.Index)}},
          .name = "Simulated Level Zero GPU"});
  if (void *Design =
          findChained(Out->pNext, ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT))
    static_cast<ze_device_ip_version_ext_t *>(Design)->ipVersion = 20 << 22;
  if (void *Usable = findChained(
          Out->pNext, ZE_STRUCTURE_TYPE_DEVICE_USABLEMEM_SIZE_EXT_PROPERTIES))
    static_cast<ze_device_usablemem_size_ext_properties_t *>(Usable)
        ->currUsableMemSize = Device.MemorySize - Device.UsedMemory;
}

void getCompute(ze_device_handle_t, ze_device_compute_properties_t *Out) {
  fillIn(Out, {.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES,
               .maxTotalGroupSize = MaxGroupSize,
               .maxGroupSizeX = MaxGroupSize,
               .maxGroupSizeY = MaxGroupSize,
               .maxGroupSizeZ = MaxGroupSize,
               .maxGroupCountX = UINT32_MAX,
               .maxGroupCountY = UINT32_MAX,
               .maxGroupCountZ = UINT32_MAX,
               .maxSharedLocalMemory = MaxGroupMemory,
               .numSubGroupSizes = 3,
               .subGroupSizes = {8, 16, 32}});
}

void getModules(ze_device_handle_t, ze_device_module_properties_t *Out) {
  constexpr uint32_t IEEE = ZE_DEVICE_FP_FLAG_SOFT_FLOAT - 1;
  fillIn(Out, {.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES,
               .spirvVersionSupported = ZE_MAKE_VERSION(1, 4),
               .flags = ZE_DEVICE_MODULE_FLAG_FP64 |
                        ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS,
               .fp32flags = IEEE,
               .fp64flags = IEEE,
               .maxArgumentsSize = MaxArgumentBytes});
}

void getEngines(ze_device_handle_t, uint32_t *Count,
                ze_command_queue_group_properties_t *Out) {
  answer(ComputeOrdinal + 1, Count, Out, [](auto &Each, size_t I) {
    typed(&Each, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES);
    Each.flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
    if (I == ComputeOrdinal)
      Each.flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE |
                    ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS;
    Each.maxMemoryFillPatternSize = I == ComputeOrdinal ? MaxFillPattern : 1;
    Each.numQueues = 1;
  });
}

void getMemory(ze_device_handle_t Handle, uint32_t *Count,
               ze_device_memory_properties_t *Out) {
  answer(1, Count, Out, [&](ze_device_memory_properties_t &Each, size_t) {
    fillIn(&Each, {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES,
                   .maxClockRate = 1000,
                   .maxBusWidth = 64,
                   .totalSize = driver().find<Gpu>(Handle).MemorySize});
  });
}

void getAccess(ze_device_handle_t, ze_device_memory_access_properties_t *Out) {
  constexpr uint32_t Plain =
      ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
  fillIn(Out, {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES,
               .hostAllocCapabilities = Plain,
               .deviceAllocCapabilities = Plain,
               .sharedSingleDeviceAllocCapabilities = Plain,
               .sharedCrossDeviceAllocCapabilities =
                   driver().HasPeerAccess ? Plain : 0,
               .sharedSystemAllocCapabilities =
                   driver().ReachesSystemMemory ? Plain : 0});
}

void canAccessPeer(ze_device_handle_t Handle, ze_device_handle_t Peer,
                   ze_bool_t *Out) {
  require(driver().find<Gpu>(Handle).Parent == driver().find<Gpu>(Peer).Parent,
          "peers must be of one driver");
  *Out = Handle == Peer || driver().HasPeerAccess;
}

void getStatus(ze_device_handle_t Handle) {
  driver().find<Gpu>(Handle).checkAlive();
}

void createContextFor(ze_driver_handle_t Handle, const ze_context_desc_t *Desc,
                      uint32_t Count, ze_device_handle_t *Devices,
                      ze_context_handle_t *Out) {
  typed(Desc, ZE_STRUCTURE_TYPE_CONTEXT_DESC);
  std::vector<Gpu *> Members =
      Count == 0 ? gpusOf(Handle) : std::vector<Gpu *>();
  for (uint32_t I = 0; I < Count; ++I)
    Members.push_back(&driver().find<Gpu>(Devices[I]));
  Context &Made = driver().make<Context>(nullptr);
  Made.Gpus = {Members.begin(), Members.end()};
  Made.First = Members.front();
  handOut(Out, Made);
}

void createContext(ze_driver_handle_t Handle, const ze_context_desc_t *Desc,
                   ze_context_handle_t *Out) {
  createContextFor(Handle, Desc, 0, nullptr, Out);
}

void destroyContext(ze_context_handle_t Handle) {
  driver().destroy(driver().find<Context>(Handle));
}

} // namespace
} // namespace fakeze

using namespace fakeze;

ze_result_t zeGetGlobalProcAddrTable(ze_api_version_t,
                                     ze_global_dditable_t *Table) {
  FAKE_ZE_ENTRY(, Init, init);
  if (driver().has(ZE_API_VERSION_1_10))
    FAKE_ZE_ENTRY(, InitDrivers, initDrivers);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetDriverProcAddrTable(ze_api_version_t,
                                     ze_driver_dditable_t *Table) {
  FAKE_ZE_ENTRY(Driver, Get, getDrivers);
  FAKE_ZE_ENTRY(Driver, GetApiVersion, getVersion);
  FAKE_ZE_ENTRY(Driver, GetProperties, getDriverProperties);
  FAKE_ZE_ENTRY(Driver, GetExtensionProperties, getExtensions);
  FAKE_ZE_ENTRY(Driver, GetExtensionFunctionAddress, getFunction);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetDeviceProcAddrTable(ze_api_version_t,
                                     ze_device_dditable_t *Table) {
  FAKE_ZE_ENTRY(Device, Get, getDevices);
  FAKE_ZE_ENTRY(Device, GetProperties, getProperties);
  FAKE_ZE_ENTRY(Device, GetComputeProperties, getCompute);
  FAKE_ZE_ENTRY(Device, GetModuleProperties, getModules);
  FAKE_ZE_ENTRY(Device, GetCommandQueueGroupProperties, getEngines);
  FAKE_ZE_ENTRY(Device, GetMemoryProperties, getMemory);
  FAKE_ZE_ENTRY(Device, GetMemoryAccessProperties, getAccess);
  FAKE_ZE_ENTRY(Device, CanAccessPeer, canAccessPeer);
  FAKE_ZE_ENTRY(Device, GetStatus, getStatus);
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetContextProcAddrTable(ze_api_version_t,
                                      ze_context_dditable_t *Table) {
  FAKE_ZE_ENTRY(Context, Create, createContext);
  FAKE_ZE_ENTRY(Context, CreateEx, createContextFor);
  FAKE_ZE_ENTRY(Context, Destroy, destroyContext);
  FAKE_ZE_ENTRY(Context, MakeMemoryResident, makeMemoryResident);
  return ZE_RESULT_SUCCESS;
}
