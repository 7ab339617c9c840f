// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The host plugin on its own, without the core.

#ifndef OFFLOAD_UNITTESTS_HOST_HOSTFIXTURE_H
#define OFFLOAD_UNITTESTS_HOST_HOSTFIXTURE_H

#include "common/PluginInterface.h"
#include "image/Formats.h"
#include "support/Images.h"

#include <gmock/gmock.h>

#include <map>

namespace offload {

std::unique_ptr<GenericPluginTy> createHostPlugin(const Settings &Config);

/// Empty on success.
inline std::string textOf(Error Err) {
  return Err ? takeDetails(std::move(Err)).Text : "";
}

/// Nothing useful can follow a failure here.
template <typename T> T take(Expected<T> Value) {
  if (!Value)
    llvm::report_fatal_error(Value.takeError());
  return std::move(*Value);
}

inline bool forever() { return true; }

struct Grid {
  ol_dimensions_t Counts = {1, 1, 1};
  ol_dimensions_t Shape = {1, 1, 1};
  uint32_t DynamicMemory = 0;
  bool Cooperative = false;
};

class HostTest : public testing::Test {
protected:
  static constexpr unsigned Threads = 4;

  explicit HostTest(const std::string &ImageName = "HostSemantics-O2.so",
                    HostISA Widest = HostISA::AVX512)
      : Image(test::readImage(ImageName)) {
    Config.HostThreads = Threads;
    Config.WidestHostISA = Widest;
    Plugin = createHostPlugin(Config);
    Device = std::move(take(Plugin->findDevices()).front());
    Code = std::move(
        take(suitableImages(Image, Device->Info.Target, "the host")).front());
    Program = take(Device->loadProgram(Context, *Code));
    Queue = newQueue();
  }

  std::unique_ptr<GenericQueueTy> newQueue() {
    return take(Device->createQueue(Context, {}));
  }

  std::unique_ptr<GenericMarkerTy> markOf(GenericQueueTy &On,
                                          bool Timed = false) {
    auto Marker = take(Device->createMarker(Context, Timed));
    EXPECT_EQ(textOf(On.submit({MarkTy{Marker.get()}})), "");
    return Marker;
  }

  GenericKernelTy &kernel(const std::string &Name) {
    std::unique_ptr<GenericKernelTy> &Found = Kernels[Name];
    if (!Found)
      Found = take(Program->findKernel(Name));
    return *Found;
  }

  template <typename... Ts>
  void launch(GenericQueueTy &On, const std::string &Name, const Grid &Size,
              Ts... Values) {
    void *Args[] = {&Values...};
    size_t Sizes[] = {sizeof(Ts)...};
    EXPECT_EQ(textOf(On.submit({LaunchTy{&kernel(Name), Size.Counts, Size.Shape,
                                         Size.DynamicMemory, Size.Cooperative,
                                         sizeof...(Ts), Args, Sizes}})),
              "");
  }

  static std::string drain(GenericQueueTy &On) {
    return textOf(On.drain(forever).takeError());
  }

  /// Gives the failure's text.
  template <typename... Ts>
  std::string run(const std::string &Name, const Grid &Size, Ts... Values) {
    launch(*Queue, Name, Size, Values...);
    return drain(*Queue);
  }

  const std::string Image;
  Settings Config;
  std::unique_ptr<GenericPluginTy> Plugin;
  std::unique_ptr<GenericDeviceTy> Device;
  GenericContextTy Context;
  std::unique_ptr<offload::Image> Code;
  std::unique_ptr<GenericProgramTy> Program;
  std::map<std::string, std::unique_ptr<GenericKernelTy>> Kernels;
  std::unique_ptr<GenericQueueTy> Queue;
};

} // namespace offload

#endif // OFFLOAD_UNITTESTS_HOST_HOSTFIXTURE_H
