// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What an OpenMP device number stands for.

#ifndef OFFLOAD_ADAPTERS_OPENMP_DEVICE_H
#define OFFLOAD_ADAPTERS_OPENMP_DEVICE_H

#include "Grid.h"
#include "MappingTable.h"
#include "Program.h"

#include <unordered_map>

namespace offload::openmp {

class Device {
public:
  Device(ol_device_handle_t Handle, int Number);

  /// The image is loaded when the device is next used.
  void offer(std::shared_ptr<const Image> Offered);
  void withdraw(const BinaryDescriptor *Binary);

  /// Must come before any other use.
  void prepare(int NumDevices, const SourceLocation *Where) {
    if (!IsReady.load(std::memory_order_acquire)) [[unlikely]]
      loadImages(NumDevices, Where);
  }

  /// Gives null if the region's binary has no image for this device.
  Kernel *findKernel(Address Region);

  DeviceHandles Handles;
  MappingTable Table;
  const int Number;
  /// The CPU has none: there libomp makes the teams.
  const std::optional<GridLimits> Limits;
  std::atomic<unsigned> NumLaunching = 0;

private:
  void loadImages(int NumDevices, const SourceLocation *Where);
  std::shared_ptr<const Image> nextImage();
  void install(const Image &Source, std::unique_ptr<Program> &Loaded);
  void uninstall(const Program &Loaded);

  std::atomic<bool> IsReady = false;
  std::timed_mutex LoadingLock;
  /// Guards the rest. dlopen and dlclose take it under the dynamic loader's
  /// lock, so it is never held while an image is loaded or unloaded.
  std::mutex Lock;
  std::vector<std::shared_ptr<const Image>> Waiting;
  std::vector<std::unique_ptr<Program>> Programs;
  std::vector<std::unique_ptr<Program>> Withdrawn;
  /// Several binaries may have the region of one inline function.
  std::unordered_multimap<Address, Kernel *> Kernels;
};

} // namespace offload::openmp

#endif // OFFLOAD_ADAPTERS_OPENMP_DEVICE_H
