// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What a plugin says about a device and a kernel, as plain data.

#ifndef OFFLOAD_PLUGINS_COMMON_DEVICEINFO_H
#define OFFLOAD_PLUGINS_COMMON_DEVICEINFO_H

#include "OffloadAPI.h"

#include <optional>
#include <string>
#include <vector>

namespace offload {

/// Everything that IEEE 754 hardware does.
constexpr ol_device_fp_capability_flags_t FullFloatSupport =
    OL_DEVICE_FP_CAPABILITY_FLAG_SOFT_FLOAT - 1;

struct DeviceInfoTy {
  // The answers to olGetDeviceInfo.
  ol_device_type_t Type = OL_DEVICE_TYPE_GPU;
  std::string Name;
  std::string ProductName;
  std::string UniqueId; ///< The core puts the platform's name before it.
  std::string Vendor;
  std::string DriverVersion;
  std::string Architecture;
  uint32_t VendorId = 0;
  uint32_t DriverId = 0;
  uint32_t ComputeUnits = 0;
  uint32_t Lanes = 0;
  uint32_t ClockMHz = 0;
  uint32_t MemoryClockMHz = 0;
  uint64_t TimerHz = 1'000'000'000;
  uint64_t ResidentWarps = 0;
  uint64_t MemorySize = 0;
  uint64_t MaxAllocationSize = 0;
  uint64_t GroupMemorySize = 0; ///< Static and dynamic together.
  uint32_t MaxGroupSize = 0;
  ol_dimensions_t MaxGroupShape = {};
  ol_dimensions_t MaxGroupCounts = {};
  uint64_t MaxItemsPerAxis = 0; ///< 0 if only MaxGroupCounts limits a grid.
  uint32_t DefaultGroupSize = 0;
  uint32_t DefaultGroupCount = 0;
  ol_device_fp_capability_flags_t SingleConfig = FullFloatSupport;
  ol_device_fp_capability_flags_t DoubleConfig = FullFloatSupport;
  ol_device_fp_capability_flags_t HalfConfig = 0;
  uint32_t VectorBytes = 0; ///< 0 if each lane is scalar.
  bool CooperativeLaunch = false;
  std::optional<void *> NativeHandle;
  std::optional<void *> NativePlatformHandle;

  // What the core needs to choose its paths.
  /// The largest alignment that an allocation may ask for.
  uint64_t MaxAlignment = 0;
  /// Its memory is the host's, and its queues can use any host address.
  bool SharesHostMemory = false;
  /// GenericQueueTy::copy takes a pageable source of up to this size, reads it
  /// before it returns, and does not wait for the queue.
  uint64_t MaxInlineUpload = 0;
  /// hasPendingWork costs less than recording a marker.
  bool CheapIdleQuery = false;
};

struct KernelParamTy {
  uint32_t Offset = 0; ///< Within the packed argument block.
  uint32_t Size = 0;
};

struct KernelInfoTy {
  /// Absent if the image does not record them: any arguments are then taken.
  std::optional<std::vector<KernelParamTy>> Params;
  std::optional<ol_dimensions_t> RequiredGroupShape;
  uint32_t MaxGroupSize = 0;
  uint32_t StaticGroupMemory = 0;
};

} // namespace offload

#endif // OFFLOAD_PLUGINS_COMMON_DEVICEINFO_H
