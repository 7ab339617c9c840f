// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "api/Answer.h"
#include "api/Implementations.h"

namespace offload::api {
namespace {

Error describeNativeHandle(const Device &Dev, std::optional<void *> Handle,
                           Answer Reply) {
  if (!Handle)
    return makeError(OL_ERRC_UNSUPPORTED, "{0} has no such native handle",
                     Dev.Label);
  return Reply.is<void *>(*Handle);
}

Error describeDevice(ol_device_handle_t Handle, ol_device_info_t Query,
                     Answer Reply) {
  Expected<Device &> Dev = findDevice(Handle);
  if (!Dev)
    return Dev.takeError();
  const DeviceInfoTy &Info = Dev->Info;
  auto VectorWidth = [&](uint32_t Bytes, bool Supported = true) {
    return Reply.is<uint32_t>(Supported ? std::max(Info.VectorBytes / Bytes, 1U)
                                        : 0);
  };

  switch (Query) {
  case OL_DEVICE_INFO_TYPE:
    return Reply.is<ol_device_type_t>(Info.Type);
  case OL_DEVICE_INFO_PLATFORM:
    return Reply.is<ol_platform_handle_t>(
        runtime().platformOf(Dev->Plugin).Handle);
  case OL_DEVICE_INFO_NAME:
    return Reply.text(Info.Name);
  case OL_DEVICE_INFO_PRODUCT_NAME:
    return Reply.text(Info.ProductName);
  case OL_DEVICE_INFO_UID:
    return Reply.text(Dev->Plugin.Info.Name.str() + "-" + Info.UniqueId);
  case OL_DEVICE_INFO_VENDOR:
    return Reply.text(Info.Vendor);
  case OL_DEVICE_INFO_DRIVER_VERSION:
    return Reply.text(Info.DriverVersion);
  case OL_DEVICE_INFO_MAX_WORK_GROUP_SIZE:
    return Reply.is<uint32_t>(Info.MaxGroupSize);
  case OL_DEVICE_INFO_MAX_WORK_GROUP_SIZE_PER_DIMENSION:
    return Reply.is<ol_dimensions_t>(Info.MaxGroupShape);
  case OL_DEVICE_INFO_MAX_WORK_SIZE:
    return Reply.is<uint32_t>(UINT32_MAX);
  case OL_DEVICE_INFO_MAX_WORK_SIZE_PER_DIMENSION:
    return Reply.is<ol_dimensions_t>(Info.MaxGroupCounts);
  case OL_DEVICE_INFO_VENDOR_ID:
    return Reply.is<uint32_t>(Info.VendorId);
  case OL_DEVICE_INFO_NUM_COMPUTE_UNITS:
    return Reply.is<uint32_t>(Info.ComputeUnits);
  case OL_DEVICE_INFO_MAX_CLOCK_FREQUENCY:
    return Reply.is<uint32_t>(Info.ClockMHz);
  case OL_DEVICE_INFO_MEMORY_CLOCK_RATE:
    return Reply.is<uint32_t>(Info.MemoryClockMHz);
  case OL_DEVICE_INFO_ADDRESS_BITS:
    return Reply.is<uint32_t>(8 * sizeof(void *));
  case OL_DEVICE_INFO_MAX_MEM_ALLOC_SIZE:
    return Reply.is<uint64_t>(Info.MaxAllocationSize);
  case OL_DEVICE_INFO_GLOBAL_MEM_SIZE:
    return Reply.is<uint64_t>(Info.MemorySize);
  case OL_DEVICE_INFO_WORK_GROUP_LOCAL_MEM_SIZE:
    return Reply.is<uint64_t>(Info.GroupMemorySize);
  case OL_DEVICE_INFO_NUM_LANES:
    return Reply.is<uint32_t>(Info.Lanes);
  case OL_DEVICE_INFO_SINGLE_FP_CONFIG:
    return Reply.is<uint32_t>(Info.SingleConfig);
  case OL_DEVICE_INFO_DOUBLE_FP_CONFIG:
    return Reply.is<uint32_t>(Info.DoubleConfig);
  case OL_DEVICE_INFO_HALF_FP_CONFIG:
    return Reply.is<uint32_t>(Info.HalfConfig);
  case OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_CHAR:
    return VectorWidth(1);
  case OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_SHORT:
    return VectorWidth(2);
  case OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_INT:
  case OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_FLOAT:
    return VectorWidth(4);
  case OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_LONG:
    return VectorWidth(8);
  case OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_DOUBLE:
    return VectorWidth(8, Info.DoubleConfig != 0);
  case OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_HALF:
    return VectorWidth(2, Info.HalfConfig != 0);
  case OL_DEVICE_INFO_SINGLE_FP_SUPPORT:
    return Reply.is<bool>(Info.SingleConfig != 0);
  case OL_DEVICE_INFO_DOUBLE_FP_SUPPORT:
    return Reply.is<bool>(Info.DoubleConfig != 0);
  case OL_DEVICE_INFO_HALF_FP_SUPPORT:
    return Reply.is<bool>(Info.HalfConfig != 0);
  case OL_DEVICE_INFO_COOPERATIVE_LAUNCH_SUPPORT:
    return Reply.is<bool>(Info.CooperativeLaunch);
  case OL_DEVICE_INFO_DRIVER_ID:
    return Reply.is<uint32_t>(Info.DriverId);
  case OL_DEVICE_INFO_COMPUTE_UNIT_KIND:
    return Reply.text(Info.Architecture);
  case OL_DEVICE_INFO_TIMESTAMP_FREQUENCY:
    return Reply.is<uint64_t>(Info.TimerHz);
  case OL_DEVICE_INFO_HARDWARE_PARALLELISM:
    return Reply.is<uint64_t>(Info.ResidentWarps);
  case OL_DEVICE_INFO_LAUNCH_DEFAULT_WORK_GROUP_SIZE:
    return Reply.is<uint32_t>(Info.DefaultGroupSize);
  case OL_DEVICE_INFO_LAUNCH_DEFAULT_NUM_WORK_GROUPS:
    return Reply.is<uint32_t>(Info.DefaultGroupCount);
  case OL_DEVICE_INFO_LAUNCH_MAX_NUM_WORK_GROUPS:
    return Reply.is<uint32_t>(Info.MaxGroupCounts.x);
  case OL_DEVICE_INFO_LAUNCH_MAX_GRID_SIZE:
    return Reply.is<uint64_t>(Info.MaxItemsPerAxis);
  case OL_DEVICE_INFO_NATIVE_HANDLE:
    return describeNativeHandle(*Dev, Info.NativeHandle, Reply);
  case OL_DEVICE_INFO_NATIVE_PLATFORM_HANDLE:
    return describeNativeHandle(*Dev, Info.NativePlatformHandle, Reply);
  case OL_DEVICE_INFO_PREFERRED_LOCATION_HOST:
    return Reply.is<bool>(Info.SharesHostMemory);
  case OL_DEVICE_INFO_MAX_DIRECT_WRITE_SIZE:
    return Reply.is<uint64_t>(0);
  default:
    return unknownQuery(Query, "ol_device_info_t");
  }
}

} // namespace

Result iterateDevices(ol_device_iterate_cb_t Callback, void *UserData) {
  CallbackScope Scope(CallbackScope::Other);
  for (const std::unique_ptr<Platform> &Backend : runtime().platforms())
    for (const std::unique_ptr<Device> &Dev : Backend->devices())
      if (!Callback(Dev->Handle, UserData))
        return Error::success();
  return Error::success();
}

Result getDeviceInfo(ol_device_handle_t Device, ol_device_info_t PropName,
                     size_t PropSize, void *PropValue) {
  return describeDevice(Device, PropName, {PropSize, PropValue});
}

Result getDeviceInfoSize(ol_device_handle_t Device, ol_device_info_t PropName,
                         size_t *PropSizeRet) {
  return describeDevice(Device, PropName, Answer(PropSizeRet));
}

} // namespace offload::api
