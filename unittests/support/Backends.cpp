// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "support/Backends.h"

#include "simulators/cuda/FakeCuda.h"
#include "support/LoadedLibrary.h"

#include <stdexcept>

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
  };
  return All;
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
