// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What a plugin says about a device, as plain data.

#ifndef OFFLOAD_PLUGINS_COMMON_DEVICEINFO_H
#define OFFLOAD_PLUGINS_COMMON_DEVICEINFO_H

#include "image/Image.h"

namespace offload {

class GenericKernelTy;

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
  /// Its kernels can use any host address, though pages may have to move.
  bool ReachesPageableMemory = false;
  /// None has to, as on an APU. So its copies and fills take pageable memory.
  bool HasHostsMemory = false;
  /// What it pins is pageable to the plugin's other devices, until they pin it.
  bool PinsForItself = false;
  /// About how many commands a queue takes before a submission waits.
  uint32_t QueueDepth = 1024;
  /// The most bytes of a CopyTy that IsInline.
  uint64_t MaxInlineUpload = 0;
  /// hasPendingWork costs less than recording a marker.
  bool CheapIdleQuery = false;
  /// A null argument with a size asks for group-local memory, also where the
  /// parameter's kind is unknown.
  bool TakesGroupLocalArguments = false;
  /// A queue can use only the memory and the kernels of its own context.
  bool IsolatesContexts = false;
  /// The host may not touch any of a managed allocation while a kernel uses a
  /// part of it, so the caller's blocks must not share one.
  bool MovesManagedMemoryWhole = false;
  /// The kernels of Small.c, or null. They are set before the first queue is
  /// returned.
  struct {
    GenericKernelTy *Fill = nullptr, *Store = nullptr, *Copy = nullptr;
  } ForBatches;
  ImageTarget Target;
};

} // namespace offload

#endif // OFFLOAD_PLUGINS_COMMON_DEVICEINFO_H
