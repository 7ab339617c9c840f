// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A module's kernels, and how they are described to the plugin.

#ifndef OFFLOAD_COMPILER_TARGETS_HOST_KERNELS_H
#define OFFLOAD_COMPILER_TARGETS_HOST_KERNELS_H

#include "neutral/Operations.h"
#include "targets/host/runtime/Protocol.h"

namespace offload::compiler::host {

enum class VectorUnit {
  /// Vectors of 128 bits, without masks.
  Baseline,
  AVX2,
  AVX512
};

struct Kernel {
  llvm::Function *Code = nullptr;
  std::string Name;
  std::vector<host_abi::Param> Params;
  std::vector<bool> AreStructs;
  llvm::Align ArgumentsAlignment;
  /// Its tables are filled last.
  host_abi::Kernel Record = {};

  std::string entryName() const { return Name + ".groups"; }
};

std::vector<Kernel> describeKernels(llvm::Module &M);

/// Calls the kernel with the arguments in a block that is laid out as its
/// Params say.
llvm::CallInst *callWithArguments(llvm::IRBuilder<> &B, const Kernel &Called,
                                  llvm::Value *Block);

/// Starts a function that belongs to the kernel, also for a debugger.
llvm::Function &startFunction(llvm::IRBuilder<> &B, const Kernel &Owner,
                              const llvm::Twine &Name,
                              llvm::FunctionType *Type);

/// Such a function of the type host_abi::EntryFn.
llvm::Function &startEntry(llvm::IRBuilder<> &B, const Kernel &Owner,
                           const llvm::Twine &Name);

/// In an entry. The copy is aligned, and the optimiser knows that no store of
/// the kernel changes it.
llvm::Value *copyArguments(llvm::IRBuilder<> &B, const Kernel &Owner);

void addDescriptor(llvm::Module &M, llvm::ArrayRef<Kernel> Kernels);

} // namespace offload::compiler::host

#endif // OFFLOAD_COMPILER_TARGETS_HOST_KERNELS_H
