// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The stages that turn a GPU module into one for the host, in their order.

#ifndef OFFLOAD_COMPILER_HOST_STAGES_H
#define OFFLOAD_COMPILER_HOST_STAGES_H

#include "WholeProgram.h"
#include "host/Calls.h"
#include "host/HostImageABI.h"
#include "host/runtime/Protocol.h"

#include "llvm/IR/IRBuilder.h"

#include <vector>

namespace offload::compiler {

/// The parameters of a body: the function that runs one work-item of a kernel
/// until it ends or suspends, and gives a host_runtime::Step.
enum BodyParam { ItemParam, ArgumentsParam, FrameParam, ResumePointParam };

struct HostKernel {
  /// The GPU's kernel at first, and then its body.
  llvm::Function *Code = nullptr;
  std::string Name;
  std::string EntryName;
  std::vector<host_abi::Param> Params;
  /// Its tables are filled last.
  host_abi::Kernel Record = {};
  llvm::Align ArgumentsAlignment;
  bool Suspends = false;
  /// Of a work-item that suspends.
  uint32_t FrameSize = 0;
};

/// Also makes kernels of the constructors and of the destructors.
std::vector<HostKernel> collectKernels(llvm::Module &M);

/// Links the runtime, and replaces what only a GPU has with calls of it.
llvm::Error lowerOperations(llvm::Module &M);

/// Inlines each function that depends on its work-item, unless it is recursive.
llvm::Error inlineItemFunctions(llvm::Module &M);

/// Replaces each kernel with a body, whose first block only loads arguments.
llvm::Error createBodies(llvm::Module &M, std::vector<HostKernel> &Kernels);

/// Gives each group-local variable a place in the group's memory.
llvm::Error placeGroupVariables(llvm::Module &M,
                                std::vector<HostKernel> &Kernels);

/// Tells bodies, and the functions that they call, which work-item they run.
void passItems(llvm::Module &M, llvm::ArrayRef<HostKernel> Kernels);

/// Shares a body's work-item with the functions that it calls.
void publishItem(llvm::Function &Body);

/// Makes a body return at each suspension, and resume from its first block.
llvm::Error splitAtSuspensions(HostKernel &Kernel);

void addDescriptor(llvm::Module &M, llvm::ArrayRef<HostKernel> Kernels);

/// Thread-local; it exists if a function that is no body needs its work-item.
constexpr llvm::StringLiteral CurrentItemVariable = "offload.item";

inline bool isBody(const llvm::Function &F,
                   llvm::ArrayRef<HostKernel> Kernels) {
  return llvm::any_of(
      Kernels, [&](const HostKernel &Kernel) { return Kernel.Code == &F; });
}

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_HOST_STAGES_H
