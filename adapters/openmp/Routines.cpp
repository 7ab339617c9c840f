// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// OpenMP's device routines, and those behind libomp's target allocators.

#include "Copies.h"
#include "Libomp.h"

#include <climits>
#include <cstdlib>
#include <cstring>

using namespace offload::openmp;

namespace {

constexpr int Failure = -1;

int statusOf(bool Succeeded) { return Succeeded ? 0 : Failure; }

void *allocate(ol_alloc_type_t Type, size_t Size, int DeviceNumber) {
  const Choice Place = chooseDevice(DeviceNumber);
  if (!Place || Size == 0)
    return nullptr;
  if (Place.IsHost)
    return std::malloc(Size);
  const DeviceHandles &Handles = Place.Target->Handles;
  void *Block = nullptr;
  ol_result_t Result =
      Type == OL_ALLOC_TYPE_HOST
          ? olMemAllocHost(Handles.context(), Handles.Device, Size, &Block)
          : olMemAlloc(Handles.context(), Handles.Device, Type, Size, &Block);
  return Result == OL_SUCCESS ? Block : nullptr;
}

void release(void *Block, int DeviceNumber) {
  if (!Block)
    return;
  const Choice Place = chooseDevice(DeviceNumber);
  if (Place.IsHost)
    std::free(Block);
  else if (Place)
    check(olMemFree(Place.Target->Handles.context(), Block), nullptr,
          "omp_target_free");
}

bool fill(void *Block, int Value, size_t Size, const Choice &Place) {
  if (Size == 0)
    return true;
  if (Place.IsHost) {
    std::memset(Block, Value, Size);
    return true;
  }
  const auto Byte = static_cast<unsigned char>(Value);
  Construct Work(Place.Target->Handles, nullptr);
  ol_result_t Result = olMemFill(Work.queue(), Block, 1, &Byte, Size);
  Work.finish();
  return Result == OL_SUCCESS;
}

bool isDependList(int Count, void *const *List) {
  return Count == 0 || (Count > 0 && List);
}

int startCopy(std::optional<BoxCopy> Copy, int NumDepends,
              void *const *Depends) {
  if (!Copy || !isDependList(NumDepends, Depends))
    return Failure;
  startTargetTask(
      [Copy = std::move(*Copy)] {
        if (!Copy.run())
          fail(nullptr, "an asynchronous omp_target_memcpy failed; "
                        "OFFLOAD_TRACE=1 shows why");
      },
      NumDepends, Depends);
  return 0;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

int omp_get_num_devices() { return numDevices(); }
int omp_get_initial_device() { return numDevices(); }
int omp_get_device_num() { return numDevices(); }

void *omp_target_alloc(size_t Size, int DeviceNumber) {
  return allocate(OL_ALLOC_TYPE_DEVICE, Size, DeviceNumber);
}

void omp_target_free(void *Block, int DeviceNumber) {
  release(Block, DeviceNumber);
}

void *omp_get_mapped_ptr(const void *Host, int DeviceNumber) {
  const Choice Place = chooseDevice(DeviceNumber);
  if (!Place || !Host)
    return nullptr;
  return pointerTo(Place.IsHost
                       ? addressOf(Host)
                       : Place.Target->Table.findOnDevice(addressOf(Host)));
}

int omp_target_is_present(const void *Host, int DeviceNumber) {
  const Choice Place = chooseDevice(DeviceNumber);
  return Host && Place &&
         (Place.IsHost ||
          Place.Target->Table.findOnDevice(addressOf(Host)) != 0);
}

int omp_target_is_accessible(const void *Host, size_t Size, int DeviceNumber) {
  const Choice Place = chooseDevice(DeviceNumber);
  if (!Place || !Host)
    return false;
  if (Place.IsHost || Place.Target->Table.sharesHostMemory())
    return true;
  bool IsAccessible = false;
  return olMemIsAccessible(nullptr, Place.Target->Handles.Device, Host, Size,
                           &IsAccessible) == OL_SUCCESS &&
         IsAccessible;
}

int omp_target_associate_ptr(const void *Host, const void *Block, size_t Size,
                             size_t Offset, int DeviceNumber) {
  Device *Target = chooseDevice(DeviceNumber).Target;
  return statusOf(Target && Host && Block && Size != 0 &&
                  Target->Table.addFixed(Mapping::Kind::Associated,
                                         addressOf(Host), Size,
                                         addressOf(Block) + Offset, ""));
}

int omp_target_disassociate_ptr(const void *Host, int DeviceNumber) {
  Device *Target = chooseDevice(DeviceNumber).Target;
  return statusOf(Target && Target->Table.removeFixed(Mapping::Kind::Associated,
                                                      addressOf(Host)));
}

int omp_target_memcpy(void *To, const void *From, size_t Size, size_t ToOffset,
                      size_t FromOffset, int ToDevice, int FromDevice) {
  const auto Copy =
      describeCopy(To, From, Size, ToOffset, FromOffset, ToDevice, FromDevice);
  return statusOf(Copy && Copy->run());
}

int omp_target_memcpy_async(void *To, const void *From, size_t Size,
                            size_t ToOffset, size_t FromOffset, int ToDevice,
                            int FromDevice, int NumDepends, void **Depends) {
  return startCopy(
      describeCopy(To, From, Size, ToOffset, FromOffset, ToDevice, FromDevice),
      NumDepends, Depends);
}

/// Two null arrays ask for the most dimensions.
int omp_target_memcpy_rect(void *To, const void *From, size_t ElementSize,
                           int NumDimensions, const size_t *Volume,
                           const size_t *ToOffsets, const size_t *FromOffsets,
                           const size_t *ToDimensions,
                           const size_t *FromDimensions, int ToDevice,
                           int FromDevice) {
  if (!To && !From)
    return INT_MAX;
  const auto Copy =
      describeCopy({To, ToOffsets, ToDimensions, ToDevice},
                   {From, FromOffsets, FromDimensions, FromDevice}, ElementSize,
                   NumDimensions, Volume);
  return statusOf(Copy && Copy->run());
}

int omp_target_memcpy_rect_async(
    void *To, const void *From, size_t ElementSize, int NumDimensions,
    const size_t *Volume, const size_t *ToOffsets, const size_t *FromOffsets,
    const size_t *ToDimensions, const size_t *FromDimensions, int ToDevice,
    int FromDevice, int NumDepends, void **Depends) {
  if (!To && !From)
    return INT_MAX;
  return startCopy(describeCopy({To, ToOffsets, ToDimensions, ToDevice},
                                {From, FromOffsets, FromDimensions, FromDevice},
                                ElementSize, NumDimensions, Volume),
                   NumDepends, Depends);
}

void *omp_target_memset(void *Block, int Value, size_t Size, int DeviceNumber) {
  const Choice Place = chooseDevice(DeviceNumber);
  return Place && Block && fill(Block, Value, Size, Place) ? Block : nullptr;
}

void *omp_target_memset_async(void *Block, int Value, size_t Size,
                              int DeviceNumber, int NumDepends,
                              void **Depends) {
  const Choice Place = chooseDevice(DeviceNumber);
  if (!Place || !Block || !isDependList(NumDepends, Depends))
    return nullptr;
  startTargetTask(
      [=] {
        if (!fill(Block, Value, Size, Place))
          fail(nullptr,
               "omp_target_memset_async failed; OFFLOAD_TRACE=1 shows why");
      },
      NumDepends, Depends);
  return Block;
}

void *llvm_omp_target_alloc_device(size_t Size, int DeviceNumber) {
  return allocate(OL_ALLOC_TYPE_DEVICE, Size, DeviceNumber);
}

void llvm_omp_target_free_device(void *Block, int DeviceNumber) {
  release(Block, DeviceNumber);
}

void *llvm_omp_target_alloc_host(size_t Size, int DeviceNumber) {
  return allocate(OL_ALLOC_TYPE_HOST, Size, DeviceNumber);
}

void llvm_omp_target_free_host(void *Block, int DeviceNumber) {
  release(Block, DeviceNumber);
}

void *llvm_omp_target_alloc_shared(size_t Size, int DeviceNumber) {
  return allocate(OL_ALLOC_TYPE_MANAGED, Size, DeviceNumber);
}

void llvm_omp_target_free_shared(void *Block, int DeviceNumber) {
  release(Block, DeviceNumber);
}

/// The host's version of a region refers to it. Only GPUs have such memory.
void *llvm_omp_target_dynamic_shared_alloc() { return nullptr; }

} // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
