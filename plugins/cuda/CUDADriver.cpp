// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "cuda/CUDADriver.h"

#include "support/VendorLibrary.h"

namespace offload {
namespace {

ol_errc_t codeFor(CUresult Result) {
  switch (Result) {
  case CUDA_ERROR_INVALID_VALUE:
    return OL_ERRC_INVALID_VALUE;
  case CUDA_ERROR_OUT_OF_MEMORY:
  case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
    return OL_ERRC_OUT_OF_RESOURCES;
  case CUDA_ERROR_NOT_INITIALIZED:
  case CUDA_ERROR_DEINITIALIZED:
    return OL_ERRC_UNINITIALIZED;
  case CUDA_ERROR_NO_DEVICE:
  case CUDA_ERROR_INVALID_DEVICE:
    return OL_ERRC_INVALID_DEVICE;
  case CUDA_ERROR_INVALID_IMAGE:
  case CUDA_ERROR_INVALID_SOURCE:
  case CUDA_ERROR_INVALID_PTX:
  case CUDA_ERROR_NO_BINARY_FOR_GPU:
  case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    return OL_ERRC_INVALID_BINARY;
  case CUDA_ERROR_FILE_NOT_FOUND:
  case CUDA_ERROR_OPERATING_SYSTEM:
    return OL_ERRC_HOST_IO;
  case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    return OL_ERRC_HOST_TOOL_NOT_FOUND;
  case CUDA_ERROR_NOT_FOUND:
  case CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND:
    return OL_ERRC_NOT_FOUND;
  case CUDA_ERROR_NOT_SUPPORTED:
    return OL_ERRC_UNSUPPORTED;
  case CUDA_ERROR_INVALID_HANDLE:
  case CUDA_ERROR_INVALID_CONTEXT:
  case CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE:
  case CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED:
    return OL_ERRC_INVALID_ARGUMENT;
  default:
    return OL_ERRC_UNKNOWN;
  }
}

/// The results after which, says cuda.h, the context cannot be used.
bool isFatal(CUresult Result) {
  // By number, since only recent headers have them.
  constexpr int Contained = 226;
  constexpr int TensorMemoryLeak = 721;
  switch (static_cast<int>(Result)) {
  case CUDA_ERROR_ECC_UNCORRECTABLE:
  case CUDA_ERROR_NVLINK_UNCORRECTABLE:
  case CUDA_ERROR_ILLEGAL_ADDRESS:
  case CUDA_ERROR_LAUNCH_TIMEOUT:
  case CUDA_ERROR_CONTEXT_IS_DESTROYED:
  case CUDA_ERROR_ASSERT:
  case CUDA_ERROR_HARDWARE_STACK_ERROR:
  case CUDA_ERROR_ILLEGAL_INSTRUCTION:
  case CUDA_ERROR_MISALIGNED_ADDRESS:
  case CUDA_ERROR_INVALID_ADDRESS_SPACE:
  case CUDA_ERROR_INVALID_PC:
  case CUDA_ERROR_LAUNCH_FAILED:
  case CUDA_ERROR_MPS_CLIENT_TERMINATED:
  case CUDA_ERROR_EXTERNAL_DEVICE:
  case Contained:
  case TensorMemoryLeak:
    return true;
  default:
    return false;
  }
}

} // namespace

Error CUDADriver::load() {
  Expected<VendorLibrary> Library = VendorLibrary::open("libcuda.so.1");
  if (!Library)
    return Library.takeError();
#define OFFLOAD_QUOTE(Name) #Name
#define OFFLOAD_BIND(Name)                                                     \
  if (Error Err = Library->bind(Name, OFFLOAD_QUOTE(Name)))                    \
    return Err;
  OFFLOAD_CUDA_FUNCTIONS(OFFLOAD_BIND)
  OFFLOAD_CUDA_CAPTURE_FUNCTIONS(OFFLOAD_BIND)
#undef OFFLOAD_BIND
#undef OFFLOAD_QUOTE
  if (Error Err = Library->bind(eventElapsedTime, "cuEventElapsedTime"))
    return Err;
  if (Error Err = Library->bind(graphAddKernelNode, "cuGraphAddKernelNode"))
    return Err;
  if (Error Err = Library->bind(graphExecKernelNodeSetParams,
                                "cuGraphExecKernelNodeSetParams"))
    return Err;
  return Library->bind(memPrefetchAsync, "cuMemPrefetchAsync");
}

Error CUDADriver::describe(CUresult Result, const char *Function) const {
  const char *Name = nullptr;
  const char *Meaning = nullptr;
  // The toolkit's stub library fails these two as well.
  if (cuGetErrorName(Result, &Name) != CUDA_SUCCESS ||
      cuGetErrorString(Result, &Meaning) != CUDA_SUCCESS)
    Name = nullptr;
  if (!Name && Result == CUDA_ERROR_STUB_LIBRARY) {
    Name = "CUDA_ERROR_STUB_LIBRARY";
    Meaning = "libcuda.so.1 is the toolkit's stub, not a driver";
  }
  Error Err = Name ? makeError(codeFor(Result), "{0}: {1} ({2})", Function,
                               Name, Meaning)
                   : makeError(codeFor(Result), "{0}: CUDA error {1}", Function,
                               static_cast<int>(Result));
  return withScope(std::move(Err),
                   isFatal(Result) ? ErrorScope::Device : ErrorScope::Call);
}

} // namespace offload
