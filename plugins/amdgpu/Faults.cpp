// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "amdgpu/Faults.h"

#include <cstring>

namespace offload::amdgpu {
namespace {

constinit Mutex<Rank::DeviceHealth> CurrentLock;
constinit Topology *Current = nullptr;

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

hsa_status_t onEvent(const hsa_amd_event_t *Event, void *) {
  std::lock_guard Guard(CurrentLock);
  // Later kinds, such as ROCr's notice that it shuts down, are no failures.
  if (!Current || kindOf(*Event) > RefusedFree)
    return HSA_STATUS_ERROR;
  // Each of the others starts with its agent, which for a free may be a CPU.
  Agent *Failed = Current->find(Event->memory_fault.agent);
  if (Failed && kindOf(*Event) != RefusedFree)
    Failed->IsEvicted = true;
  // ROCr reports only the first fault of a process, so a later one on another
  // GPU would leave its waiters hanging.
  IsROCrLost = true;
  std::string Text = describeEvent(*Event);
  if (Failed)
    Failed->fail(OL_ERRC_UNKNOWN, Text);
  bool IsOurs = false;
  for (Agent *GPU : Current->GPUs) {
    GPU->fail(OL_ERRC_UNKNOWN, Failed ? "on another GPU, " + Text : Text);
    IsOurs |= GPU->IsUsed && (!Failed || GPU == Failed);
  }
  // Where only others' work ran, the fault is theirs or ROCr's to report.
  return IsOurs ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR;
}

} // namespace

Error startReportingFaults(Topology &Agents) {
  // Without a handler, ROCr aborts the process on a memory fault. By its
  // header, HSA_STATUS_ERROR says that there is one already.
  if (hsa_status_t Status =
          Agents.Api.hsa_amd_register_system_event_handler(onEvent, nullptr);
      Status != HSA_STATUS_SUCCESS && Status != HSA_STATUS_ERROR)
    return Agents.Api.describe(Status, "hsa_amd_register_system_event_handler");
  std::lock_guard Guard(CurrentLock);
  Current = &Agents;
  return Error::success();
}

void stopReportingFaults() {
  std::lock_guard Guard(CurrentLock);
  Current = nullptr;
}

void onRingError(hsa_status_t Status, hsa_queue_t *, void *GPU) {
  std::lock_guard Guard(CurrentLock);
  Agent *Failed = Current ? Current->find({uintptr_t(GPU)}) : nullptr;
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

} // namespace offload::amdgpu
