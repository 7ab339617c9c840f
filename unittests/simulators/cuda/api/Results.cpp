// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The names of the results that the fake returns or that tests inject.

#include <cuda.h>

namespace {

struct Description {
  CUresult Result;
  const char *Name, *Text;
};

#define RESULT(Name, Text) {Name, #Name, Text}
constexpr Description Descriptions[] = {
    RESULT(CUDA_SUCCESS, "no error"),
    RESULT(CUDA_ERROR_INVALID_VALUE, "invalid argument"),
    RESULT(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
    RESULT(CUDA_ERROR_NOT_INITIALIZED, "the driver is not initialized"),
    RESULT(CUDA_ERROR_DEINITIALIZED, "the driver is shutting down"),
    RESULT(CUDA_ERROR_STUB_LIBRARY, "the driver is a stub"),
    RESULT(CUDA_ERROR_DEVICE_UNAVAILABLE, "the device is unavailable"),
    RESULT(CUDA_ERROR_NO_DEVICE, "no device was found"),
    RESULT(CUDA_ERROR_INVALID_DEVICE, "no such device"),
    RESULT(CUDA_ERROR_INVALID_IMAGE, "the image is invalid"),
    RESULT(CUDA_ERROR_INVALID_CONTEXT, "the context is invalid"),
    RESULT(CUDA_ERROR_NO_BINARY_FOR_GPU,
           "the image has no code for the device"),
    RESULT(CUDA_ERROR_ECC_UNCORRECTABLE,
           "a memory error could not be corrected"),
    RESULT(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED,
           "the devices cannot reach each other"),
    RESULT(CUDA_ERROR_INVALID_PTX, "the PTX did not compile"),
    RESULT(CUDA_ERROR_JIT_COMPILER_NOT_FOUND, "the PTX compiler is missing"),
    RESULT(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "the PTX is too new"),
    RESULT(CUDA_ERROR_INVALID_SOURCE, "the source is invalid"),
    RESULT(CUDA_ERROR_FILE_NOT_FOUND, "no such file"),
    RESULT(CUDA_ERROR_OPERATING_SYSTEM, "a system call failed"),
    RESULT(CUDA_ERROR_INVALID_HANDLE, "the handle is invalid"),
    RESULT(CUDA_ERROR_NOT_FOUND, "no such symbol"),
    RESULT(CUDA_ERROR_NOT_READY, "the work is not complete"),
    RESULT(CUDA_ERROR_ILLEGAL_ADDRESS, "a kernel used an illegal address"),
    RESULT(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
           "the launch needs too many resources"),
    RESULT(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED,
           "peer access is already enabled"),
    RESULT(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context is destroyed"),
    RESULT(CUDA_ERROR_ASSERT, "an assertion failed in a kernel"),
    RESULT(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED,
           "the memory is already registered"),
    RESULT(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED,
           "the memory is not registered"),
    RESULT(CUDA_ERROR_ILLEGAL_INSTRUCTION,
           "a kernel ran an illegal instruction"),
    RESULT(CUDA_ERROR_MISALIGNED_ADDRESS, "a kernel used a misaligned address"),
    RESULT(CUDA_ERROR_INVALID_ADDRESS_SPACE,
           "a kernel used an instruction on the wrong kind of memory"),
    RESULT(CUDA_ERROR_LAUNCH_FAILED, "a kernel failed"),
    RESULT(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE,
           "the cooperative launch has too many blocks"),
    RESULT(CUDA_ERROR_NOT_PERMITTED, "the call is not permitted"),
    RESULT(CUDA_ERROR_NOT_SUPPORTED, "the call is not supported"),
    RESULT(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH,
           "the kernel module does not match the driver"),
    RESULT(CUDA_ERROR_UNKNOWN, "unknown error"),
};

CUresult describe(CUresult Result, const char *Description::*Field,
                  const char **Answer) {
  *Answer = nullptr;
  for (const Description &Each : Descriptions)
    if (Each.Result == Result)
      *Answer = Each.*Field;
  return *Answer ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

} // namespace

CUresult cuGetErrorName(CUresult Result, const char **Name) {
  return describe(Result, &Description::Name, Name);
}

CUresult cuGetErrorString(CUresult Result, const char **Text) {
  return describe(Result, &Description::Text, Text);
}
