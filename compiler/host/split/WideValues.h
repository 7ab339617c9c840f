// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The values of several neighbouring work-items, and the instructions that make
// them. A value with a stride is held as the first neighbour's, and any other
// as a vector.

#ifndef OFFLOAD_COMPILER_HOST_SPLIT_WIDEVALUES_H
#define OFFLOAD_COMPILER_HOST_SPLIT_WIDEVALUES_H

#include "host/split/Strides.h"

namespace offload::compiler {

class WideValues {
public:
  enum class Way {
    Dropped, ///< A hint.
    Once,
    AsVector,
    OneByOne,
  };

  WideValues(llvm::IRBuilder<> &B, const Strides &Steps, unsigned Count)
      : B(B), Steps(Steps), Count(Count) {}

  Way wayOf(llvm::Instruction &I) const;
  /// For what is neither a phi nor a terminator.
  void emit(llvm::Instruction &I);
  void define(llvm::Value &Original, llvm::Value &Wide) {
    Held[&Original] = &Wide;
  }

  llvm::Type *heldTypeOf(const llvm::Value &V) const;
  llvm::Value *held(llvm::Value &V) const {
    return llvm::isa<llvm::Instruction>(V) ? Held.at(&V) : &V;
  }
  llvm::Value *vectorOf(llvm::Value &V);
  /// \p First moved on by \p Lanes, an integer or a vector of them, strides.
  llvm::Value *stepped(llvm::Value *First, int64_t Stride, llvm::Value *Lanes);

private:
  llvm::Value *laneOf(llvm::Value &V, unsigned Lane, unsigned Depth = 0);
  bool comesFromStrides(const llvm::Value &V, unsigned Depth) const;
  llvm::Instruction *
  copy(const llvm::Instruction &I,
       llvm::function_ref<llvm::Value *(llvm::Use &)> OperandOf);
  llvm::Value *emitOnce(llvm::Instruction &I);
  llvm::Value *emitAccess(llvm::Instruction &I);
  llvm::Value *emitVector(llvm::Instruction &I);
  llvm::Value *emitOneByOne(llvm::Instruction &I);

  llvm::IRBuilder<> &B;
  const Strides &Steps;
  const unsigned Count;
  llvm::DenseMap<const llvm::Value *, llvm::Value *> Held;
};

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_HOST_SPLIT_WIDEVALUES_H
