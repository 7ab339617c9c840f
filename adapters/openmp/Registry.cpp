// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Registry.h"

#include "Libomp.h"

#include <algorithm>
#include <cinttypes>
#include <span>

namespace offload::openmp {
namespace {

/// As many as upstream has, each with its own memory and variables.
constexpr int DevicesOnCPU = 4;
constexpr int MaxDevices = 256;
constexpr int64_t InitialDevice = -1;
constexpr int64_t InvalidDevice = -2;

// Nothing here is ever destroyed, since exit handlers may use OpenMP. A device
// keeps its number, so these are read without the lock.
constinit std::mutex RegistryLock;
constinit Device *Devices[MaxDevices] = {};
constinit std::atomic<int> NumDevices = 0;

std::span<Device *> allDevices() { return {Devices, size_t(numDevices())}; }

struct Match {
  ol_device_handle_t Handle;
  ol_platform_backend_t Backend;
  std::shared_ptr<const Image> Code;
};

std::vector<ol_device_handle_t> devicesThatRun(const Image &Code) {
  std::vector<ol_device_handle_t> Found;
  ol_result_t Result = olIterateCompatibleDevices(
      Code.Bytes.data(), Code.Bytes.size(),
      [](ol_device_handle_t Handle, void *List) {
        static_cast<decltype(Found) *>(List)->push_back(Handle);
        return true;
      },
      &Found);
  // An image of an unknown kind only has no device.
  if (Result && Result->Code != OL_ERRC_INVALID_BINARY)
    check(Result, nullptr, "looking for devices");
  return Found;
}

/// Each device with the first image that suits it, GPUs first.
std::vector<Match> matchImages(const BinaryDescriptor &Binary) {
  const auto Table = std::make_shared<const EntryTable>(readEntries(Binary));
  std::vector<Match> Matches;
  for (const DeviceImage &Each : std::span(Binary.Images, Binary.NumImages)) {
    if (Each.Begin == Each.End)
      continue;
    const auto Code = std::make_shared<const Image>(
        Image{&Binary, Table, {Each.Begin, Each.End}});
    for (ol_device_handle_t Handle : devicesThatRun(*Code)) {
      const ol_platform_backend_t Backend = DeviceHandles(Handle).backend();
      if ((Backend == OL_PLATFORM_BACKEND_CUDA ||
           Backend == OL_PLATFORM_BACKEND_HOST) &&
          std::ranges::find(Matches, Handle, &Match::Handle) == Matches.end())
        Matches.push_back({Handle, Backend, Code});
    }
  }
  const auto Host =
      std::ranges::find(Matches, OL_PLATFORM_BACKEND_HOST, &Match::Backend);
  if (Host != Matches.end())
    std::rotate(Host, Host + 1, Matches.end());
  return Matches;
}

void offerToDevices(const Match &Found) {
  bool IsKnown = false;
  for (Device *Each : allDevices())
    if (Each->Handles.Device == Found.Handle) {
      Each->offer(Found.Code);
      IsKnown = true;
    }
  if (IsKnown)
    return;
  const int First = numDevices();
  const int End = std::min(
      MaxDevices,
      First + (Found.Backend == OL_PLATFORM_BACKEND_HOST ? DevicesOnCPU : 1));
  for (int Number = First; Number < End; ++Number) {
    Devices[Number] = new Device(Found.Handle, Number);
    Devices[Number]->offer(Found.Code);
  }
  NumDevices.store(End, std::memory_order_release);
}

} // namespace

// The backends start now, and not on first use: the library then stops only
// after the program's own exit handlers and destructors.
void registerBinary(const BinaryDescriptor &Binary) {
  if (offloadPolicy() == OffloadPolicy::Disabled)
    return;
  static const ol_result_t Started = olInit(nullptr);
  check(Started, nullptr, "starting liboffload");
  const std::vector<Match> Matches = matchImages(Binary);
  const std::lock_guard Guard(RegistryLock);
  for (const Match &Each : Matches)
    offerToDevices(Each);
}

void unregisterBinary(const BinaryDescriptor &Binary) {
  for (Device *Each : allDevices())
    Each->withdraw(&Binary);
}

int numDevices() { return NumDevices.load(std::memory_order_acquire); }

Choice chooseDevice(int64_t Number, const SourceLocation *Where) {
  const int Count = numDevices();
  if (Number >= 0 && Number < Count) {
    Devices[Number]->prepare(Count, Where);
    return {Devices[Number]};
  }
  if (Number == Count || Number == InitialDevice)
    return {nullptr, true};
  if (Number == InvalidDevice)
    fail(Where, "the device is omp_invalid_device");
  if (offloadPolicy() == OffloadPolicy::Mandatory)
    fail(Where,
         "OMP_TARGET_OFFLOAD is mandatory, but there is no device %" PRId64
         "; there are %d",
         Number, Count);
  return {};
}

Device *deviceOfDirective(int64_t Number, const SourceLocation *Where) {
  if (Number != -1)
    return chooseDevice(Number, Where).Target;
  if (numDevices() == 0 && offloadPolicy() == OffloadPolicy::Mandatory)
    fail(Where, "OMP_TARGET_OFFLOAD is mandatory, but no device can run the "
                "program's images; offload-info lists the devices");
  return chooseDevice(defaultDevice(), Where).Target;
}

} // namespace offload::openmp
