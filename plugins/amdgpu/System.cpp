// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/System.h"

#include "amdgpu/AMDGPUQueue.h"

#include <cstring>
#include <unistd.h>

namespace offload::amdgpu {
namespace {

// ROCr's callbacks cannot be withdrawn, and it may outlive a System if others
// use it too. So they find the current one through these.
constinit std::mutex CurrentLock;
constinit System *Current = nullptr;
/// The process in which we hold a reference to ROCr.
constinit std::atomic<pid_t> StartedIn = 0;
constinit std::atomic<bool> IsLost = false;
/// An earlier System has left ROCr up with a copy that will never start.
constinit std::atomic<bool> HasStuckEngine = false;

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

/// The oldest headers name only the first.
enum EventKind : uint32_t { MemoryFault, HardwareError, RefusedFree };

/// Not by its enum, which may lack the value.
uint32_t kindOf(const hsa_amd_event_t &Event) {
  uint32_t Kind = 0;
  std::memcpy(&Kind, &Event.event_type, sizeof(Kind));
  return Kind;
}

std::string describeEvent(const hsa_amd_event_t &Event) {
  if (kindOf(Event) == HardwareError)
    return "the driver reports a hardware error, or has reset the GPU";
  if (kindOf(Event) == RefusedFree)
    return llvm::formatv("the driver refused to free the memory at {0:x}, "
                         "which ROCr cannot recover from",
                         Event.memory_fault.virtual_address);
  uint32_t Reasons = Event.memory_fault.fault_reason_mask;
  const char *Reason = "the hardware failed";
  if ((Reasons & HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT) != 0)
    Reason = "nothing is mapped there";
  else if ((Reasons & HSA_AMD_MEMORY_FAULT_READ_ONLY) != 0)
    Reason = "the page is read-only";
  else if ((Reasons & HSA_AMD_MEMORY_FAULT_NX) != 0)
    Reason = "the page is not executable";
  else if ((Reasons & HSA_AMD_MEMORY_FAULT_HOST_ONLY) != 0)
    Reason = "the page is the host's alone";
  return llvm::formatv("a memory fault at {0:x}: {1} (reasons {2:x})",
                       Event.memory_fault.virtual_address, Reason, Reasons);
}

} // namespace

Expected<std::unique_ptr<System>> System::open(const Settings &Config) {
  std::unique_ptr<System> Opened(new System(Config));
  if (Error Err = Opened->start())
    return Err;
  return Opened;
}

Error System::start() {
  if (pid_t Owner = StartedIn; Owner != 0 && Owner != getpid())
    return makeError(OL_ERRC_BACKEND_FAILURE,
                     "ROCr was in use when this process was forked, and does "
                     "not work in the child");
  if (IsLost)
    return makeError(OL_ERRC_BACKEND_FAILURE,
                     "a GPU has had a memory fault or a reset, after which the "
                     "driver runs no more work for this process");
  if (Error Err = checkKernelDriver())
    return Err;
  if (Error Err = Api.load())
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
  // Without a handler, ROCr aborts the process on a memory fault. By its
  // header, HSA_STATUS_ERROR says that there is one already.
  if (hsa_status_t Status =
          Api.hsa_amd_register_system_event_handler(onEvent, nullptr);
      Status != HSA_STATUS_SUCCESS && Status != HSA_STATUS_ERROR)
    return Api.describe(Status, "hsa_amd_register_system_event_handler");
  std::lock_guard Guard(CurrentLock);
  Current = this;
  return Error::success();
}

Error System::findAgents() {
  std::vector<hsa_agent_t> Agents;
  if (Error Err = ROCR_CALL(hsa_iterate_agents, appendTo<hsa_agent_t>, &Agents))
    return Err;
  for (hsa_agent_t Agent : Agents) {
    hsa_device_type_t Type = {};
    if (Error Err =
            ROCR_CALL(hsa_agent_get_info, Agent, HSA_AGENT_INFO_DEVICE, &Type))
      return Err;
    if (Type == HSA_DEVICE_TYPE_CPU)
      CPUs.push_back(Agent);
    else if (Type == HSA_DEVICE_TYPE_GPU)
      GPUs.push_back(std::make_unique<GPU>(*this, Agent));
  }
  if (GPUs.empty())
    return makeError(OL_ERRC_BACKEND_FAILURE,
                     "ROCr finds no GPU that it supports, or "
                     "ROCR_VISIBLE_DEVICES hides them");
  for (const std::unique_ptr<GPU> &Each : GPUs)
    if (Error Err = Each->explore())
      return Err;
  return Error::success();
}

System::~System() {
  if (!IsStarted)
    return;
  // First, since a ring may wait for another GPU's signal.
  for (const std::unique_ptr<GPU> &Each : GPUs) {
    Each->stop();
    Each->Engines.poll();
    if (!Each->Engines.areIdle())
      HasStuckEngine = true;
  }
  {
    std::lock_guard Guard(CurrentLock);
    Current = nullptr;
  }
  GPUs.clear();
  if (IsLost || !survivesShutDown(Api))
    return;
  Api.hsa_shut_down();
  StartedIn = 0;
  if (Api.askSystem(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &TimerHz) ==
      HSA_STATUS_ERROR_NOT_INITIALIZED)
    HasStuckEngine = false;
}

GPU *System::find(hsa_agent_t Agent) const {
  for (const std::unique_ptr<GPU> &Each : GPUs)
    if (Each->Agent.handle == Agent.handle)
      return Each.get();
  return nullptr;
}

bool System::isLost() { return IsLost; }

bool System::hasStuckEngine() { return HasStuckEngine; }

void System::onRingError(hsa_status_t Status, hsa_queue_t *, void *Agent) {
  std::lock_guard Guard(CurrentLock);
  GPU *Failed = Current ? Current->find({uintptr_t(Agent)}) : nullptr;
  if (!Failed)
    return;
  OffloadError Cause = takeDetails(Current->Api.describe(
      Status, Status == HSA_STATUS_ERROR_EXCEPTION ? "a kernel trapped"
                                                   : "a ring has stopped"));
  // That is scratch memory. The other codes would blame the caller's arguments.
  Failed->fail(Status == HSA_STATUS_ERROR_OUT_OF_RESOURCES ? Cause.Code
                                                           : OL_ERRC_UNKNOWN,
               Cause.Text);
}

hsa_status_t System::onEvent(const hsa_amd_event_t *Event, void *) {
  std::lock_guard Guard(CurrentLock);
  // Later kinds, such as ROCr's notice that it shuts down, are no failures.
  if (!Current || kindOf(*Event) > RefusedFree)
    return HSA_STATUS_ERROR;
  // Each of the others starts with its agent, which for a free may be a CPU.
  GPU *Failed = Current->find(Event->memory_fault.agent);
  if (Failed && kindOf(*Event) != RefusedFree)
    Failed->IsEvicted = true;
  // ROCr reports only the first fault of a process, so a later one on another
  // GPU would leave its waiters hanging.
  IsLost = true;
  std::string Text = describeEvent(*Event);
  if (Failed)
    Failed->fail(OL_ERRC_UNKNOWN, Text);
  bool IsOurs = false;
  for (const std::unique_ptr<GPU> &Each : Current->GPUs) {
    Each->fail(OL_ERRC_UNKNOWN, Failed ? "on another GPU, " + Text : Text);
    IsOurs |= Each->IsUsed && (!Failed || Each.get() == Failed);
  }
  // Where only others' work ran, the fault is theirs or ROCr's to report.
  return IsOurs ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR;
}

void System::noteFailure(std::atomic<const Fault *> &Published,
                         const Fault &Cause) {
  std::lock_guard Guard(FailureLock);
  ++NumFailures;
  Published = &Cause;
}

void System::spreadFailures() {
  std::lock_guard Guard(QueuesLock);
  llvm::SmallVector<GPU *> Failed;
  std::unique_lock FailureGuard(FailureLock);
  unsigned Known = NumFailures;
  for (const std::unique_ptr<GPU> &Each : GPUs)
    if (Each->fault())
      Failed.push_back(Each.get());
  FailureGuard.unlock();
  if (Known == NumSpread)
    return;
  // This takes each queue's lock, so none is writing to a ring afterwards.
  for (bool Changed = true; std::exchange(Changed, false);)
    for (AMDGPUQueueTy *Each : Queues)
      Changed |= Each->strandDependentWork();
  // A failure that this adds spreads on the next call.
  for (const std::unique_ptr<GPU> &Each : GPUs)
    Each->Engines.failIfBlocked();
  for (AMDGPUQueueTy *Each : Queues)
    Each->haltIfFailed();
  for (GPU *Each : Failed)
    Each->stop();
  NumSpread = Known;
}

void System::add(AMDGPUQueueTy &Queue) {
  std::lock_guard Guard(QueuesLock);
  Queues.insert(&Queue);
}

void System::remove(AMDGPUQueueTy &Queue) {
  std::lock_guard Guard(QueuesLock);
  Queues.erase(&Queue);
}

} // namespace offload::amdgpu
