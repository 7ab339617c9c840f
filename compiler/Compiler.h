// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Turns the nvptx64 bitcode of a kernel source into code for a device. The
// modules are best left unoptimised, and are spoilt by these calls. Errors are
// sentences for the kernel's author.

#ifndef OFFLOAD_COMPILER_COMPILER_H
#define OFFLOAD_COMPILER_COMPILER_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <functional>
#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace offload::compiler {

/// The triple of the code that compileForHost makes.
std::string hostTriple();

struct HostOptions {
  unsigned OptLevel = 2;
  /// Otherwise the code runs on every processor of the architecture.
  bool ForThisProcessor = false;
  /// Is told of each kernel that takes the slower path. May be null.
  std::function<void(const std::string &)> Note = nullptr;
};

/// Gives a position-independent object file, which is a host image once it is
/// linked as a shared object against the C and maths libraries.
llvm::Expected<std::string> compileForHost(llvm::Module &M,
                                           const HostOptions &Options);

/// The oldest PTX ISA, 63 for 6.3, with \p Architecture and all of
/// <gpuintrin.h>. Fails for an unknown architecture.
llvm::Expected<unsigned> oldestPTXVersion(llvm::StringRef Architecture);

struct PTXOptions {
  std::string Architecture;
  unsigned Version = 0;
  unsigned OptLevel = 2;
  /// The path of CUDA's libdevice, for maths functions; empty if there is none.
  std::string MathsLibrary;
};

llvm::Expected<std::string> compileToPTX(llvm::Module &M,
                                         const PTXOptions &Options);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_COMPILER_H
