// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The functions of LLVM 22 or 23, each with its parameters of then and the call
// that serves it now. Nothing here has state: the library keeps the contexts.

#include "compat/Errors.h"
#include "compat/Linkage.h"
#include "compat/Queries.h"

namespace offload::compat {

IMPORT(olMemAllocHost)
OFFLOAD_BIND(olIteratePlatforms)

namespace {

constexpr ol_error_struct_t CopyWithoutDevice = {
    OL_ERRC_INVALID_NULL_HANDLE, "olMemcpy: DstDevice or SrcDevice is null"};

/// For the checks that the library no longer has. Its being down comes first.
[[gnu::cold]] ol_result_t refuse(const ol_error_struct_t &Error) {
  ol_result_t Down = head_olIteratePlatforms(
      [](ol_platform_handle_t, void *) { return false; }, nullptr);
  return Down ? Down : &Error;
}

/// The host allocators also report null arguments, which used to come before a
/// bad type.
bool goesToHostAllocator(ol_device_handle_t Device, ol_alloc_type_t Type,
                         void **AllocationOut) {
  return Type == OL_ALLOC_TYPE_HOST || !Device || !AllocationOut;
}

} // namespace

// clang-format off

DROP_IN(olShutDown, (), HEAD(olShutDown))
DROP_IN(olIterateDevices, (ol_device_iterate_cb_t Callback, void *UserData),
        HEAD(olIterateDevices, Callback, UserData))

DROP_IN_QUERIES(Platform, ol_platform_handle_t Platform, ol_platform_info_t,
                Platform)
DROP_IN_QUERIES(Device, ol_device_handle_t Device, ol_device_info_t, Device)
DROP_IN_QUERIES(Mem, const void *Ptr, ol_mem_info_t, OLX_IMPLICIT_CONTEXT, Ptr)
DROP_IN_QUERIES(Queue, ol_queue_handle_t Queue, ol_queue_info_t, Queue)
DROP_IN_QUERIES(Event, ol_event_handle_t Event, ol_event_info_t, Event)
DROP_IN_QUERIES(Symbol, ol_symbol_handle_t Symbol, ol_symbol_info_t, Symbol)

DROP_IN(olMemAlloc,
        (ol_device_handle_t Device, ol_alloc_type_t Type, size_t Size,
         void **AllocationOut),
        goesToHostAllocator(Device, Type, AllocationOut)
            ? HEAD(olMemAllocHost, OLX_IMPLICIT_CONTEXT, Device, Size,
                   AllocationOut)
            : HEAD(olMemAlloc, OLX_IMPLICIT_CONTEXT, Device, Type, Size,
                   AllocationOut))
DROP_IN(olMemFree, (void *Address),
        recode(HEAD(olMemFree, OLX_IMPLICIT_CONTEXT, Address),
               OL_ERRC_NOT_FOUND, OL_ERRC_INVALID_ARGUMENT))
DROP_IN(olMemcpy,
        (ol_queue_handle_t Queue, void *DstPtr, ol_device_handle_t DstDevice,
         const void *SrcPtr, ol_device_handle_t SrcDevice, size_t Size),
        DstDevice && SrcDevice
            ? HEAD(olMemcpy, Queue, DstPtr, DstDevice, SrcPtr, SrcDevice, Size)
            : refuse(CopyWithoutDevice))
DROP_IN(olMemFill,
        (ol_queue_handle_t Queue, void *Ptr, size_t PatternSize,
         const void *PatternPtr, size_t FillSize),
        HEAD(olMemFill, Queue, Ptr, PatternSize, PatternPtr, FillSize))

DROP_IN(olCreateQueue, (ol_device_handle_t Device, ol_queue_handle_t *Queue),
        HEAD(olCreateQueue, OLX_IMPLICIT_CONTEXT, Device, Queue))
DROP_IN(olDestroyQueue, (ol_queue_handle_t Queue), HEAD(olDestroyQueue, Queue))
DROP_IN(olSyncQueue, (ol_queue_handle_t Queue), HEAD(olSyncQueue, Queue))
DROP_IN(olWaitEvents,
        (ol_queue_handle_t Queue, ol_event_handle_t *Events, size_t NumEvents),
        HEAD(olWaitEvents, Queue, Events, NumEvents))
DROP_IN(olLaunchHostFunction,
        (ol_queue_handle_t Queue, ol_host_function_cb_t Callback,
         void *UserData),
        HEAD(olLaunchHostFunction, Queue, Callback, UserData))
DROP_IN(olDestroyEvent, (ol_event_handle_t Event), HEAD(olDestroyEvent, Event))
DROP_IN(olSyncEvent, (ol_event_handle_t Event), HEAD(olSyncEvent, Event))

DROP_IN(olCreateProgram,
        (ol_device_handle_t Device, const void *ProgData, size_t ProgDataSize,
         ol_program_handle_t *Program),
        HEAD(olCreateProgram, OLX_IMPLICIT_CONTEXT, Device, ProgData,
             ProgDataSize, Program))
DROP_IN(olDestroyProgram, (ol_program_handle_t Program),
        HEAD(olDestroyProgram, Program))
DROP_IN(olIsValidBinary,
        (ol_device_handle_t Device, const void *ProgData, size_t ProgDataSize,
         bool *Valid),
        HEAD(olIsValidBinary, Device, ProgData, ProgDataSize, Valid))
DROP_IN(olGetSymbol,
        (ol_program_handle_t Program, const char *Name, ol_symbol_kind_t Kind,
         ol_symbol_handle_t *Symbol),
        HEAD(olGetSymbol, Program, Name, Kind, Symbol))
DROP_IN(olCalculateOptimalOccupancy,
        (ol_device_handle_t Device, ol_symbol_handle_t Kernel,
         size_t SharedMemory, size_t *GroupSize),
        HEAD(olCalculateOptimalOccupancy, Device, Kernel, SharedMemory,
             GroupSize))

#if OFFLOAD_LLVM_GENERATION == 22

namespace {

constexpr ol_error_struct_t ArgumentsWithoutData = {
    OL_ERRC_INVALID_ARGUMENT,
    "olLaunchKernel: ArgumentsSize is not 0, but ArgumentsData is null"};

constexpr bool Yes = true;
constexpr ol_kernel_launch_prop_t Packed[] = {
    {OLX_KERNEL_LAUNCH_PROP_TYPE_IS_PACKED, const_cast<bool *>(&Yes)},
    OL_KERNEL_LAUNCH_PROP_END};

} // namespace

DROP_IN(olInit, (), HEAD(olInit, nullptr))
DROP_IN(olMemRegister,
        (ol_device_handle_t Device, void *Ptr, size_t Size,
         ol_memory_register_flags_t, void **PinnedPtr),
        HEAD(olMemRegister, Device, Ptr, Size,
             OL_MEMORY_REGISTER_FLAG_LOCK_MEMORY, PinnedPtr))
DROP_IN(olMemUnregister, (ol_device_handle_t Device, void *Ptr),
        HEAD(olMemUnregister, Device, Ptr,
             OL_MEMORY_REGISTER_FLAG_UNLOCK_MEMORY))
DROP_IN(olCreateEvent, (ol_queue_handle_t Queue, ol_event_handle_t *Event),
        HEAD(olCreateEvent, Queue, OL_EVENT_FLAGS_NONE, Event))
DROP_IN(olLaunchKernel,
        (ol_queue_handle_t Queue, ol_device_handle_t Device,
         ol_symbol_handle_t Kernel, void *ArgumentsData, size_t ArgumentsSize,
         const ol_kernel_launch_size_args_t *LaunchSizeArgs),
        ArgumentsSize > 0 && !ArgumentsData
            ? refuse(ArgumentsWithoutData)
            : HEAD(olLaunchKernel, Queue, Device, Kernel, LaunchSizeArgs,
                   Packed, ArgumentsSize > 0 ? 1 : 0, &ArgumentsData,
                   &ArgumentsSize))

#else

IMPORT(olMemAllocAlignedHost)

DROP_IN(olInit, (const ol_init_args_t *InitArgs), HEAD(olInit, InitArgs))
DROP_IN(olPlatformRegisterRPCCallback,
        (ol_platform_handle_t Platform, ol_platform_rpc_cb_t Callback),
        HEAD(olPlatformRegisterRPCCallback, Platform, Callback))

DROP_IN(olMemAllocAligned,
        (ol_device_handle_t Device, ol_alloc_type_t Type, size_t Size,
         size_t Alignment, void **AllocationOut),
        goesToHostAllocator(Device, Type, AllocationOut)
            ? HEAD(olMemAllocAlignedHost, OLX_IMPLICIT_CONTEXT, Device, Size,
                   Alignment, AllocationOut)
            : HEAD(olMemAllocAligned, OLX_IMPLICIT_CONTEXT, Device, Type, Size,
                   Alignment, AllocationOut))
DROP_IN(olMemPrefetch,
        (ol_queue_handle_t Queue, size_t Count, const void **Mems,
         const size_t *Sizes, ol_mem_migration_flags_t Flags),
        HEAD(olMemPrefetch, Queue, Count, Mems, Sizes, Flags))
DROP_IN(olMemRegister,
        (ol_device_handle_t Device, void *Ptr, size_t Size,
         ol_memory_register_flags_t Flags, void **PinnedPtr),
        HEAD(olMemRegister, Device, Ptr, Size, Flags, PinnedPtr))
DROP_IN(olMemUnregister,
        (ol_device_handle_t Device, void *Ptr,
         ol_memory_register_flags_t Flags),
        HEAD(olMemUnregister, Device, Ptr, Flags))

DROP_IN(olQueryQueue, (ol_queue_handle_t Queue, bool *IsQueueWorkCompleted),
        HEAD(olQueryQueue, Queue, IsQueueWorkCompleted))
DROP_IN(olCreateEvent,
        (ol_queue_handle_t Queue, ol_event_flags_t Flags,
         ol_event_handle_t *Event),
        HEAD(olCreateEvent, Queue, Flags, Event))
DROP_IN(olGetEventElapsedTime,
        (ol_event_handle_t StartEvent, ol_event_handle_t EndEvent,
         float *ElapsedTime),
        HEAD(olGetEventElapsedTime, StartEvent, EndEvent, ElapsedTime))

DROP_IN(olLaunchKernel,
        (ol_queue_handle_t Queue, ol_device_handle_t Device,
         ol_symbol_handle_t Kernel,
         const ol_kernel_launch_size_args_t *LaunchSizeArgs,
         const ol_kernel_launch_prop_t *Properties, size_t NumArgs,
         void **ArgPtrs, const size_t *ArgSizes),
        HEAD(olLaunchKernel, Queue, Device, Kernel, LaunchSizeArgs, Properties,
             NumArgs, ArgPtrs, ArgSizes))
DROP_IN(olGetKernelMaxCooperativeGroupCount,
        (ol_device_handle_t Device, ol_symbol_handle_t Kernel,
         const ol_kernel_launch_size_args_t *LaunchSizeArgs,
         uint32_t *MaxGroupCount),
        HEAD(olGetKernelMaxCooperativeGroupCount, Device, Kernel,
             LaunchSizeArgs, MaxGroupCount))

#endif

// clang-format on

} // namespace offload::compat
