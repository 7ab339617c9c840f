// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What a cubin, PTX text or fatbin says about itself.

#ifndef OFFLOAD_IMAGE_CUDAIMAGE_H
#define OFFLOAD_IMAGE_CUDAIMAGE_H

#include "image/Image.h"

namespace offload {

/// May point into the bytes that it was read from. Its rank is that of rankOf.
struct CUDAImage : Image {
  struct Kernel {
    bool IsExported = false;
    /// For a loaded kernel, the driver knows its limits better.
    KernelInfoTy Info;
  };

  /// As a capability, it accepts every target.
  static constexpr unsigned AnyGPU = 0;

  static bool recognizes(StringRef Bytes);
  /// Both take untrusted, 8-byte aligned bytes, and fail with INVALID_BINARY.
  /// The first gives up to \p Most that suit, the best first.
  static Expected<std::vector<CUDAImage>>
  readSuitable(StringRef Bytes, const ImageTarget &Target, size_t Most = 1);
  static Expected<std::vector<CUDAImage>> readAll(StringRef Bytes);
  static unsigned rankBitcode(StringRef Processor, const ImageTarget &Target);

  /// It may call printf or assert.
  bool Prints = false;
  NameMap<Kernel> KernelsByName;
  NameMap<ImageVariable> VariablesByName;
};

// The readers of each format, for a GPU of that compute capability.
bool isFatbin(StringRef Bytes);
/// Gives the \p Most best entries, or for AnyGPU, all.
Expected<std::vector<CUDAImage>> readFatbin(StringRef Bytes,
                                            unsigned Capability, size_t Most);
bool isPTX(StringRef Bytes);
Error readPTX(StringRef Bytes, unsigned Capability, CUDAImage &Into);
Error readCubin(StringRef Bytes, unsigned Capability, CUDAImage &Into);

/// Addresses have 64 bits, so a parameter of any other size is a value.
inline olx_param_kind_t paramKindOf(bool IsMarkedPointer, uint64_t Size) {
  if (Size != sizeof(void *))
    return OLX_PARAM_KIND_VALUE;
  return IsMarkedPointer ? OLX_PARAM_KIND_POINTER : OLX_PARAM_KIND_UNKNOWN;
}

/// Machine code beats PTX, then a newer target an older one, and then code for
/// that one GPU, as sm_90a is, the general kind.
constexpr unsigned rankOf(bool IsMachineCode, unsigned Target,
                          bool IsForOneGPU) {
  return (IsMachineCode ? 1U << 16 : 0) + 2 * Target + IsForOneGPU;
}

/// Machine code runs within its major version, and PTX on anything newer.
constexpr bool runsOn(bool IsMachineCode, unsigned Target,
                      unsigned Capability) {
  return Target <= Capability &&
         (!IsMachineCode || Target / 10 == Capability / 10);
}

} // namespace offload

#endif // OFFLOAD_IMAGE_CUDAIMAGE_H
