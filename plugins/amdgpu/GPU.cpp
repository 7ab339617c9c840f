// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/GPU.h"

#include "amdgpu/System.h"

namespace offload::amdgpu {
namespace {

/// A GPU has about 24 hardware queues for all processes, and ROCr takes some.
constexpr uint64_t DefaultRings = 8;
constexpr uint64_t DefaultRingSize = 4096;

} // namespace

GPU::GPU(System &Machine, hsa_agent_t Agent)
    : Machine(Machine), Api(Machine.Api), Agent(Agent), Slots(*this, Api),
      Rings(*this, Machine.Config.AMDGPURings.value_or(DefaultRings)),
      Overflow(*this), Engines(*this, Api) {}

Error GPU::explore() {
  uint32_t Least = 0, Most = 0;
  if (Error Err = ROCR_CALL(hsa_agent_get_info, Agent,
                            HSA_AGENT_INFO_QUEUE_MIN_SIZE, &Least))
    return Err;
  if (Error Err = ROCR_CALL(hsa_agent_get_info, Agent,
                            HSA_AGENT_INFO_QUEUE_MAX_SIZE, &Most))
    return Err;
  RingSize = std::clamp<uint64_t>(
      llvm::PowerOf2Ceil(
          Machine.Config.AMDGPURingSize.value_or(DefaultRingSize)),
      Least, Most);

  std::vector<hsa_agent_t> Hosts = Machine.CPUs;
  if (hsa_agent_t Nearest = {};
      Api.askAgent(Agent, AgentNearestCPU, &Nearest) == HSA_STATUS_SUCCESS &&
      Nearest.handle != 0)
    Hosts.insert(Hosts.begin(), Nearest);
  // A CPU may have no memory of its own.
  for (size_t I = 0; I < Hosts.size() && !ArgumentPool; ++I)
    if (Error Err = findPools(Host = Hosts[I]))
      return Err;
  if (Error Err = findPools(Agent))
    return Err;
  if (!ArgumentPool)
    return makeError(OL_ERRC_BACKEND_FAILURE,
                     "ROCr has no memory pool for kernel arguments");
  if (!HostPool)
    HostPool = ArgumentPool;
  // As on an APU without a share of its own.
  if (!DevicePool)
    DevicePool = HostPool;
  return Error::success();
}

void GPU::fail(ol_errc_t Code, std::string Text) {
  std::call_once(HasFailed, [&] {
    Cause = {Code, std::move(Text)};
    // In this order, whoever sees the failure also sees that it has to spread.
    Machine.noteFailure(Failure, Cause);
  });
}

void GPU::stop() {
  if (std::exchange(IsStopped, true))
    return;
  Overflow.close();
  Rings.closeAll();
  if (fault() && !System::isLost())
    Engines.letFinish();
}

} // namespace offload::amdgpu
