// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The loader's functions, and their results as errors.

#ifndef OFFLOAD_LEVEL_ZERO_ZELOADER_H
#define OFFLOAD_LEVEL_ZERO_ZELOADER_H

#include "support/Error.h"

#include <level_zero/ze_api.h>

// clang-format off
/// Those of Level Zero 1.0, which every loader and driver has.
#define OFFLOAD_ZE_FUNCTIONS(X)                                                \
  X(zeInit) X(zeDriverGet) X(zeDriverGetApiVersion) X(zeDriverGetProperties)   \
  X(zeDriverGetExtensionProperties) X(zeDeviceGet) X(zeDeviceGetProperties)    \
  X(zeDeviceGetComputeProperties) X(zeDeviceGetModuleProperties)               \
  X(zeDeviceGetMemoryProperties) X(zeDeviceGetMemoryAccessProperties)          \
  X(zeDeviceGetCommandQueueGroupProperties) X(zeDeviceCanAccessPeer)           \
  X(zeDeviceGetStatus) X(zeContextCreate) X(zeContextDestroy)                  \
  X(zeContextMakeMemoryResident) X(zeMemAllocDevice) X(zeMemAllocHost)         \
  X(zeMemAllocShared) X(zeMemFree) X(zeMemGetAllocProperties)                  \
  X(zeMemGetAddressRange) X(zeCommandListCreateImmediate)                      \
  X(zeCommandListDestroy) X(zeCommandListAppendBarrier)                        \
  X(zeCommandListAppendMemoryCopy) X(zeCommandListAppendMemoryCopyRegion)      \
  X(zeCommandListAppendMemoryFill) X(zeCommandListAppendMemoryPrefetch)        \
  X(zeCommandListAppendWriteGlobalTimestamp)                                   \
  X(zeCommandListAppendLaunchKernel)                                           \
  X(zeCommandListAppendLaunchCooperativeKernel) X(zeEventPoolCreate)           \
  X(zeEventPoolDestroy) X(zeEventCreate) X(zeEventDestroy)                     \
  X(zeEventQueryStatus) X(zeEventHostReset) X(zeEventHostSignal)               \
  X(zeModuleCreate) X(zeModuleDestroy) X(zeModuleBuildLogGetString)            \
  X(zeModuleBuildLogDestroy) X(zeModuleGetKernelNames)                         \
  X(zeModuleGetGlobalPointer) X(zeKernelCreate) X(zeKernelDestroy)             \
  X(zeKernelGetProperties) X(zeKernelSetArgumentValue) X(zeKernelSetGroupSize) \
  X(zeKernelSetIndirectAccess) X(zeKernelSuggestGroupSize)                     \
  X(zeKernelSuggestMaxCooperativeGroupCount) X(zeCommandListCreate)            \
  X(zeCommandListClose) X(zeCommandListReset)                                  \
  X(zeDriverGetExtensionFunctionAddress)
/// Null with an older loader. A newer one may still lack a driver for them.
#define OFFLOAD_ZE_OPTIONAL_FUNCTIONS(X)                                       \
  X(zeInitDrivers) X(zeMemFreeExt) X(zeContextCreateEx)                        \
  X(zeCommandListImmediateAppendCommandListsExp)                               \
  X(zeCommandListHostSynchronize) X(zeCommandListIsImmediate)                  \
  X(zeCommandListGetContextHandle) X(zeCommandListGetDeviceHandle)
// clang-format on

namespace offload {

struct ZeLoader {
  Error load();

  Error check(ze_result_t Result, const char *Function) const {
    return LLVM_LIKELY(Result == ZE_RESULT_SUCCESS)
               ? Error::success()
               : describe(Result, Function);
  }
  [[gnu::cold, gnu::noinline]] static Error describe(ze_result_t Result,
                                                     const char *Function);
  /// At exit the loader may go before its users, who must then leave it alone.
  bool isGone() const { return IsInTearDown && IsInTearDown(); }

  // NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)
#define OFFLOAD_DECLARE(Name) decltype(&::Name) Name = nullptr;
  OFFLOAD_ZE_FUNCTIONS(OFFLOAD_DECLARE)
  OFFLOAD_ZE_OPTIONAL_FUNCTIONS(OFFLOAD_DECLARE)
#undef OFFLOAD_DECLARE
  // NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)

private:
  bool (*IsInTearDown)() = nullptr;
};

/// Calls a function of the ZeLoader named Ze, and gives an Error.
#define ZE_CALL(Function, ...) Ze.check(Ze.Function(__VA_ARGS__), #Function)
/// The same for work on \p Device, which remembers if it was lost.
#define ZE_CALL_ON(Device, Function, ...)                                      \
  (Device).check(Ze.Function(__VA_ARGS__), #Function)

/// Asks for the count, and then for as many of \p Blank filled in.
template <typename T, typename AskFn>
Expected<std::vector<T>> listOf(const T &Blank, AskFn Ask) {
  uint32_t Count = 0;
  if (Error Err = Ask(&Count, nullptr))
    return Err;
  std::vector<T> Items(Count, Blank);
  if (Count != 0)
    if (Error Err = Ask(&Count, Items.data()))
      return Err;
  Items.resize(std::min<size_t>(Count, Items.size()), Blank);
  return Items;
}

} // namespace offload

#endif // OFFLOAD_LEVEL_ZERO_ZELOADER_H
