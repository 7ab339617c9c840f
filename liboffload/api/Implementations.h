// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the entry points call once their checks have passed. Each of these
// translates handles, calls the core, and writes its outputs only on success.

#ifndef OFFLOAD_API_IMPLEMENTATIONS_H
#define OFFLOAD_API_IMPLEMENTATIONS_H

#include "api/Result.h"
#include "runtime/Handles.h"
#include "runtime/Lifecycle.h"
#include "runtime/Runtime.h"

namespace offload::api {

#include "api/Implementations.inc"

OFFLOAD_HOT inline Expected<Device &> findDevice(ol_device_handle_t Handle) {
  if (Device **Found = handles::Devices.peek(Handle); LLVM_LIKELY(Found))
    return **Found;
  return badHandle(HandleKind::Device, Handle);
}

/// Calls \p Use with the context and what it keeps for the device.
template <typename UseFn>
OFFLOAD_HOT Error withResources(ol_context_handle_t ContextHandle,
                                ol_device_handle_t DeviceHandle, UseFn Use) {
  auto Ctx = handles::Contexts.find(ContextHandle);
  if (!Ctx)
    return Ctx.error();
  auto Dev = findDevice(DeviceHandle);
  if (!Dev)
    return Dev.takeError();
  Expected<DeviceResources &> Resources = (*Ctx)->resourcesFor(*Dev);
  if (!Resources)
    return Resources.takeError();
  return Use(**Ctx, *Resources);
}

/// Submits the work, or without a queue runs it and waits.
template <typename Kind>
OFFLOAD_HOT Error submitOrRun(Queue *Q, const Kind &Work) {
  return LLVM_LIKELY(Q) ? Q->submit(Work) : runtime().runBlocking(Work);
}

/// For the structs that start with their size.
template <typename T> Error checkStructSize(const T &Given, const char *Name) {
  if (Given.Size >= sizeof(T))
    return Error::success();
  return makeError(OL_ERRC_INVALID_SIZE,
                   "{0}->Size is {1}, but the struct has {2} bytes", Name,
                   Given.Size, sizeof(T));
}

/// Calls \p Submit with the queue, or with null if the handle is.
template <typename SubmitFn>
OFFLOAD_HOT Error submitToOptional(ol_queue_handle_t Handle, SubmitFn Submit) {
  auto Found = handles::Queues.find(Handle);
  if (LLVM_UNLIKELY(!Found && Handle))
    return Found.error();
  return Submit(Found ? &**Found : nullptr);
}

} // namespace offload::api

#endif // OFFLOAD_API_IMPLEMENTATIONS_H
