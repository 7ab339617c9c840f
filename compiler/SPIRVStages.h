// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The stages of compileToSPIRV, in their order.

#ifndef OFFLOAD_COMPILER_SPIRVSTAGES_H
#define OFFLOAD_COMPILER_SPIRVSTAGES_H

#include "Backend.h"

#include "llvm/IR/IRBuilder.h"

namespace offload::compiler::spv {

enum AddressSpace : unsigned {
  Private = 0,
  Global = 1,
  Local = 3,
  Generic = 4
};

// SPIRVCalls.cpp
/// Turns calls of atexit into those of __cxa_atexit.
void redirectAtExit(llvm::Module &M);
/// Gathers the constructors in one kernel, and the destructors in another.
void addLifetimeKernels(llvm::Module &M);
/// Leaves no functions but kernels, and so no pointers to functions.
llvm::Error inlineEverything(llvm::Module &M, const Backend &Target);

// SPIRVMemory.cpp
/// Has the constructors' kernel store the addresses that initial values hold.
void relocateInConstructor(llvm::Module &M);

// SPIRVKernels.cpp
/// Keeps __gpu_exit, which <gpuintrin.h> spells as a trap, apart from those.
void markExits(llvm::Module &M);
/// Gives kernels global pointers, the parameters of KernelABI.h, and their own
/// group-local variables.
void finishKernels(llvm::Module &M);

// SPIRVOperations.cpp
/// Defines the functions of <math.h> by those of OpenCL.std.
void defineMaths(llvm::Module &M);
void createBarrier(llvm::IRBuilder<> &B);
/// Lowers barriers and atomics, whose scopes the code generator gets wrong.
llvm::Error lowerSynchronization(llvm::Module &M);

// SPIRVMemory.cpp
/// The code generator guesses what each pointer points to. This leaves it
/// nothing to guess.
llvm::Error simplifyMemory(llvm::Module &M);

/// Takes the kernel_arg_* metadata off the kernels, as strings for addStrings.
std::vector<std::string> takeParamRecords(llvm::Module &M);
void addStrings(std::string &Binary, llvm::ArrayRef<std::string> Strings);

} // namespace offload::compiler::spv

#endif // OFFLOAD_COMPILER_SPIRVSTAGES_H
