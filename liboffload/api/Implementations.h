// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the entry points call once their checks have passed. Each of these
// translates handles, calls the core, and writes its outputs only on success.

#ifndef OFFLOAD_API_IMPLEMENTATIONS_H
#define OFFLOAD_API_IMPLEMENTATIONS_H

#include "api/Result.h"
#include "core/Handles.h"
#include "core/Lifecycle.h"
#include "core/Runtime.h"

namespace offload::api {

#include "api/Implementations.inc"

OFFLOAD_HOT inline Expected<Device &> findDevice(ol_device_handle_t Handle) {
  if (Device **Found = handles::Devices.peek(Handle); LLVM_LIKELY(Found))
    return **Found;
  return badHandle(HandleKind::Device, Handle);
}

/// Ends a submission to \p Line.
OFFLOAD_HOT inline Error submitted(Queue &Line, Error Err) {
  // A host function that waited here might be waiting for itself.
  if (LLVM_UNLIKELY(runtime().Config.ForceBlocking) && !Err &&
      !Queue::isInHostFunction())
    return Line.sync();
  return Err;
}

/// Calls \p Submit with the queue, or with null if the handle is.
template <typename SubmitFn>
OFFLOAD_HOT Error submitToOptional(ol_queue_handle_t Handle, SubmitFn Submit) {
  auto Found = handles::Queues.find(Handle);
  if (LLVM_UNLIKELY(!Found && Handle))
    return Found.error();
  Queue *Line = Found ? &**Found : nullptr;
  Error Err = Submit(Line);
  return Line ? submitted(*Line, std::move(Err)) : std::move(Err);
}

} // namespace offload::api

#endif // OFFLOAD_API_IMPLEMENTATIONS_H
