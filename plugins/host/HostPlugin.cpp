// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The backend whose device is the CPU.

#include "host/HostProgram.h"
#include "host/HostQueue.h"
#include "host/Machine.h"
#include "host/Pages.h"
#include "image/CompilerABI.h"
#include "support/Cores.h"

namespace offload {
namespace host {
namespace {

class HostDeviceTy final : public GenericDeviceTy {
public:
  HostDeviceTy(unsigned Threads, HostISA ISA) : Workers(Threads), ISA(ISA) {
    Info = describeMachine(Threads);
    // Otherwise bitcode becomes an image with code for each level.
    if (ISA == widestISA())
      Info.Target.Processor = compiler_abi::ThisProcessor;
  }

  Expected<void *> allocate(GenericContextTy &, ol_alloc_type_t,
                            size_t Size) override {
    return mapPages(Size, Usage::Dense);
  }
  Error release(GenericContextTy &, ol_alloc_type_t, void *Address,
                size_t Size) override {
    return unmapPages(Address, Size);
  }
  // A CPU reaches pageable memory as it is.
  Expected<void *> pin(void *Address, size_t) override { return Address; }
  Error unpin(void *) override { return Error::success(); }
  Expected<std::optional<uint64_t>> freeMemory() override {
    return availableMemory();
  }

  Expected<std::unique_ptr<GenericQueueTy>>
  createQueue(GenericContextTy &, const QueueOptionsTy &Options) override {
    if (Options.Borrowed)
      return makeError(OL_ERRC_UNSUPPORTED, "the backend has no native queues");
    return createHostQueue(Workers, Options.Priority);
  }
  Expected<std::unique_ptr<GenericMarkerTy>> createMarker(GenericContextTy &,
                                                          bool Timed) override {
    return createHostMarker(Timed);
  }
  Expected<std::unique_ptr<GenericProgramTy>>
  loadProgram(GenericContextTy &, const Image &Code) override {
    return loadHostProgram(static_cast<const HostImage &>(Code), Info, ISA);
  }

private:
  Scheduler Workers;
  const HostISA ISA;
};

class HostPluginTy final : public GenericPluginTy {
public:
  explicit HostPluginTy(const Settings &Config)
      : GenericPluginTy({OL_PLATFORM_BACKEND_HOST, HostImage::Architecture,
                         "liboffload", ImageFamily::Host}),
        Config(Config) {}

  Expected<DeviceList> findDevices() override {
    DeviceList Devices;
    Devices.push_back(std::make_unique<HostDeviceTy>(
        Config.HostThreads.value_or(usableCores()),
        std::min(Config.WidestHostISA, widestISA())));
    return Devices;
  }

private:
  const Settings &Config;
};

} // namespace
} // namespace host

std::unique_ptr<GenericPluginTy> createHostPlugin(const Settings &Config) {
  return std::make_unique<host::HostPluginTy>(Config);
}

} // namespace offload
