// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Device.h"

#include <chrono>

namespace offload::openmp {
namespace {

/// Such a thread may be in a library's constructor, under the dynamic loader's
/// lock, for which a thread that is loading an image may be waiting.
thread_local bool HasOfferedImage = false;
/// After this it loads the images too, and the slower copy is dropped. That is
/// a last resort, since each copy runs its constructors.
constexpr std::chrono::seconds LoadingPatience(1);

} // namespace

Device::Device(ol_device_handle_t Handle, int Number)
    : Handles(Handle), Number(Number),
      Limits(Handles.backend() == OL_PLATFORM_BACKEND_HOST
                 ? std::nullopt
                 : std::optional(GridLimits::of(Handles))) {}

void Device::offer(std::shared_ptr<const Image> Offered) {
  HasOfferedImage = true;
  if (Offered->Table->RequiresUnifiedMemory)
    Table.shareHostMemory();
  const std::lock_guard Guard(Lock);
  Waiting.push_back(std::move(Offered));
  IsReady = false;
}

void Device::withdraw(const BinaryDescriptor *Binary) {
  std::vector<std::unique_ptr<Program>> Unloaded;
  const std::lock_guard Guard(Lock);
  std::erase_if(Waiting, [&](auto &Each) { return Each->Binary == Binary; });
  for (std::unique_ptr<Program> &Each : Programs)
    if (Each->Binary == Binary) {
      uninstall(*Each);
      Withdrawn.push_back(std::move(Each));
    }
  std::erase(Programs, nullptr);
  // Unloading waits for the device's regions, and one on the CPU may be the
  // very caller of exit. Then it is left to the next time.
  if (NumLaunching == 0)
    Unloaded.swap(Withdrawn);
}

void Device::loadImages(int NumDevices, const SourceLocation *Where) {
  Handles.open(Where);
  std::unique_lock Turn(LoadingLock, std::defer_lock);
  if (HasOfferedImage)
    (void)Turn.try_lock_until(std::chrono::system_clock::now() +
                              LoadingPatience);
  else
    Turn.lock();
  std::optional<DeviceEnvironment> Environment;
  if (Limits)
    Environment = {.NumDevices = uint32_t(NumDevices),
                   .DeviceNumber = uint32_t(Number),
                   // The device runtime reads NVIDIA's timer of nanoseconds.
                   .ClockFrequency = 1'000'000'000,
                   .HardwareParallelism = Handles.ask<uint64_t>(
                       OL_DEVICE_INFO_HARDWARE_PARALLELISM)};
  while (const std::shared_ptr<const Image> Next = nextImage()) {
    auto Loaded = std::make_unique<Program>(Handles, *Next, Environment, Where);
    install(*Next, Loaded);
  }
}

std::shared_ptr<const Image> Device::nextImage() {
  const std::lock_guard Guard(Lock);
  IsReady = Waiting.empty();
  return Waiting.empty() ? nullptr : Waiting.front();
}

/// Takes the program, unless its image has been withdrawn or loaded since.
void Device::install(const Image &Source, std::unique_ptr<Program> &Loaded) {
  const std::lock_guard Guard(Lock);
  if (Waiting.empty() || Waiting.front().get() != &Source)
    return;
  Waiting.erase(Waiting.begin());
  for (Kernel &Each : Loaded->Kernels)
    Kernels.emplace(Each.Region.Host, &Each);
  // Of a variable that several binaries define, the first one's is mapped.
  std::erase_if(Loaded->Variables, [&](const Program::Variable &Each) {
    return !Table.addFixed(Mapping::Kind::Declared, Each.Declared->Host,
                           Each.Declared->Size, Each.Device,
                           Each.Declared->Name);
  });
  Programs.push_back(std::move(Loaded));
}

void Device::uninstall(const Program &Loaded) {
  std::erase_if(Kernels,
                [&](auto &Each) { return &Each.second->Owner == &Loaded; });
  for (const Program::Variable &Each : Loaded.Variables)
    Table.removeFixed(Mapping::Kind::Declared, Each.Declared->Host);
}

Kernel *Device::findKernel(Address Region) {
  const std::lock_guard Guard(Lock);
  const auto Found = Kernels.find(Region);
  return Found == Kernels.end() ? nullptr : Found->second;
}

} // namespace offload::openmp
