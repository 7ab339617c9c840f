// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "level_zero/ZeLoader.h"

#include "support/VendorLibrary.h"

namespace offload {
namespace {

struct Meaning {
  ze_result_t Result;
  ol_errc_t Code;
  const char *Name;
};

#define MEANS(Result, Code) {ZE_RESULT_ERROR_##Result, OL_ERRC_##Code, #Result}
constexpr Meaning Meanings[] = {
    MEANS(DEVICE_LOST, UNKNOWN),
    MEANS(DEVICE_REQUIRES_RESET, UNKNOWN),
    MEANS(DEVICE_IN_LOW_POWER_STATE, BACKEND_FAILURE),
    MEANS(OUT_OF_HOST_MEMORY, OUT_OF_RESOURCES),
    MEANS(OUT_OF_DEVICE_MEMORY, OUT_OF_RESOURCES),
    MEANS(UNSUPPORTED_SIZE, OUT_OF_RESOURCES),
    MEANS(MODULE_BUILD_FAILURE, INVALID_BINARY),
    MEANS(MODULE_LINK_FAILURE, INVALID_BINARY),
    MEANS(INVALID_NATIVE_BINARY, INVALID_BINARY),
    MEANS(INVALID_MODULE_UNLINKED, INVALID_BINARY),
    MEANS(INSUFFICIENT_PERMISSIONS, HOST_IO),
    MEANS(NOT_AVAILABLE, BACKEND_FAILURE),
    MEANS(DEPENDENCY_UNAVAILABLE, HOST_TOOL_NOT_FOUND),
    MEANS(UNINITIALIZED, BACKEND_FAILURE),
    MEANS(UNSUPPORTED_VERSION, UNSUPPORTED),
    MEANS(UNSUPPORTED_FEATURE, UNSUPPORTED),
    MEANS(UNSUPPORTED_ALIGNMENT, UNSUPPORTED),
    MEANS(UNSUPPORTED_ENUMERATION, UNSUPPORTED),
    MEANS(INVALID_ARGUMENT, INVALID_ARGUMENT),
    MEANS(INVALID_NULL_HANDLE, INVALID_ARGUMENT),
    MEANS(INVALID_NULL_POINTER, INVALID_NULL_POINTER),
    MEANS(INVALID_SIZE, INVALID_SIZE),
    MEANS(INVALID_ENUMERATION, INVALID_VALUE),
    MEANS(INVALID_SYNCHRONIZATION_OBJECT, INVALID_ARGUMENT),
    MEANS(INVALID_COMMAND_LIST_TYPE, INVALID_ARGUMENT),
    MEANS(HANDLE_OBJECT_IN_USE, INVALID_ARGUMENT),
    MEANS(OVERLAPPING_REGIONS, INVALID_ARGUMENT),
    MEANS(INVALID_GLOBAL_NAME, NOT_FOUND),
    MEANS(INVALID_KERNEL_NAME, NOT_FOUND),
    MEANS(INVALID_GROUP_SIZE_DIMENSION, INVALID_ARGUMENT),
    MEANS(INVALID_GLOBAL_WIDTH_DIMENSION, INVALID_ARGUMENT),
    MEANS(INVALID_KERNEL_ARGUMENT_INDEX, INVALID_ARGUMENT),
    MEANS(INVALID_KERNEL_ARGUMENT_SIZE, INVALID_ARGUMENT),
    MEANS(INVALID_KERNEL_ATTRIBUTE_VALUE, INVALID_ARGUMENT),
    MEANS(UNKNOWN, UNKNOWN)};
#undef MEANS

} // namespace

Error ZeLoader::load() {
  Expected<VendorLibrary> Library = VendorLibrary::open("libze_loader.so.1");
  if (!Library)
    return Library.takeError();
#define OFFLOAD_BIND(Name)                                                     \
  if (Error Err = Library->bind(Name, #Name))                                  \
    return Err;
  OFFLOAD_ZE_FUNCTIONS(OFFLOAD_BIND)
#undef OFFLOAD_BIND
#define OFFLOAD_BIND(Name) llvm::consumeError(Library->bind(Name, #Name));
  OFFLOAD_ZE_OPTIONAL_FUNCTIONS(OFFLOAD_BIND)
#undef OFFLOAD_BIND
  llvm::consumeError(Library->bind(IsInTearDown, "zelCheckIsLoaderInTearDown"));
  return Error::success();
}

Error ZeLoader::describe(ze_result_t Result, const char *Function) {
  for (const Meaning &Known : Meanings)
    if (Known.Result == Result)
      return withScope(makeError(Known.Code, "{0}: ZE_RESULT_ERROR_{1}",
                                 Function, Known.Name),
                       Result == ZE_RESULT_ERROR_DEVICE_LOST ||
                               Result == ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET
                           ? ErrorScope::Device
                           : ErrorScope::Call);
  return makeError(OL_ERRC_UNKNOWN, "{0}: Level Zero result {1:x}", Function,
                   unsigned(Result));
}

} // namespace offload
