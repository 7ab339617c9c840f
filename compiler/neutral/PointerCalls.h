// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// For targets that must inline what is called through a pointer.

#ifndef OFFLOAD_COMPILER_NEUTRAL_POINTERCALLS_H
#define OFFLOAD_COMPILER_NEUTRAL_POINTERCALLS_H

#include "base/IR.h"

namespace offload::compiler {

/// Before the optimiser hides them, notes the slots of virtual functions and of
/// their calls. One that calls another would otherwise seem recursive.
void noteVirtualSlots(llvm::Module &M);

/// The defined functions to which it may lead.
llvm::SmallVector<llvm::Function *> calleesOf(llvm::CallInst &Call);

/// Turns each call through a pointer into a switch over its possible callees.
/// The program is whole, so a number can stand for each function's address.
void makeCallsDirect(llvm::Module &M);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_NEUTRAL_POINTERCALLS_H
