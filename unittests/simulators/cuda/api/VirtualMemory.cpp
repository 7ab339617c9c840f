// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The simulated GPUs say that they cannot map memory by hand, and refuse to.
// Some runtimes take a driver without these functions for no driver at all.

#include "api/Call.h"

using namespace fakecuda;

namespace {

CUresult unsupported(const char *Symbol) {
  return call(Symbol, [](Call &) { failIf(true, CUDA_ERROR_NOT_SUPPORTED); });
}

} // namespace

CUresult cuMemGetAllocationGranularity(size_t *Granularity,
                                       const CUmemAllocationProp *Properties,
                                       CUmemAllocationGranularity_flags) {
  return call(__func__, [&](Call &C) {
    C.requireValue(Properties != nullptr, "the properties are null");
    C.gpu(Properties->location.id);
    C.output(Granularity) = size_t{2} << 20;
  });
}

CUresult cuMemAddressReserve(CUdeviceptr *, size_t, size_t, CUdeviceptr,
                             unsigned long long) {
  return unsupported(__func__);
}

CUresult cuMemAddressFree(CUdeviceptr, size_t) { return unsupported(__func__); }

CUresult cuMemCreate(CUmemGenericAllocationHandle *, size_t,
                     const CUmemAllocationProp *, unsigned long long) {
  return unsupported(__func__);
}

CUresult cuMemRelease(CUmemGenericAllocationHandle) {
  return unsupported(__func__);
}

CUresult cuMemMap(CUdeviceptr, size_t, size_t, CUmemGenericAllocationHandle,
                  unsigned long long) {
  return unsupported(__func__);
}

CUresult cuMemUnmap(CUdeviceptr, size_t) { return unsupported(__func__); }

CUresult cuMemSetAccess(CUdeviceptr, size_t, const CUmemAccessDesc *, size_t) {
  return unsupported(__func__);
}
