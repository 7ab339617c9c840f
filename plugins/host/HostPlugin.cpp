// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "host/HostPlugin.h"

#include "common/CompilerABI.h"
#include "common/Cores.h"
#include "host/HostProgram.h"
#include "host/HostQueue.h"
#include "host/Machine.h"
#include "host/Pages.h"

namespace offload {
namespace host {
namespace {

class HostDeviceTy final : public GenericDeviceTy {
public:
  HostDeviceTy(unsigned Threads, HostISA ISA) : Workers(Threads), ISA(ISA) {
    Info = describeMachine(Threads);
    // Otherwise bitcode becomes an image with code for each level.
    if (ISA == widestISA())
      Info.BitcodeProcessor = compiler_abi::ThisProcessor;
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
  createQueue(GenericContextTy &) override {
    return createHostQueue(Workers, OLX_PRIORITY_NORMAL);
  }
  Expected<std::unique_ptr<GenericQueueTy>>
  createQueueWithPriority(GenericContextTy &,
                          olx_priority_t Priority) override {
    return createHostQueue(Workers, Priority);
  }
  Expected<std::unique_ptr<GenericMarkerTy>> createMarker(GenericContextTy &,
                                                          bool Timed) override {
    return createHostMarker(Timed);
  }

  Expected<unsigned> rankImage(StringRef Bytes) override {
    Expected<HostImage> Image = HostImage::read(Bytes);
    if (!Image)
      return Image.takeError();
    return Image->HasDescriptor ? 2 : 1;
  }
  Expected<std::unique_ptr<GenericProgramTy>>
  loadProgram(GenericContextTy &, const ImageTy &Image) override {
    return loadHostProgram(Image.Bytes, Info, ISA);
  }

private:
  Scheduler Workers;
  const HostISA ISA;
};

class HostPluginTy final : public GenericPluginTy {
public:
  explicit HostPluginTy(const Settings &Config) : Config(Config) {}

  ol_platform_backend_t backend() const override {
    return OL_PLATFORM_BACKEND_HOST;
  }
  StringRef name() const override { return Architecture; }
  StringRef vendor() const override { return "liboffload"; }
  bool recognizes(StringRef Image) const override {
    return ELFImage::machineOf(Image) == ELFMachine;
  }
  std::optional<BitcodeUseTy> bitcodeUse() const override {
    return BitcodeUseTy{"nvptx64", compiler_abi::HostImage};
  }

  Expected<std::vector<ImageInfoTy>> describeImage(StringRef Bytes) override {
    Expected<HostImage> Image = HostImage::read(Bytes);
    if (!Image)
      return Image.takeError();
    ImageInfoTy Described = {"host"};
    for (const HostImage::Kernel &Each : Image->Kernels)
      if (Each.Role == host_abi::KernelRole::Ordinary)
        Described.Kernels.emplace_back(Each.Name, Each.Info);
    return std::vector{std::move(Described)};
  }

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
