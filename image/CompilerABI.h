// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The C interface of the optional compiler module. Any change to it needs a new
// name for the function.

#ifndef OFFLOAD_IMAGE_COMPILERABI_H
#define OFFLOAD_IMAGE_COMPILERABI_H

#include "OffloadAPI.h"

namespace offload::compiler_abi {

/// From the folder of liboffload.so.
constexpr char ModulePath[] = "offload/liboffload-compiler.so";
constexpr char FunctionName[] = "offloadCompileV1";

/// What bitcode can become, named as for offload-compile's --emit.
constexpr char HostImage[] = "host", PTX[] = "ptx", CodeObject[] = "hsaco";
/// The processor that this process runs on, for a host image.
constexpr char ThisProcessor[] = "native";

struct Request {
  const char *Bitcode;
  size_t BitcodeSize;
  const char *Product;
  /// As in sm_90 or gfx90a:xnack-. If it is empty, a host image runs on every
  /// processor, and other products are for the one that the bitcode names.
  const char *Processor;
  /// Empty for no cache.
  const char *CacheFolder;
  uint64_t CacheLimit;
  /// Is called once, with the image or with the sentence of a failure.
  void (*Receive)(void *Receiver, const char *Bytes, size_t Size);
  void *Receiver;
};

} // namespace offload::compiler_abi

/// May be called by several threads at once.
extern "C" [[gnu::visibility("default")]] ol_errc_t
offloadCompileV1(const offload::compiler_abi::Request *Request);

#endif // OFFLOAD_IMAGE_COMPILERABI_H
