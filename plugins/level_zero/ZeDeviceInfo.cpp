// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the driver says about a GPU.

#include "image/SPIRVKernelABI.h"
#include "level_zero/ZeDevice.h"

#include "llvm/ADT/StringExtras.h"

namespace offload {
namespace {

constexpr uint32_t IntelVendorId = 0x8086;
constexpr uint32_t FirstOfXe2 = 20 << 22;

ol_device_fp_capability_flags_t floatSupport(ze_device_fp_flags_t Flags) {
  constexpr std::pair<uint32_t, uint32_t> Names[] = {
      {ZE_DEVICE_FP_FLAG_DENORM, OL_DEVICE_FP_CAPABILITY_FLAG_DENORM},
      {ZE_DEVICE_FP_FLAG_INF_NAN, OL_DEVICE_FP_CAPABILITY_FLAG_INF_NAN},
      {ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST,
       OL_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_NEAREST},
      {ZE_DEVICE_FP_FLAG_ROUND_TO_ZERO,
       OL_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_ZERO},
      {ZE_DEVICE_FP_FLAG_ROUND_TO_INF,
       OL_DEVICE_FP_CAPABILITY_FLAG_ROUND_TO_INF},
      {ZE_DEVICE_FP_FLAG_FMA, OL_DEVICE_FP_CAPABILITY_FLAG_FMA},
      {ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT,
       OL_DEVICE_FP_CAPABILITY_FLAG_CORRECTLY_ROUNDED_DIVIDE_SQRT},
      {ZE_DEVICE_FP_FLAG_SOFT_FLOAT, OL_DEVICE_FP_CAPABILITY_FLAG_SOFT_FLOAT}};
  ol_device_fp_capability_flags_t Ours = 0;
  for (auto [Theirs, Flag] : Names)
    if ((Flags & Theirs) != 0)
      Ours |= Flag;
  return Ours;
}

} // namespace

Error ZeDeviceTy::describeEngines() {
  auto Groups = listOf(
      ze_command_queue_group_properties_t{
          ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES},
      [&](uint32_t *Count, ze_command_queue_group_properties_t *Items) {
        return ZE_CALL(zeDeviceGetCommandQueueGroupProperties, Handle, Count,
                       Items);
      });
  if (!Groups)
    return Groups.takeError();
  static constexpr uint32_t Needed =
      ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE |
      ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
  auto Group = llvm::find_if(
      *Groups, [](const ze_command_queue_group_properties_t &Engines) {
        return (Engines.flags & Needed) == Needed;
      });
  if (Group == Groups->end())
    return makeError(OL_ERRC_UNSUPPORTED,
                     "it has no engine that computes and copies");
  Ordinal = Group - Groups->begin();
  MaxFillPattern = llvm::bit_floor(std::clamp<size_t>(
      Group->maxMemoryFillPatternSize, 1, FillTy::MaxPattern));
  Info.CooperativeLaunch =
      (Group->flags &
       ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS) != 0;
  return Error::success();
}

Error ZeDeviceTy::describeKernels() {
  ze_device_compute_properties_t Compute = {
      ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
  ze_device_module_properties_t Modules = {
      ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
  if (Error Err = ZE_CALL(zeDeviceGetComputeProperties, Handle, &Compute))
    return Err;
  if (Error Err = ZE_CALL(zeDeviceGetModuleProperties, Handle, &Modules))
    return Err;
  Info.GroupMemorySize = Compute.maxSharedLocalMemory;
  Info.MaxGroupSize = Compute.maxTotalGroupSize;
  Info.MaxGroupShape = {Compute.maxGroupSizeX, Compute.maxGroupSizeY,
                        Compute.maxGroupSizeZ};
  Info.MaxGroupCounts = {Compute.maxGroupCountX, Compute.maxGroupCountY,
                         Compute.maxGroupCountZ};
  // The API's global sizes have 32 bits.
  Info.MaxItemsPerAxis = UINT32_MAX;
  Info.DefaultGroupSize = std::clamp(Compute.maxTotalGroupSize, 1U, 256U);
  Info.Lanes = 1;
  for (uint32_t Lanes :
       ArrayRef(Compute.subGroupSizes).take_front(Compute.numSubGroupSizes))
    if (Lanes <= spirv::NumLanes)
      Info.Lanes = std::max(Info.Lanes, Lanes);
  Info.SingleConfig = floatSupport(Modules.fp32flags);
  Info.DoubleConfig = floatSupport(Modules.fp64flags);
  Info.HalfConfig = floatSupport(Modules.fp16flags);
  MaxArgumentBytes = Modules.maxArgumentsSize;
  Info.Target = {ImageFamily::Intel, "spirv64",
                 Modules.spirvVersionSupported != 0};
  return Error::success();
}

Error ZeDeviceTy::describeMemory() {
  ze_device_memory_access_properties_t Access = {
      ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES};
  if (Error Err = ZE_CALL(zeDeviceGetMemoryAccessProperties, Handle, &Access))
    return Err;
  Info.ReachesPageableMemory = (Access.sharedSystemAllocCapabilities &
                                ZE_MEMORY_ACCESS_CAP_FLAG_RW) != 0;
  Info.MovesManagedMemoryWhole = (Access.sharedSingleDeviceAllocCapabilities &
                                  ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT) == 0;
  auto Banks = listOf(
      ze_device_memory_properties_t{ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES},
      [&](uint32_t *Count, ze_device_memory_properties_t *Items) {
        return ZE_CALL(zeDeviceGetMemoryProperties, Handle, Count, Items);
      });
  if (!Banks)
    return Banks.takeError();
  // As the host does, where the clock is unknown.
  Info.MemoryClockMHz = 1;
  for (const ze_device_memory_properties_t &Bank : *Banks) {
    Info.MemorySize += Bank.totalSize;
    Info.MemoryClockMHz = std::max(Info.MemoryClockMHz, Bank.maxClockRate);
  }
  Info.MemorySize = std::max(Info.MemorySize, MaxPlainAllocation);
  Info.MaxAllocationSize =
      Driver.CanRelaxLimits ? Info.MemorySize : MaxPlainAllocation;
  Info.MaxAlignment = uint64_t(2) << 20;
  return Error::success();
}

Expected<bool> ZeDeviceTy::describe() {
  // The timer's resolution is in nanoseconds before 1.2, and then in hertz.
  bool InHertz = Driver.hasVersion(ZE_API_VERSION_1_2);
  ze_device_properties_t Properties = {
      InHertz ? ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2
              : ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES,
      nullptr, ZE_DEVICE_TYPE_GPU};
  ze_device_ip_version_ext_t Design = {ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT};
  if (Driver.hasExtension(ZE_DEVICE_IP_VERSION_EXT_NAME))
    Properties.pNext = &Design;
  if (Error Err = ZE_CALL(zeDeviceGetProperties, Handle, &Properties))
    return Err;
  if (Properties.type != ZE_DEVICE_TYPE_GPU)
    return false;
  Driver.CachesHostMemory |= Design.ipVersion >= FirstOfXe2;
  MaxPlainAllocation = Properties.maxMemAllocSize;
  if (Properties.timestampValidBits != 0)
    TimestampBits = std::min(Properties.timestampValidBits, 64U);
  for (auto Step : {&ZeDeviceTy::describeEngines, &ZeDeviceTy::describeKernels,
                    &ZeDeviceTy::describeMemory})
    if (Error Err = (this->*Step)())
      return Err;

  Info.Name = Info.ProductName =
      StringRef(Properties.name, sizeof(Properties.name)).split('\0').first;
  Info.UniqueId = llvm::toHex(Properties.uuid.id, true);
  Info.VendorId = Properties.vendorId;
  Info.Vendor = Properties.vendorId == IntelVendorId
                    ? "Intel"
                    : "PCI vendor " + llvm::utohexstr(Properties.vendorId);
  Info.DriverVersion = Driver.VersionText;
  Info.Architecture = "spirv64";
  Info.ComputeUnits = Properties.numSlices * Properties.numSubslicesPerSlice *
                      Properties.numEUsPerSubslice;
  Info.ClockMHz = std::max(Properties.coreClockRate, 1U);
  if (uint64_t Resolution = Properties.timerResolution; Resolution != 0)
    Info.TimerHz = InHertz ? Resolution : Info.TimerHz / Resolution;
  Info.ResidentWarps = uint64_t(Info.ComputeUnits) * Properties.numThreadsPerEU;
  Info.DefaultGroupCount = std::max<uint64_t>(
      Info.ResidentWarps * Info.Lanes / Info.DefaultGroupSize, 1);
  Info.NativeHandle = Handle;
  Info.NativePlatformHandle = Driver.Handle;
  Info.CheapIdleQuery = true;
  Info.TakesGroupLocalArguments = true;
  Info.IsolatesContexts = true;
  Info.PinsForItself = true;
  // A list has no limit.
  Info.QueueDepth = 1 << 16;
  return true;
}

Expected<std::optional<uint64_t>> ZeDeviceTy::freeMemory() {
  if (!Driver.hasExtension(ZE_DEVICE_USABLEMEM_SIZE_PROPERTIES_EXT_NAME))
    return std::nullopt;
  ze_device_usablemem_size_ext_properties_t Usable = {
      ZE_STRUCTURE_TYPE_DEVICE_USABLEMEM_SIZE_EXT_PROPERTIES};
  ze_device_properties_t Properties = {ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2,
                                       &Usable, ZE_DEVICE_TYPE_GPU};
  if (Error Err = ZE_CALL_ON(*this, zeDeviceGetProperties, Handle, &Properties))
    return Err;
  return Usable.currUsableMemSize;
}

} // namespace offload
