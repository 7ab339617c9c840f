// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the driver says about a GPU.

#include "cuda/CUDADevice.h"

#include "llvm/ADT/StringExtras.h"

namespace offload {

Error CUDADeviceTy::describe(int Ordinal) {
  char Name[256] = {};
  CUuuid Uuid = {};
  size_t MemorySize = 0;
  int Version = 0;
  if (Error Err = CUDA_CALL(cuDeviceGet, &Native, Ordinal))
    return Err;
  if (Error Err = CUDA_CALL(cuDeviceGetName, Name, sizeof(Name) - 1, Native))
    return Err;
  if (Error Err = CUDA_CALL(cuDeviceGetUuid, &Uuid, Native))
    return Err;
  if (Error Err = CUDA_CALL(cuDeviceTotalMem, &MemorySize, Native))
    return Err;
  if (Error Err = CUDA_CALL(cuDriverGetVersion, &Version))
    return Err;

  CUresult FirstFailure = CUDA_SUCCESS;
  auto Ask = [&](CUdevice_attribute Attribute) -> uint32_t {
    int Value = 0;
    if (FirstFailure == CUDA_SUCCESS)
      FirstFailure = Driver.cuDeviceGetAttribute(&Value, Attribute, Native);
    return Value;
  };
  const unsigned Capability =
      10 * Ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
      Ask(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  CanPrefetch = Ask(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) != 0;
  Info.ComputeUnits = Ask(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  Info.Lanes = Ask(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
  Info.ClockMHz = Ask(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000;
  Info.MemoryClockMHz = Ask(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) / 1000;
  Info.GroupMemorySize =
      Ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  Info.MaxGroupSize = Ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  Info.MaxGroupShape = {Ask(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
                        Ask(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                        Ask(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)};
  Info.MaxGroupCounts = {Ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
                         Ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                         Ask(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)};
  Info.CooperativeLaunch = Ask(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH) != 0;
  uint32_t ResidentThreads =
      Info.ComputeUnits *
      Ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  if (Error Err = Driver.check(FirstFailure, "cuDeviceGetAttribute"))
    return Err;

  Info.Name = Info.ProductName = Name;
  Info.UniqueId = llvm::toHex(StringRef(Uuid.bytes, sizeof(Uuid.bytes)), true);
  Info.Vendor = "NVIDIA";
  Info.VendorId = 0x10DE;
  Info.DriverVersion = std::to_string(Version);
  Info.Architecture = "sm_" + std::to_string(Capability);
  Info.Target = {ImageFamily::NVIDIA, Info.Architecture};
  Info.ResidentWarps = ResidentThreads / Info.Lanes;
  Info.MemorySize = Info.MaxAllocationSize = MemorySize;
  Info.DefaultGroupSize = 128;
  Info.DefaultGroupCount = ResidentThreads / Info.DefaultGroupSize;
  Info.NativeHandle = reinterpret_cast<void *>(intptr_t(Native));
  Info.MaxAlignment = uint64_t(2) << 20;
  Info.MaxInlineUpload = uint64_t(64) << 10;
  return Error::success();
}

} // namespace offload
