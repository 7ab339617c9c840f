// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The older names that programs still look up, and lookup by API version.

#include "api/Call.h"

#include <dlfcn.h>

using namespace fakecuda;

#undef cuDeviceGetUuid
#undef cuDevicePrimaryCtxRelease
#undef cuDevicePrimaryCtxSetFlags
#undef cuEventDestroy
#undef cuEventElapsedTime
#undef cuGetProcAddress
#undef cuStreamDestroy

namespace {

/// The version from which a name means its `_v2`, where that is recent.
int secondVersionSince(std::string_view Name) {
  constexpr std::pair<std::string_view, int> Recent[] = {
      {"cuDeviceGetUuid", 11040},
      {"cuGetProcAddress", 12000},
      {"cuMemPrefetchAsync", 12020},
      {"cuEventElapsedTime", 12080}};
  for (auto [Function, Version] : Recent)
    if (Function == Name)
      return Version;
  return 0;
}

void *findFunction(const char *Name, int Version) {
  void *Library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  void *Function = Version >= secondVersionSince(Name)
                       ? dlsym(Library, concat(Name, "_v2").c_str())
                       : nullptr;
  if (!Function && std::string_view(Name).starts_with("cu"))
    Function = dlsym(Library, Name);
  dlclose(Library);
  return Function;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

CUresult cuDeviceGetUuid_v2(CUuuid *, CUdevice);
CUresult cuEventElapsedTime_v2(float *, CUevent, CUevent);

CUresult cuDeviceGetUuid(CUuuid *Uuid, CUdevice Device) {
  return cuDeviceGetUuid_v2(Uuid, Device);
}

CUresult cuDevicePrimaryCtxRelease(CUdevice Device) {
  return cuDevicePrimaryCtxRelease_v2(Device);
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice Device, unsigned Flags) {
  return cuDevicePrimaryCtxSetFlags_v2(Device, Flags);
}

CUresult cuEventDestroy(CUevent Handle) { return cuEventDestroy_v2(Handle); }

CUresult cuEventElapsedTime(float *Milliseconds, CUevent Start, CUevent End) {
  return cuEventElapsedTime_v2(Milliseconds, Start, End);
}

CUresult cuStreamDestroy(CUstream Handle) { return cuStreamDestroy_v2(Handle); }

CUresult cuGetProcAddress_v2(const char *Name, void **Function, int Version,
                             cuuint64_t,
                             CUdriverProcAddressQueryResult *Status) {
  if (!Name || !Function || Version > CUDA_VERSION)
    return CUDA_ERROR_INVALID_VALUE;
  *Function = findFunction(Name, Version);
  if (Status)
    *Status = *Function ? CU_GET_PROC_ADDRESS_SUCCESS
                        : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char *Name, void **Function, int Version,
                          cuuint64_t Flags) {
  const CUresult Result =
      cuGetProcAddress_v2(Name, Function, Version, Flags, nullptr);
  return Result == CUDA_SUCCESS && !*Function ? CUDA_ERROR_NOT_FOUND : Result;
}
}
// NOLINTEND(readability-identifier-naming)
