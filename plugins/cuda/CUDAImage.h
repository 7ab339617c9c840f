// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What a cubin, PTX text or fatbin says about itself, read without the driver.

#ifndef OFFLOAD_CUDA_CUDAIMAGE_H
#define OFFLOAD_CUDA_CUDAIMAGE_H

#include "common/DeviceInfo.h"
#include "common/Error.h"

#include "llvm/Support/MemoryBuffer.h"

#include <map>

namespace offload {

/// May point into the bytes that it was read from.
struct CUDAImage {
  struct Kernel {
    bool IsExported = false;
    /// For a loaded kernel, the driver knows its limits better.
    KernelInfoTy Info;
  };

  struct Variable {
    bool IsExported = false;
    std::optional<uint64_t> Size;
    const void *InitialValue = nullptr;
  };

  /// As a capability, it accepts every target.
  static constexpr unsigned AnyGPU = 0;

  static bool recognizes(StringRef Bytes);
  /// Takes untrusted, 8-byte aligned bytes. Gives INVALID_BINARY if they are
  /// damaged or cannot run on a GPU of this compute capability.
  static Expected<CUDAImage> read(StringRef Bytes, unsigned Capability);
  /// Each image in the bytes, for any GPU.
  static Expected<std::vector<ImageInfoTy>> describe(StringRef Bytes);

  /// Takes offload-compile's records out of the variables, for the kernels.
  Error applyParamRecords();
  /// Gives zeroed memory that lives as long as the image, with a NUL after it.
  Expected<llvm::MutableArrayRef<char>> allocate(size_t Size);

  /// What the driver is to load.
  const char *Code = nullptr;
  /// Machine code beats PTX, and then a newer target an older one.
  unsigned Rank = 0;
  /// As in sm_90 or compute_90.
  std::string Target;
  /// It may call printf or assert.
  bool Prints = false;
  std::map<std::string, Kernel> Kernels;
  std::map<std::string, Variable> Variables;

private:
  std::vector<std::unique_ptr<llvm::MemoryBuffer>> Storage;
};

// The readers of each format, which add to an image.
bool isPTX(StringRef Bytes);
bool isFatbin(StringRef Bytes);
Error readCubin(StringRef Bytes, unsigned Capability, CUDAImage &Image);
Error readPTX(StringRef Bytes, unsigned Capability, CUDAImage &Image);
Expected<CUDAImage> readFatbin(StringRef Bytes, unsigned Capability);
Expected<std::vector<CUDAImage>> readWholeFatbin(StringRef Bytes);

/// Addresses have 64 bits, so a parameter of any other size is a value.
inline olx_param_kind_t paramKindOf(bool IsMarkedPointer, uint64_t Size) {
  if (Size != sizeof(void *))
    return OLX_PARAM_KIND_VALUE;
  return IsMarkedPointer ? OLX_PARAM_KIND_POINTER : OLX_PARAM_KIND_UNKNOWN;
}

/// What clang adds for constructors and destructors is ours to use.
inline bool isCompilersOwn(StringRef Name) {
  return Name.starts_with("nvptx$device$") ||
         Name.starts_with("__init_array_") || Name.starts_with("__fini_array_");
}

inline bool mentionsPrinting(StringRef Code) {
  return Code.contains("vprintf") || Code.contains("__assertfail");
}

constexpr unsigned rankOf(bool IsMachineCode, unsigned Target) {
  return (IsMachineCode ? 1U << 16 : 0) + Target;
}

/// Machine code runs within its major version, and PTX on anything newer.
constexpr bool runsOn(bool IsMachineCode, unsigned Target,
                      unsigned Capability) {
  return Target <= Capability &&
         (!IsMachineCode || Target / 10 == Capability / 10);
}

} // namespace offload

#endif // OFFLOAD_CUDA_CUDAIMAGE_H
