// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/System.h"

#include "amdgpu/Faults.h"
#include "amdgpu/SpareRings.h"

#include <unistd.h>

namespace offload::amdgpu {
namespace {

/// The process in which we hold a reference to ROCr.
constinit std::atomic<pid_t> StartedIn = 0;

/// After hsa_shut_down on a kernel without the debugging interface (before
/// Linux 6.5), ROCr 6.4 keeps /dev/kfd open and refuses the next hsa_init.
bool survivesShutDown(const HSA &Api) {
  constexpr uint16_t ROCm64 = 7;
  uint16_t Version = 0;
  return Api.askSystem(SystemMinorVersion, &Version) != HSA_STATUS_SUCCESS ||
         Version < ROCm64;
}

/// Spares a machine without an AMD GPU the loading of ROCr.
Error checkKernelDriver() {
  if (access("/dev/kfd", R_OK | W_OK) == 0)
    return Error::success();
  int Problem = errno;
  // What ROCr for Windows' Linux subsystem uses.
  if (access("/dev/dxg", F_OK) == 0)
    return Error::success();
  return makeError(
      OL_ERRC_BACKEND_FAILURE, "/dev/kfd cannot be opened: {0}; {1}",
      describeErrno(Problem),
      Problem == EACCES
          ? "the user must be in the group that owns it"
          : "the amdgpu kernel driver has no GPU, or the container "
            "was not given it");
}

} // namespace

void GPU::stop() {
  if (std::exchange(IsStopped, true))
    return;
  Overflow.close();
  Rings.closeAll();
  if (fault() && !IsROCrLost)
    Engines.letFinish();
}

Error System::start() {
  if (pid_t Process = StartedIn; Process != 0 && Process != getpid())
    return makeError(OL_ERRC_BACKEND_FAILURE,
                     "ROCr was in use when this process was forked, and does "
                     "not work in the child");
  if (IsROCrLost)
    return makeError(OL_ERRC_BACKEND_FAILURE,
                     "a GPU has had a memory fault or a reset, after which the "
                     "driver runs no more work for this process");
  if (Error Err = checkKernelDriver())
    return Err;
  if (Error Err = Agents.Api.load())
    return Err;
  if (StartedIn == 0)
    if (Error Err = ROCR_CALL(hsa_init))
      return Err;
  IsStarted = true;
  StartedIn = getpid();
  if (Error Err = findAgents())
    return Err;
  if (Error Err = ROCR_CALL(hsa_system_get_info,
                            HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &TimerHz))
    return Err;
  if (Error Err =
          ROCR_CALL(hsa_system_get_info, HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED,
                    &Agents.MovesPages))
    return Err;
  return startReportingFaults(Agents);
}

Error System::findAgents() {
  std::vector<hsa_agent_t> Handles;
  if (Error Err =
          ROCR_CALL(hsa_iterate_agents, appendTo<hsa_agent_t>, &Handles))
    return Err;
  for (hsa_agent_t Handle : Handles) {
    hsa_device_type_t Type = {};
    if (Error Err =
            ROCR_CALL(hsa_agent_get_info, Handle, HSA_AGENT_INFO_DEVICE, &Type))
      return Err;
    if (Type == HSA_DEVICE_TYPE_CPU)
      Agents.CPUs.push_back(Handle);
    else if (Type == HSA_DEVICE_TYPE_GPU)
      Agents.GPUs.push_back(
          GPUs.emplace_back(std::make_unique<GPU>(Agents, Handle)).get());
  }
  if (GPUs.empty())
    return makeError(OL_ERRC_BACKEND_FAILURE,
                     "ROCr finds no GPU that it supports, or "
                     "ROCR_VISIBLE_DEVICES hides them");
  for (const std::unique_ptr<GPU> &Member : GPUs)
    if (Error Err = Member->explore())
      return Err;
  return Error::success();
}

System::~System() {
  if (!IsStarted)
    return;
  // First, since a ring may wait for another GPU's signal.
  for (const std::unique_ptr<GPU> &Member : GPUs) {
    Member->stop();
    Member->Engines.poll();
    if (!Member->Engines.areIdle())
      HasStuckEngine = true;
  }
  stopReportingFaults();
  GPUs.clear();
  if (IsROCrLost || !survivesShutDown(Api))
    return;
  destroySpareRings(Api);
  Api.hsa_shut_down();
  StartedIn = 0;
  if (Api.askSystem(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &TimerHz) ==
      HSA_STATUS_ERROR_NOT_INITIALIZED)
    HasStuckEngine = false;
}

void System::spreadFailures() {
  std::lock_guard Guard(QueuesLock);
  llvm::SmallVector<GPU *> Failed;
  std::unique_lock FailureGuard(Agents.FailureLock);
  unsigned Known = Agents.NumFailures;
  for (const std::unique_ptr<GPU> &Member : GPUs)
    if (Member->fault())
      Failed.push_back(Member.get());
  FailureGuard.unlock();
  if (Known == NumSpread)
    return;
  // This takes each queue's lock, so none is writing to a ring afterwards.
  for (bool Changed = true; std::exchange(Changed, false);)
    for (FailureListener *Queue : Queues)
      Changed |= Queue->strandDependentWork();
  // A failure that this adds spreads on the next call.
  for (const std::unique_ptr<GPU> &Member : GPUs)
    Member->Engines.failIfBlocked();
  for (FailureListener *Queue : Queues)
    Queue->haltIfFailed();
  for (GPU *Stopped : Failed)
    Stopped->stop();
  NumSpread = Known;
}

void System::watchWrappedRings() {
  if (!WatchIsDue())
    return;
  std::lock_guard Guard(QueuesLock);
  for (FailureListener *Queue : Queues)
    Queue->watchWrappedRing();
}

void System::add(FailureListener &Queue) {
  std::lock_guard Guard(QueuesLock);
  Queues.insert(&Queue);
}

void System::remove(FailureListener &Queue) {
  std::lock_guard Guard(QueuesLock);
  Queues.erase(&Queue);
}

} // namespace offload::amdgpu
