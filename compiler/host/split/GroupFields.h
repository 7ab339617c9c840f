// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Recognises what an item function reads of its group.

#ifndef OFFLOAD_COMPILER_HOST_SPLIT_GROUPFIELDS_H
#define OFFLOAD_COMPILER_HOST_SPLIT_GROUPFIELDS_H

#include "host/runtime/WorkItem.h"
#include "host/split/Passes.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Instructions.h"

namespace offload::compiler {

/// The offset from a parameter that \p Pointer has, if it is based on that.
inline std::optional<int64_t> offsetFrom(const llvm::Function &F, ItemArg Which,
                                         const llvm::Value *Pointer) {
  int64_t Offset = 0;
  if (llvm::GetPointerBaseWithConstantOffset(
          Pointer, Offset, F.getDataLayout()) != argOf(F, Which))
    return std::nullopt;
  return Offset;
}

/// \p Offset is that of a field of host_runtime::Group.
inline bool isFieldOfGroup(const llvm::Value &V, int64_t Offset) {
  const auto *Load = llvm::dyn_cast<llvm::LoadInst>(&V);
  return Load && offsetFrom(*Load->getFunction(), ItemArg::Group,
                            Load->getPointerOperand()) == Offset;
}

inline bool isGroupMemory(const llvm::Value &Base) {
  return isFieldOfGroup(Base, offsetof(host_runtime::Group, StaticMemory)) ||
         isFieldOfGroup(Base, offsetof(host_runtime::Group, DynamicMemory));
}

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_HOST_SPLIT_GROUPFIELDS_H
