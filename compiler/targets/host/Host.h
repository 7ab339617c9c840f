// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The lowering for the host.

#ifndef OFFLOAD_COMPILER_TARGETS_HOST_HOST_H
#define OFFLOAD_COMPILER_TARGETS_HOST_HOST_H

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

#include <functional>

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
/// linked as a shared object against the C and maths libraries. It spoils the
/// module, which is best left unoptimised.
llvm::Expected<std::string> compileForHost(llvm::Module &M,
                                           const HostOptions &Options);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_TARGETS_HOST_HOST_H
