// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Starting the driver, and describing its devices.

#include "api/Call.h"

#include <cstdio>
#include <cstring>

using namespace fakecuda;

namespace {

const std::map<int, int> &attributes() {
  using namespace limits;
#define ATTRIBUTE(Name, Value)                                                 \
  {                                                                            \
    CU_DEVICE_ATTRIBUTE_##Name, Value                                          \
  }
  static const auto &Values = *new std::map<int, int>{
      ATTRIBUTE(MAX_THREADS_PER_BLOCK, ThreadsPerBlock),
      ATTRIBUTE(MAX_BLOCK_DIM_X, Block[0]),
      ATTRIBUTE(MAX_BLOCK_DIM_Y, Block[1]),
      ATTRIBUTE(MAX_BLOCK_DIM_Z, Block[2]),
      ATTRIBUTE(MAX_GRID_DIM_X, Grid[0]),
      ATTRIBUTE(MAX_GRID_DIM_Y, Grid[1]),
      ATTRIBUTE(MAX_GRID_DIM_Z, Grid[2]),
      ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK, SharedPerBlock),
      ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, SharedPerBlockOptIn),
      ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, SharedPerMultiprocessor),
      ATTRIBUTE(RESERVED_SHARED_MEMORY_PER_BLOCK, SharedReservedPerBlock),
      ATTRIBUTE(MULTIPROCESSOR_COUNT, Multiprocessors),
      ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR, ThreadsPerMultiprocessor),
      ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR, BlocksPerMultiprocessor),
      ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR, Architecture / 10),
      ATTRIBUTE(COMPUTE_CAPABILITY_MINOR, Architecture % 10),
      ATTRIBUTE(WARP_SIZE, ptx::WarpSize),
      ATTRIBUTE(TOTAL_CONSTANT_MEMORY, 65536),
      ATTRIBUTE(MAX_REGISTERS_PER_BLOCK, 65536),
      ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR, 65536),
      ATTRIBUTE(MAX_PITCH, INT32_MAX),
      ATTRIBUTE(CLOCK_RATE, 1'980'000),
      ATTRIBUTE(MEMORY_CLOCK_RATE, 2'619'000),
      ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH, 5120),
      ATTRIBUTE(L2_CACHE_SIZE, 50 << 20),
      ATTRIBUTE(ASYNC_ENGINE_COUNT, 2),
      ATTRIBUTE(GPU_OVERLAP, 1),
      ATTRIBUTE(CONCURRENT_KERNELS, 1),
      ATTRIBUTE(CAN_MAP_HOST_MEMORY, 1),
      ATTRIBUTE(UNIFIED_ADDRESSING, 1),
      ATTRIBUTE(MANAGED_MEMORY, 1),
      ATTRIBUTE(CONCURRENT_MANAGED_ACCESS, 1),
      ATTRIBUTE(HOST_REGISTER_SUPPORTED, 1),
      ATTRIBUTE(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 1),
      ATTRIBUTE(COOPERATIVE_LAUNCH, 1),
      ATTRIBUTE(MEMORY_POOLS_SUPPORTED, 1),
  };
#undef ATTRIBUTE
  return Values;
}

} // namespace

CUresult cuInit(unsigned Flags) {
  return call(
      __func__,
      [&](Call &C) {
        C.requireValue(Flags == 0, "the flags must be zero");
        const CUresult Result = C.State.start();
        failIf(Result != CUDA_SUCCESS, Result);
      },
      /*NeedsInit=*/false);
}

CUresult cuDriverGetVersion(int *Version) {
  return call(
      __func__, [&](Call &C) { C.output(Version) = CUDA_VERSION; },
      /*NeedsInit=*/false);
}

CUresult cuDeviceGetCount(int *Count) {
  return call(__func__,
              [&](Call &C) { C.output(Count) = C.State.VisibleGpus.size(); });
}

CUresult cuDeviceGet(CUdevice *Device, int Ordinal) {
  return call(__func__,
              [&](Call &C) { C.output(Device) = C.ordinalOf(C.gpu(Ordinal)); });
}

CUresult cuDeviceGetName(char *Name, int Length, CUdevice Device) {
  return call(__func__, [&](Call &C) {
    C.gpu(Device);
    C.requireValue(Length > 0, "the buffer is empty");
    std::snprintf(&C.output(Name), Length, "Simulated NVIDIA GPU");
  });
}

#undef cuDeviceGetUuid
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" CUresult cuDeviceGetUuid_v2(CUuuid *Uuid, CUdevice Device) {
  return call(__func__, [&](Call &C) {
    std::memset(&C.output(Uuid), 0xA0 + (&C.gpu(Device) - C.State.Gpus.data()),
                sizeof(*Uuid));
  });
}

CUresult cuDeviceTotalMem(size_t *Bytes, CUdevice Device) {
  return call(__func__,
              [&](Call &C) { C.output(Bytes) = C.gpu(Device).MemorySize; });
}

CUresult cuDeviceGetAttribute(int *Value, CUdevice_attribute Attribute,
                              CUdevice Device) {
  return call(__func__, [&](Call &C) {
    C.gpu(Device);
    C.requireValue(Attribute > 0 && Attribute < CU_DEVICE_ATTRIBUTE_MAX,
                   "there is no attribute ", Attribute);
    auto Found = attributes().find(Attribute);
    C.output(Value) = Found == attributes().end() ? 0 : Found->second;
  });
}

CUresult cuDeviceCanAccessPeer(int *Can, CUdevice Device, CUdevice Peer) {
  return call(__func__,
              [&](Call &C) { C.output(Can) = &C.gpu(Device) != &C.gpu(Peer); });
}
