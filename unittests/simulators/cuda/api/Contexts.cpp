// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Primary contexts, which are the only ones that the fake has.

#include "api/Call.h"

#include <algorithm>

using namespace fakecuda;

namespace {

/// A failed or released context may still be made current.
Gpu *gpuOf(Call &C, CUcontext Context) {
  auto Found = std::ranges::find(C.State.Gpus, Context, &Gpu::handle);
  C.require(!Context || Found != C.State.Gpus.end(), CUDA_ERROR_INVALID_CONTEXT,
            "the context is unknown");
  return Context ? &*Found : nullptr;
}

CUcontext currentHandle() {
  return reinterpret_cast<CUcontext>(threadContexts().current());
}

} // namespace

CUresult cuDevicePrimaryCtxRetain(CUcontext *Context, CUdevice Device) {
  return call(__func__, [&](Call &C) {
    C.output(Context) = C.gpu(Device).handle();
    ++C.gpu(Device).References;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice Device) {
  return call(__func__, [&](Call &C) {
    Gpu &Owner = C.gpu(Device);
    C.require(Owner.References > 0, CUDA_ERROR_INVALID_CONTEXT,
              "the context is not retained");
    if (--Owner.References == 0)
      C.State.destroyContext(C.Held, Owner);
  });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice Device, unsigned *Flags,
                                    int *Active) {
  return call(__func__, [&](Call &C) {
    C.output(Flags) = C.gpu(Device).Flags;
    C.output(Active) = C.gpu(Device).References > 0;
  });
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice Device, unsigned Flags) {
  return call(__func__, [&](Call &C) { C.gpu(Device).Flags = Flags; });
}

CUresult cuCtxGetCurrent(CUcontext *Context) {
  if (!Inert)
    return call(__func__,
                [&](Call &C) { C.output(Context) = currentHandle(); });
  *Context = currentHandle();
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext Context) {
  if (!Inert)
    return call(__func__, [&](Call &C) {
      ContextStack &Stack = threadContexts();
      Stack.current() = gpuOf(C, Context);
      if (!Context && Stack.Depth > 0)
        --Stack.Depth;
    });
  threadContexts().current() = reinterpret_cast<Gpu *>(Context);
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext Context) {
  return call(__func__, [&](Call &C) {
    ContextStack &Stack = threadContexts();
    Gpu *Pushed = gpuOf(C, Context);
    C.requireValue(Pushed && Stack.Depth + 1 < Stack.Entries.size(),
                   "the context is null, or too many were pushed");
    Stack.Entries[++Stack.Depth] = Pushed;
  });
}

CUresult cuCtxPopCurrent(CUcontext *Context) {
  return call(__func__, [&](Call &C) {
    ContextStack &Stack = threadContexts();
    C.require(Stack.current() != nullptr, CUDA_ERROR_INVALID_CONTEXT,
              "no context is current");
    if (Context)
      *Context = currentHandle();
    Stack.current() = nullptr;
    if (Stack.Depth > 0)
      --Stack.Depth;
  });
}

CUresult cuCtxGetDevice(CUdevice *Device) {
  return call(__func__, [&](Call &C) {
    C.output(Device) = C.ordinalOf(C.currentContext());
  });
}

CUresult cuCtxSynchronize() {
  return workCall(__func__, [](Call &C) { C.drain(C.currentContext()); });
}

CUresult cuCtxSetLimit(CUlimit Limit, size_t Value) {
  return call(__func__, [&](Call &C) {
    C.drain(C.currentContext());
    C.currentContext().Limits[Limit] = Value;
  });
}

CUresult cuCtxGetLimit(size_t *Value, CUlimit Limit) {
  return call(__func__, [&](Call &C) {
    C.output(Value) = C.currentContext().limit(Limit);
  });
}

CUresult cuCtxEnablePeerAccess(CUcontext Peer, unsigned Flags) {
  return call(__func__, [&](Call &C) {
    Gpu &Current = C.currentContext(), &Other = C.context(Peer);
    C.requireValue(Flags == 0 && &Current != &Other,
                   "the flags must be zero, and the peer another device");
    failIf(!Current.Peers.insert(&Other).second,
           CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
  });
}
