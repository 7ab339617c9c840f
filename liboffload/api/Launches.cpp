// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "OffloadExt.h"
#include "api/Implementations.h"
#include "command/Launch.h"

namespace offload::api {
namespace {

OFFLOAD_HOT Error checkAndLaunch(Queue *Q, Symbol &Kernel,
                                 const LaunchRequest &Request) {
  if (LLVM_UNLIKELY(Kernel.Dev.Info.IsolatesContexts) && Q &&
      Q->Ctx != Kernel.Prog.Ctx)
    return makeError(OL_ERRC_INVALID_CONTEXT,
                     "kernel '{0}' is of another context than the queue",
                     StringRef(*Kernel.Name));
  if (Error Err = checkLaunch(Kernel, Request))
    return Err;
  return submitOrRun(Q, launchOf(Kernel, Request));
}

/// Not inlined, since most launches have no properties.
[[gnu::noinline]] Error
launchWithProperties(Queue *Q, Symbol &Kernel, LaunchRequest Request,
                     const ol_kernel_launch_prop_t *Property) {
  bool Packed = false;
  for (; Property->type != OL_KERNEL_LAUNCH_PROP_TYPE_NONE; ++Property) {
    bool IsPacking = Property->type == OLX_KERNEL_LAUNCH_PROP_TYPE_IS_PACKED;
    if (!IsPacking &&
        Property->type != OL_KERNEL_LAUNCH_PROP_TYPE_IS_COOPERATIVE)
      return makeError(OL_ERRC_INVALID_ENUMERATION,
                       "{0} is not a kind of launch property",
                       unsigned(Property->type));
    if (!Property->data)
      return makeError(OL_ERRC_INVALID_NULL_POINTER,
                       "the data of a launch property is null");
    (IsPacking ? Packed : Request.Cooperative) =
        *static_cast<const char *>(Property->data) != 0;
  }
  UnpackedArguments Unpacked;
  if (Packed)
    if (Error Err = unpackArguments(Kernel, Request, Unpacked))
      return Err;
  return checkAndLaunch(Q, Kernel, Request);
}

/// Calls \p Use with the symbol, if it is a kernel of the device. So must the
/// queue be, if there is one.
template <typename UseFn>
OFFLOAD_HOT Error withKernel(const Queue *Q, ol_device_handle_t DeviceHandle,
                             ol_symbol_handle_t KernelHandle, UseFn Use) {
  Expected<Device &> Dev = LLVM_LIKELY(Q && Q->Dev.Handle == DeviceHandle)
                               ? Q->Dev
                               : findDevice(DeviceHandle);
  if (!Dev)
    return Dev.takeError();
  auto Kernel = handles::Symbols.find(KernelHandle);
  if (!Kernel)
    return Kernel.error();
  if (LLVM_UNLIKELY(Q && &Q->Dev != &*Dev))
    return makeError(OL_ERRC_INVALID_DEVICE, "the queue is on {0}, not on {1}",
                     StringRef(Q->Dev.Label), StringRef(Dev->Label));
  if (Error Err = checkIsKernelOf(Kernel->Target, *Dev))
    return Err;
  return Use(Kernel->Target);
}

} // namespace

OFFLOAD_HOT Result
launchKernel(ol_queue_handle_t Queue, ol_device_handle_t Device,
             ol_symbol_handle_t Kernel,
             const ol_kernel_launch_size_args_t *LaunchSizeArgs,
             const ol_kernel_launch_prop_t *Properties, size_t NumArgs,
             void **ArgPtrs, const size_t *ArgSizes) {
  return submitToOptional(Queue, [&](offload::Queue *Q) OFFLOAD_HOT {
    return withKernel(Q, Device, Kernel, [&](Symbol &Launched) OFFLOAD_HOT {
      if (LLVM_UNLIKELY(Properties))
        return launchWithProperties(
            Q, Launched, {*LaunchSizeArgs, false, NumArgs, ArgPtrs, ArgSizes},
            Properties);
      LaunchRequest Request = {*LaunchSizeArgs, false, NumArgs, ArgPtrs,
                               ArgSizes};
      return checkAndLaunch(Q, Launched, Request);
    });
  });
}

Result calculateOptimalOccupancy(ol_device_handle_t Device,
                                 ol_symbol_handle_t Kernel, size_t SharedMemory,
                                 size_t *GroupSize) {
  return withKernel(nullptr, Device, Kernel, [&](Symbol &Asked) {
    return suggestGroupSize(Asked, SharedMemory).moveInto(*GroupSize);
  });
}

Result getKernelMaxCooperativeGroupCount(
    ol_device_handle_t Device, ol_symbol_handle_t Kernel,
    const ol_kernel_launch_size_args_t *LaunchSizeArgs,
    uint32_t *MaxGroupCount) {
  ol_dimensions_t Group = LaunchSizeArgs->GroupSize;
  if (LaunchSizeArgs->Dimensions < 3)
    Group.z = 1;
  if (LaunchSizeArgs->Dimensions < 2)
    Group.y = 1;
  return withKernel(nullptr, Device, Kernel, [&](Symbol &Asked) {
    return maxCooperativeGroups(Asked, Group, LaunchSizeArgs->DynSharedMemory)
        .moveInto(*MaxGroupCount);
  });
}

} // namespace offload::api
