// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Backends.h"

#include "simulators/amdgpu/FakeKfd.h"
#include "simulators/cuda/FakeCuda.h"
#include "simulators/level_zero/FakeLevelZero.h"
#include "support/LoadedLibrary.h"

#include <algorithm>
#include <stdexcept>
#include <strings.h>

namespace offload::test {
namespace {

bool isCudaSimulated() { return FIND_IN_CUDA(fakeCudaCalls) != nullptr; }

std::string takeCudaComplaints(bool ExpectNothingLeft) {
  if (!isCudaSimulated())
    return "";
  std::string Complaints;
  const auto Add = [&](size_t Count, const char *What) {
    if (Count > 0)
      Complaints += std::to_string(Count) + " " + What + "; ";
  };
  Add(FIND_IN_CUDA(fakeCudaTakeViolations)(), "violations");
  Add(FIND_IN_CUDA(fakeCudaTakeLeaks)(), "leaks");
  if (ExpectNothingLeft)
    Add(FIND_IN_CUDA(fakeCudaLive)(FakeCudaContexts),
        "contexts still retained");
  return Complaints;
}

bool isLevelZeroSimulated() { return FIND_IN_FAKE_ZE(fakeZeCalls) != nullptr; }

std::string takeLevelZeroComplaints(bool ExpectNothingLeft) {
  if (!isLevelZeroSimulated())
    return "";
  std::string Complaints;
  if (const size_t Count = FIND_IN_FAKE_ZE(fakeZeTakeViolations)())
    Complaints += std::to_string(Count) + " violations; ";
  if (const size_t Count = FIND_IN_FAKE_ZE(fakeZeLive)(nullptr);
      Count > 0 && ExpectNothingLeft)
    Complaints += std::to_string(Count) + " leaks; ";
  return Complaints;
}

std::map<Ability, std::string> whatLevelZeroLacks() {
  std::map<Ability, std::string> Reasons = {
      {Ability::FaultsConfinedToQueue,
       "its only report of failed work is ZE_RESULT_ERROR_DEVICE_LOST"},
      {Ability::FillingPageableMemory,
       "zeCommandListAppendMemoryFill takes only the context's allocations"},
      {Ability::SharingAcrossContexts,
       "zeCommandListAppendLaunchKernel needs a list of the kernel's context"},
      {Ability::RegisteringWithSeveralGpus,
       "Intel's driver maps plain memory for one GPU alone"},
      {Ability::ArgumentsAbove2KiB,
       "that is maxArgumentsSize in ze_device_module_properties_t"}};
  if (const char *Mode = std::getenv("LIBOMPTARGET_LEVEL_ZERO_COMMAND_MODE");
      Mode && strcasecmp(Mode, "sync") == 0)
    Reasons[Ability::LaunchingWithoutWaiting] = "the mode asks for the wait";
  return Reasons;
}

bool isAMDGPUSimulated() { return FIND_PRELOADED(fakeKfdCount) != nullptr; }

std::string takeAMDGPUComplaints(bool ExpectNothingLeft) {
  if (!isAMDGPUSimulated())
    return "";
  std::string Complaints;
  if (const size_t Count = FIND_PRELOADED(fakeKfdTakeViolations)())
    Complaints += std::to_string(Count) + " violations; ";
  if (FIND_PRELOADED(fakeKfdCount)(FakeKfdBlindKernels) != 0)
    Complaints += "a kernel did not acquire at system scope after the host; ";
  // Rings are kept for as long as ROCr is up.
  const bool IsUp = FIND_PRELOADED(fakeKfdCount)(FakeKfdLiveRuntimes) != 0;
  for (auto [Counter, What] : {std::pair(FakeKfdLiveAllocations, "allocations"),
                               {FakeKfdLiveLocks, "locks"},
                               {FakeKfdLiveExecutables, "executables"},
                               {FakeKfdLiveRings, "rings"}})
    if (const auto Count = FIND_PRELOADED(fakeKfdCount)(Counter);
        ExpectNothingLeft && Count != 0 &&
        (Counter != FakeKfdLiveRings || !IsUp))
      Complaints += std::to_string(Count) + " " + What + " left; ";
  return Complaints;
}

std::string testedDevice() {
  const char *Setting = std::getenv(DeviceVariable);
  return Setting ? Setting : "";
}

} // namespace

const std::vector<Backend> &backends() {
  static const std::vector<Backend> All = {
      {"host",
       OL_PLATFORM_BACKEND_HOST,
       ".so",
       {{Ability::NativeHandles, "there is no driver below it"}},
       [] { return false; },
       [](bool) { return std::string(); }},
      {"cuda",
       OL_PLATFORM_BACKEND_CUDA,
       ".ptx",
       {{Ability::FaultsConfinedToQueue, "a fault kills the primary context"},
        {Ability::FillingPageableMemory, "the GPU cannot reach it"}},
       isCudaSimulated,
       takeCudaComplaints},
      {"level_zero", OL_PLATFORM_BACKEND_LEVEL_ZERO, ".spv",
       whatLevelZeroLacks(), isLevelZeroSimulated, takeLevelZeroComplaints},
      {"amdgpu",
       OL_PLATFORM_BACKEND_AMDGPU,
       ".hsaco",
       {{Ability::FaultsConfinedToQueue,
         "a copy starts only \"after every signal has been observed with the "
         "value 0\" (hsa_amd_memory_async_copy) and cannot be cancelled, so "
         "one behind a failed kernel holds the GPU's engine for good"},
        {Ability::FillingPageableMemory,
         "an agent reaches memory of the C library only once it is locked "
         "(hsa_amd_memory_lock)"}},
       isAMDGPUSimulated,
       takeAMDGPUComplaints},
  };
  return All;
}

const Backend &backendWithKind(ol_platform_backend_t Kind) {
  return *std::ranges::find(backends(), Kind, &Backend::Kind);
}

const Backend &testedBackend() {
  const std::string Device = testedDevice();
  for (const Backend &Each : backends())
    if (Each.Name == Device.substr(0, Device.find(':')))
      return Each;
  throw std::runtime_error(std::string(DeviceVariable) +
                           " names no backend: " + Device);
}

size_t testedDeviceIndex() {
  const std::string Device = testedDevice();
  const size_t Colon = Device.find(':');
  return Colon == std::string::npos ? 0 : std::stoul(Device.substr(Colon + 1));
}

} // namespace offload::test
