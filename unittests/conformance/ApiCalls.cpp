// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "ApiCalls.h"

#include "support/Backends.h"
#include "support/Images.h"

namespace offload::test {
namespace {

constexpr size_t OutputSize = 512;
constexpr uintptr_t Unknown = 0x7fffffff;

template <typename T> Argument argument(T Given) {
  if constexpr (std::is_same_v<T, Argument>) {
    return Given;
  } else if constexpr (!std::is_pointer_v<T>) {
    return {Argument::Value, static_cast<uintptr_t>(Given)};
  } else {
    const bool HasRole[] = {std::is_same_v<T, ol_platform_handle_t>,
                            std::is_same_v<T, ol_device_handle_t>,
                            std::is_same_v<T, ol_context_handle_t>,
                            std::is_same_v<T, ol_queue_handle_t>,
                            std::is_same_v<T, ol_event_handle_t>,
                            std::is_same_v<T, ol_program_handle_t>,
                            std::is_same_v<T, ol_symbol_handle_t>,
                            std::is_same_v<T, olx_graph_handle_t>,
                            true};
    return {static_cast<Argument::RoleTy>(std::ranges::find(HasRole, true) -
                                          HasRole),
            reinterpret_cast<uintptr_t>(Given)};
  }
}

template <typename T> Argument optional(T Given) {
  Argument Result = argument(Given);
  Result.Optional = true;
  return Result;
}

template <typename T> T valueOf(const Argument &Given) {
  if constexpr (std::is_pointer_v<T>)
    return reinterpret_cast<T>(Given.Bits);
  else
    return static_cast<T>(Given.Bits);
}

template <typename... Params> auto invoker(ol_result_t (*Function)(Params...)) {
  return [Function](Arguments Given) {
    ol_code_location_t Location = {"caller", "file.c", 1, 2};
    Given.push_back(argument(&Location));
    size_t Next = 0;
    return std::apply(Function,
                      std::tuple<Params...>{valueOf<Params>(Given[Next++])...});
  };
}

template <typename... Ts> Arguments arguments(Ts... Given) {
  return {argument(Given)...};
}

ApiCall checking(ApiCall Call, std::vector<ValueCheck> Checks) {
  Call.ValueChecks = std::move(Checks);
  return Call;
}

template <typename Handle> bool ignore(Handle, void *) { return true; }
void doNothing(void *) {}
void ignoreError(ol_result_t, ol_queue_handle_t, void *) {}
ol_errc_t enqueueNothing(void *, void *) { return OL_ERRC_SUCCESS; }
unsigned handleNoCall(void *, unsigned) { return 0; }

} // namespace

CallObjects::CallObjects(ol_device_handle_t Device)
    : Workspace(Device),
      Platform(deviceInfo<ol_platform_handle_t>(OL_DEVICE_INFO_PLATFORM)),
      Event(newEvent(Queue, OL_EVENT_FLAGS_ENABLE_PROFILING)),
      Program(program("Basic")), Kernel(kernel("doNothing")),
      Memory(allocate<uint8_t>(64)),
      Graph(record({Queue}, [&] { must(launch(Queue, Kernel, OneItem)); })),
      Spare(newQueue()), Rows{{sizeof(Rows[0]), Memory, Device, 8},
                              {sizeof(Rows[0]), Memory + 32, Device, 8}},
      Image(readImage("Namesake.bin")), Output(noise(OutputSize)),
      Pageable(64) {
  must(olSyncEvent(Event));
  ol_queue_handle_t Recording = newQueue();
  must(olxBeginGraph(1, &Recording, &Unfinished));
  if (testedBackend().can(Ability::NativeHandles))
    NativeQueue =
        ask<void *>(olGetQueueInfo, newQueue(), OL_QUEUE_INFO_NATIVE_HANDLE);
}

Arguments CallObjects::handles() const {
  return arguments(Platform, Device, Context, Queue, Event, Program, Kernel,
                   Graph);
}

bool CallObjects::outputsAreUntouched() const {
  return Output == noise(OutputSize);
}

#define CALL(Function, ...)                                                    \
  ApiCall {                                                                    \
    #Function, arguments(__VA_ARGS__), invoker(Function),                      \
        invoker(Function##WithCodeLoc)                                         \
  }
#define QUERY(Function, SizePosition, ...)                                     \
  checking(CALL(Function, __VA_ARGS__, OutputSize, Out),                       \
           {{SizePosition, 0, OL_ERRC_INVALID_SIZE}}),                         \
      CALL(Function##Size, __VA_ARGS__, Out)

std::vector<ApiCall> CallObjects::calls() {
  void *Out = Output.data();
  const Argument Null = optional(static_cast<void *>(nullptr));
  const size_t ImageSize = Image.size();
  const char *Bytes = Image.data();
  constexpr auto OnDevice = OL_ALLOC_TYPE_DEVICE;
  constexpr auto BadSize = OL_ERRC_INVALID_SIZE;
  constexpr auto BadArgument = OL_ERRC_INVALID_ARGUMENT;
  constexpr auto BadEnum = OL_ERRC_INVALID_ENUMERATION;
  return {
      QUERY(olGetPlatformInfo, 2, Platform, OL_PLATFORM_INFO_NAME),
      QUERY(olGetDeviceInfo, 2, Device, OL_DEVICE_INFO_TYPE),
      QUERY(olGetContextInfo, 2, Context, OL_CONTEXT_INFO_DEVICES),
      QUERY(olGetQueueInfo, 2, Queue, OL_QUEUE_INFO_DEVICE),
      QUERY(olGetEventInfo, 2, Event, OL_EVENT_INFO_QUEUE),
      QUERY(olGetProgramInfo, 2, Program, OL_PROGRAM_INFO_IMAGE_SIZE),
      QUERY(olGetSymbolInfo, 2, Kernel, OL_SYMBOL_INFO_KIND),
      QUERY(olGetMemInfo, 3, Context, Memory, OL_MEM_INFO_SIZE),

      CALL(olIteratePlatforms, &ignore<ol_platform_handle_t>, Null),
      CALL(olPlatformRegisterRPCCallback, Platform, &handleNoCall),
      CALL(olIterateDevices, &ignore<ol_device_handle_t>, Null),
      checking(CALL(olCreateContext, 1, &Device, Out), {{0, 0, BadSize}}),
      CALL(olDestroyContext, Context),

      checking(CALL(olMemAlloc, Context, Device, OnDevice, 8, Out),
               {{3, 0, BadSize},
                {2, OL_ALLOC_TYPE_HOST, BadEnum},
                {2, Unknown, BadEnum}}),
      checking(CALL(olMemAllocHost, Context, Device, 8, Out),
               {{2, 0, BadSize}}),
      checking(CALL(olMemAllocAligned, Context, Device, OnDevice, 8, 8, Out),
               {{3, 0, BadSize},
                {4, 0, BadArgument},
                {4, 24, BadArgument},
                {2, OL_ALLOC_TYPE_HOST, BadEnum},
                {2, Unknown, BadEnum}}),
      checking(CALL(olMemAllocAlignedHost, Context, Device, 8, 8, Out),
               {{2, 0, BadSize}, {3, 0, BadArgument}, {3, 24, BadArgument}}),
      CALL(olMemFree, Context, Memory),
      CALL(olMemcpy, optional(Queue), Memory, optional(Device), Memory + 32,
           optional(Device), 8),
      checking(CALL(olMemFill, optional(Queue), Memory, 4, Bytes, 8),
               {{2, 0, BadSize}, {4, 7, BadSize}}),
      checking(CALL(olMemPrefetch, Queue, 0, Null, Null, 1),
               {{1, 1, OL_ERRC_INVALID_NULL_POINTER}, {4, 4, BadEnum}}),
      checking(CALL(olMemRegister, Device, Pageable.data(), 8, 0, Out),
               {{2, 0, BadSize}}),
      CALL(olMemUnregister, Device, Pageable.data(), 0),
      CALL(olMemIsAccessible, optional(Context), Device, Memory, 8, Out),

      CALL(olCreateQueue, Context, Device, Out),
      CALL(olDestroyQueue, Queue),
      CALL(olSyncQueue, Queue),
      CALL(olQueryQueue, Queue, optional(Out)),
      CALL(olWaitEvents, Queue, &Event, 1),
      CALL(olLaunchHostFunction, Queue, &doNothing, Null),
      CALL(olCreateEvent, Queue, OL_EVENT_FLAGS_NONE, Out),
      CALL(olDestroyEvent, Event),
      CALL(olSyncEvent, Event),
      CALL(olGetEventElapsedTime, Event, Event, Out),

      CALL(olCreateProgram, Context, Device, Bytes, ImageSize, Out),
      CALL(olDestroyProgram, Program),
      CALL(olIsValidBinary, Device, Bytes, ImageSize, Out),
      CALL(olIterateCompatibleDevices, Bytes, ImageSize,
           &ignore<ol_device_handle_t>, Null),
      CALL(olGetSymbol, Program, "storeIds", OL_SYMBOL_KIND_KERNEL, Out),
      CALL(olIterateSymbols, Program, OL_SYMBOL_KIND_KERNEL,
           &ignore<ol_symbol_handle_t>, Null),
      checking(CALL(olLaunchKernel, optional(Queue), Device, Kernel, &OneGroup,
                    Null, 0, Null, Null),
               {{5, 1, BadArgument},
                {6, argument(Out).Bits, BadArgument},
                {7, argument(Out).Bits, BadArgument}}),
      CALL(olCalculateOptimalOccupancy, Device, Kernel, 0, Out),
      CALL(olGetKernelMaxCooperativeGroupCount, Device, Kernel, &OneGroup, Out),

      CALL(olxGetKernelInfo, Kernel, Out),
      CALL(olxIterateImageKernels, Bytes, ImageSize,
           &ignore<const olx_kernel_info_t *>, Null),
      CALL(olxSetErrorHandler, Context, optional(&ignoreError), Null),
      CALL(olxDeliverErrors, Context),
      CALL(olxSyncQueueFor, Queue, 1, Out),
      CALL(olxSyncEventFor, Event, 1, Out),
      checking(CALL(olxBeginGraph, 1, &Spare, Out), {{0, 0, BadSize}}),
      CALL(olxEndGraph, Unfinished),
      CALL(olxLaunchGraph, Queue, Graph),
      checking(CALL(olxSetGraphArguments, Graph, 0, 0, Null, Null),
               {{2, 1, BadArgument}}),
      CALL(olxDestroyGraph, Graph),
      CALL(olxMemcpy3D, optional(Queue), &Rows[0], &Rows[1], 4, 2, 1),
      checking(CALL(olxMemFill3D, optional(Queue), &Rows[0], 4, Bytes, 4, 2, 1),
               {{2, 0, BadSize}, {4, 3, BadSize}}),
      checking(CALL(olxCreateQueue, Context, Device, OLX_PRIORITY_HIGH, Out),
               {{2, Unknown, BadEnum}}),
      CALL(olxWrapQueue, Context, Device, optional(NativeQueue), Out),
      CALL(olxEnqueueNative, Queue, &enqueueNothing, Null),
      checking(CALL(olxMemAllocOnQueue, Queue, OnDevice, 8, Out),
               {{2, 0, BadSize}, {1, Unknown, BadEnum}}),
      CALL(olxMemFreeOnQueue, Queue, Memory),
      checking(CALL(olxGetMemoryUsage, Context, Device, OnDevice, &Usage),
               {{2, Unknown, BadEnum}}),
      CALL(olxTrimMemory, Context, Device),
  };
}

} // namespace offload::test
