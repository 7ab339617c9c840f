// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What this implementation adds to the liboffload API. The values that it adds
// to LLVM's enumerations start at 0x4f580000, far from any that LLVM will take.
// Each struct starts with its own size, and may grow at its end.
//
// OffloadAPI.h explains the tags in the comments.

#ifndef OFFLOAD_OFFLOADEXT_H
#define OFFLOAD_OFFLOADEXT_H

#include "OffloadAPI.h"

#ifdef __cplusplus
extern "C" {
#endif

/// \section Extensions

/// [char[]] For `olGetPlatformInfo`: why the platform has no devices, or an
/// empty string if it has some. Asking starts the platform.
#define OLX_PLATFORM_INFO_NO_DEVICES_REASON ((ol_platform_info_t)0x4f580000)

/// Stands for a context in the calls that also take a device or an address. The
/// library keeps one such context for each group of devices that can share one,
/// from its first use to the last `olShutDown`. The drop-ins for LLVM 22 and 23
/// work in these contexts.
#define OLX_IMPLICIT_CONTEXT ((ol_context_handle_t)0x4f580000)

/// [ol_device_handle_t] For `olGetMemInfo`: the device that was named when the
/// memory was allocated. Unlike `OL_MEM_INFO_DEVICE`, host memory has one.
#define OLX_MEM_INFO_ALLOCATING_DEVICE ((ol_mem_info_t)0x4f580000)

/// A launch property whose `data` points at a `bool`: whether the launch's one
/// argument is a block of all the kernel's arguments, laid out as in a struct.
/// Bytes after the last one are ignored. A plain `void kernel(void **)` on the
/// host gets the block as its only argument.
#define OLX_KERNEL_LAUNCH_PROP_TYPE_IS_PACKED                                  \
  ((ol_kernel_launch_prop_type_t)0x4f580000)

/// \section Reflection

/// How a parameter is passed.
typedef enum olx_param_kind_t {
  /// The image does not say.
  OLX_PARAM_KIND_UNKNOWN = 0,
  /// A number or a struct, which may hold pointers.
  OLX_PARAM_KIND_VALUE = 1,
  /// An address.
  OLX_PARAM_KIND_POINTER = 2,
  /// Group-local memory. Its argument is a null pointer with the size wanted.
  OLX_PARAM_KIND_GROUP_LOCAL = 3,
  OLX_PARAM_KIND_FORCE_UINT32 = 0x7fffffff
} olx_param_kind_t;

/// The memory that a pointer parameter points into.
typedef enum olx_address_space_t {
  /// The image does not say.
  OLX_ADDRESS_SPACE_UNKNOWN = 0,
  /// The work-item's own; also the answer for every value.
  OLX_ADDRESS_SPACE_PRIVATE = 1,
  /// Device, managed or host memory.
  OLX_ADDRESS_SPACE_GLOBAL = 2,
  /// Memory that does not change during the launch.
  OLX_ADDRESS_SPACE_CONSTANT = 3,
  /// The group's.
  OLX_ADDRESS_SPACE_LOCAL = 4,
  /// Any of them.
  OLX_ADDRESS_SPACE_GENERIC = 5,
  OLX_ADDRESS_SPACE_FORCE_UINT32 = 0x7fffffff
} olx_address_space_t;

/// A parameter's access qualifier.
typedef enum olx_access_t {
  /// The image does not say.
  OLX_ACCESS_UNKNOWN = 0,
  /// It has none. Only OpenCL's images and pipes have one.
  OLX_ACCESS_NONE = 1,
  /// `read_only`.
  OLX_ACCESS_READ_ONLY = 2,
  /// `write_only`.
  OLX_ACCESS_WRITE_ONLY = 3,
  /// `read_write`.
  OLX_ACCESS_READ_WRITE = 4,
  OLX_ACCESS_FORCE_UINT32 = 0x7fffffff
} olx_access_t;

/// The qualifiers of a pointer parameter, as bits.
typedef enum olx_qualifier_t {
  /// It points to `const`.
  OLX_QUALIFIER_CONST = 1,
  /// It points to `volatile`.
  OLX_QUALIFIER_VOLATILE = 2,
  /// The pointer is `restrict`.
  OLX_QUALIFIER_RESTRICT = 4,
  OLX_QUALIFIER_FORCE_UINT32 = 0x7fffffff
} olx_qualifier_t;

/// A kernel's parameter. The library owns it.
typedef struct olx_param_info_t {
  /// Of this struct.
  size_t Size;
  /// Its name, or null if the image does not say.
  const char *Name;
  /// As in `float*`, without qualifiers; null if the image does not say.
  const char *TypeName;
  /// The bytes of its argument.
  uint32_t ArgSize;
  /// Where that lies in a packed block of arguments.
  uint32_t Offset;
  /// How it is passed.
  olx_param_kind_t Kind;
  /// What it points into.
  olx_address_space_t AddressSpace;
  /// How that is used.
  olx_access_t Access;
  /// Bits of `olx_qualifier_t`, or -1 if the image does not say.
  int32_t Qualifiers;
} olx_param_info_t;

/// A kernel. The library owns it. A number that is not known is -1.
typedef struct olx_kernel_info_t {
  /// Of this struct.
  size_t Size;
  /// Its name.
  const char *Name;
  /// What it was compiled for, as in `host`, `sm_90`, `compute_90`, `gfx90a` or
  /// `spirv64`; for a loaded kernel, its device's architecture.
  const char *Target;
  /// A pointer to each parameter.
  const olx_param_info_t *const *Params;
  /// How many there are.
  int64_t NumParams;
  /// The most work-items in a group.
  int64_t MaxGroupSize;
  /// The bytes of static group-local memory.
  int64_t StaticSharedMemory;
  /// The registers of a work-item.
  int64_t Registers;
  /// The only group that it accepts; zeros if it takes any.
  ol_dimensions_t RequiredGroupSize;
} olx_kernel_info_t;

/// Receives each kernel, which lasts for the call. Return false to stop.
typedef bool (*olx_kernel_iterate_cb_t)(const olx_kernel_info_t *Info,
                                        void *UserData);

/// Describes a kernel. The description lasts as long as its program.
/// \error SYMBOL_KIND The symbol is a variable.
OL_APIEXPORT ol_result_t OL_APICALL
olxGetKernelInfo(ol_symbol_handle_t Kernel, const olx_kernel_info_t **Info);

/// Describes the kernels of an image, or of each image in a container, without
/// a device or a driver. Images for no backend of this build are left out.
/// Bitcode is compiled for this. If that fails it is left out too, unless
/// nothing else remains: the call then fails as olCreateProgram would.
/// \error INVALID_BINARY An image is damaged, or none has a known format.
OL_APIEXPORT ol_result_t OL_APICALL
olxIterateImageKernels(const void *ProgData, size_t ProgDataSize,
                       olx_kernel_iterate_cb_t Callback, void *UserData);

/// \section Asynchronous errors

/// Receives a device error and the first queue that it spoilt, which may be
/// destroyed; null if that was none of the application's.
typedef void (*olx_error_handler_cb_t)(ol_result_t Error,
                                       ol_queue_handle_t Queue, void *UserData);

/// Gives `Handler` each device error of the context once, whether or not a call
/// returns it too, beginning with those that none has returned yet. Handlers
/// run one at a time on a thread of the library, in `olxDeliverErrors`, and
/// while the context is destroyed. They may call this API, but not to destroy
/// their context. Once this returns, the earlier handler is not called again;
/// but a callback that calls this does not wait for a call that is under way.
/// \optional Handler
OL_APIEXPORT ol_result_t OL_APICALL
olxSetErrorHandler(ol_context_handle_t Context, olx_error_handler_cb_t Handler,
                   void *UserData);

/// Looks for errors in the context's queues, without waiting for their work,
/// and returns once the handler has had them. Without a handler it returns the
/// oldest error that no call has returned yet. A handler, a host function or a
/// native callback leaves them to a thread that is delivering already.
OL_APIEXPORT ol_result_t OL_APICALL
olxDeliverErrors(ol_context_handle_t Context);

/// As `olSyncQueue`, but gives up after `Nanoseconds`, with `IsComplete` false.
/// It may also wait for work that other threads add meanwhile.
/// \error INVALID_ARGUMENT The queue is recording a graph, or a host function
/// would wait for itself. With a limit of 0 it does not wait.
OL_APIEXPORT ol_result_t OL_APICALL olxSyncQueueFor(ol_queue_handle_t Queue,
                                                    uint64_t Nanoseconds,
                                                    bool *IsComplete);

/// As `olSyncEvent`, but gives up after `Nanoseconds`, with `IsComplete` false.
OL_APIEXPORT ol_result_t OL_APICALL olxSyncEventFor(ol_event_handle_t Event,
                                                    uint64_t Nanoseconds,
                                                    bool *IsComplete);

/// Gives a code's name, such as `OL_ERRC_INVALID_SIZE`, as a constant string.
/// \anytime
/// \error INVALID_ENUMERATION The code is unknown.
OL_APIEXPORT ol_result_t OL_APICALL olxGetErrorName(ol_errc_t Code,
                                                    const char **Name);

/// \section Graphs

/// Recorded work, which can be launched many times.
typedef struct olx_graph_impl_t *olx_graph_handle_t;

/// Makes a graph and starts recording it. Until `olxEndGraph`, the launches,
/// copies, fills, prefetches and host functions of the queues are checked and
/// recorded, and do not run. Their events order recorded work only, and they
/// can wait for no others. Syncs and queries of the queues are refused.
/// \check INVALID_SIZE `NumQueues == 0` A graph needs at least one queue.
/// \error INVALID_CONTEXT The queues are of different contexts.
/// \error INVALID_ARGUMENT A queue is recording already.
OL_APIEXPORT ol_result_t OL_APICALL
olxBeginGraph(size_t NumQueues, const ol_queue_handle_t *Queues,
              olx_graph_handle_t *Graph);

/// Ends the recording. It may wait for running device work.
/// \error INVALID_ARGUMENT It has ended already.
OL_APIEXPORT ol_result_t OL_APICALL olxEndGraph(olx_graph_handle_t Graph);

/// Runs the graph as one step of a queue with the context and device of the
/// first that recorded it. It may also wait for the graph's earlier launches.
/// \error INVALID_CONTEXT The queue is of another context.
/// \error INVALID_DEVICE The queue is on another device.
/// \error INVALID_ARGUMENT The graph or the queue is recording, or a copy, a
/// fill or a pointer argument names memory that has been freed since.
OL_APIEXPORT ol_result_t OL_APICALL olxLaunchGraph(ol_queue_handle_t Queue,
                                                   olx_graph_handle_t Graph);

/// Replaces the arguments of a recorded kernel launch, for the graph's launches
/// from now on. `LaunchIndex` counts kernel launches in the order of recording,
/// from 0. The arguments are checked as by `olLaunchKernel`, and not packed.
/// \optional ArgPtrs ArgSizes
/// \check INVALID_ARGUMENT `NumArgs > 0 && (ArgPtrs == NULL || ArgSizes ==
/// NULL)` ArgPtrs and ArgSizes may be null only when there are no arguments.
/// \error INVALID_ARGUMENT The graph is recording, or has no such launch.
OL_APIEXPORT ol_result_t OL_APICALL
olxSetGraphArguments(olx_graph_handle_t Graph, size_t LaunchIndex,
                     size_t NumArgs, void **ArgPtrs, const size_t *ArgSizes);

/// Destroys a graph, even while it is recording, and lets go of its programs.
/// Its launches still run.
/// \releases
OL_APIEXPORT ol_result_t OL_APICALL olxDestroyGraph(olx_graph_handle_t Graph);

/// \section Strided copies

/// Rows of memory, in slices. The pitch of an axis of length 1 is ignored.
typedef struct olx_strided_memory_t {
  /// Of this struct.
  size_t Size;
  /// The first byte of the first row.
  void *Ptr;
  /// As for `olMemcpy`: null, or the host, for host memory.
  ol_device_handle_t Device;
  /// The bytes from a row to the next: the width or more.
  size_t RowPitch;
  /// The bytes from a slice to the next: the height times `RowPitch` or more.
  size_t SlicePitch;
} olx_strided_memory_t;

/// As `olMemcpy`, for `Depth` slices of `Height` rows of `Width` bytes. The two
/// sides may lie in one array if they share no byte.
/// \optional Queue
/// \error INVALID_SIZE A struct's `Size` or a pitch is too small, the extent
/// overflows, or it runs past the end of an allocation.
/// \error INVALID_NULL_POINTER A `Ptr` is null.
/// \error INVALID_ARGUMENT It touches freed memory, or its two sides overlap.
OL_APIEXPORT ol_result_t OL_APICALL olxMemcpy3D(ol_queue_handle_t Queue,
                                                const olx_strided_memory_t *Dst,
                                                const olx_strided_memory_t *Src,
                                                size_t Width, size_t Height,
                                                size_t Depth);

/// As `olMemFill`, for `Depth` slices of `Height` rows of `Width` bytes. Each
/// row starts with the pattern's first byte.
/// \optional Queue
/// \check INVALID_SIZE `PatternSize == 0` A pattern needs at least one byte.
/// \check INVALID_SIZE `Width % PatternSize != 0` The width must be a multiple
/// of the pattern's size.
/// \error INVALID_SIZE As for `olxMemcpy3D`.
OL_APIEXPORT ol_result_t OL_APICALL
olxMemFill3D(ol_queue_handle_t Queue, const olx_strided_memory_t *Dst,
             size_t PatternSize, const void *PatternPtr, size_t Width,
             size_t Height, size_t Depth);

/// \section Interoperation

/// Which queue's work a device starts first, when it has the choice.
typedef enum olx_priority_t {
  /// As that of `olCreateQueue`.
  OLX_PRIORITY_NORMAL = 0,
  /// After the others. On CUDA, which has nothing lower, as `NORMAL`.
  OLX_PRIORITY_LOW = 1,
  /// Before the others.
  OLX_PRIORITY_HIGH = 2,
  OLX_PRIORITY_FORCE_UINT32 = 0x7fffffff
} olx_priority_t;

/// As `olCreateQueue`, with a priority.
/// \check INVALID_ENUMERATION `Priority > OLX_PRIORITY_HIGH` The priority is
/// unknown.
/// \error INVALID_DEVICE The device is not in the context.
OL_APIEXPORT ol_result_t OL_APICALL olxCreateQueue(ol_context_handle_t Context,
                                                   ol_device_handle_t Device,
                                                   olx_priority_t Priority,
                                                   ol_queue_handle_t *Queue);

/// Makes a queue over the caller's own, which is of the kind that
/// `OL_QUEUE_INFO_NATIVE_HANDLE` gives; on CUDA, null is the default stream. It
/// must last until the queue is destroyed, which waits for its work.
/// \optional NativeQueue
/// \error INVALID_DEVICE The device is not in the context.
/// \error INVALID_ARGUMENT The native queue is of another device or context.
/// \error UNSUPPORTED The device has no native queues.
OL_APIEXPORT ol_result_t OL_APICALL olxWrapQueue(ol_context_handle_t Context,
                                                 ol_device_handle_t Device,
                                                 void *NativeQueue,
                                                 ol_queue_handle_t *Queue);

/// Submits work to a native queue. Any code but `OL_ERRC_SUCCESS` becomes the
/// queue's failure.
typedef ol_errc_t (*olx_native_cb_t)(void *NativeQueue, void *UserData);

/// Calls `Callback` with the native queue when the earlier work has been passed
/// to that: on this thread, unless work is held behind host code. What it
/// submits runs in queue order. On CUDA the device's context is current. On the
/// host it gets null, and runs as a host function.
/// \error INVALID_ARGUMENT The queue is recording a graph.
OL_APIEXPORT ol_result_t OL_APICALL olxEnqueueNative(ol_queue_handle_t Queue,
                                                     olx_native_cb_t Callback,
                                                     void *UserData);

/// \section Pools

/// Allocates memory of any type, for the queue's context and device, that may
/// be used only by work that follows this point of the queue. It may be a block
/// that `olxMemFreeOnQueue` has just taken.
/// \check INVALID_SIZE `Size == 0` An allocation needs at least one byte.
/// \check INVALID_ENUMERATION `Type >= OL_ALLOC_TYPE_LAST` The type is unknown.
/// \error INVALID_ARGUMENT The queue is recording a graph.
/// \error OUT_OF_RESOURCES There is not enough memory.
OL_APIEXPORT ol_result_t OL_APICALL olxMemAllocOnQueue(ol_queue_handle_t Queue,
                                                       ol_alloc_type_t Type,
                                                       size_t Size,
                                                       void **AllocationOut);

/// Frees any allocation of the queue's context, all of whose uses come before
/// this point of the queue.
/// \releases
/// \error INVALID_ARGUMENT The queue is recording a graph.
/// \error NOT_FOUND `Address` does not start a live allocation of the context.
OL_APIEXPORT ol_result_t OL_APICALL olxMemFreeOnQueue(ol_queue_handle_t Queue,
                                                      void *Address);

/// How much memory of one type a context has for a device.
typedef struct olx_memory_usage_t {
  /// Of this struct; the caller sets it.
  size_t Size;
  /// What the pool has from the driver.
  uint64_t PooledBytes;
  /// The part of that in allocations, rounded up, or in freed ones that work
  /// may still use.
  uint64_t UsedBytes;
  /// The device memory that the driver has left, whatever the type; -1 if it
  /// does not tell.
  int64_t FreeBytes;
} olx_memory_usage_t;

/// Fills in `Usage`.
/// \check INVALID_ENUMERATION `Type >= OL_ALLOC_TYPE_LAST` The type is unknown.
/// \error INVALID_DEVICE The device is not in the context.
/// \error INVALID_SIZE `Usage->Size` is too small.
OL_APIEXPORT ol_result_t OL_APICALL
olxGetMemoryUsage(ol_context_handle_t Context, ol_device_handle_t Device,
                  ol_alloc_type_t Type, olx_memory_usage_t *Usage);

/// Gives the unused memory of the context's pools for a device back to the
/// driver. It may wait for running device work, but not for host functions.
/// \error INVALID_DEVICE The device is not in the context.
OL_APIEXPORT ol_result_t OL_APICALL olxTrimMemory(ol_context_handle_t Context,
                                                  ol_device_handle_t Device);

#ifdef __cplusplus
}
#endif

// The WithCodeLoc twin and the _params_t struct of each function.
#include "OffloadExtDerived.h"

#endif // OFFLOAD_OFFLOADEXT_H
