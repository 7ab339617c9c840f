// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How each value of a region changes from a work-item to its neighbour along x,
// given that they take the same branches.
//
// Some strides hold only while no boundary lies among the neighbours: those of
// an extension, a mask, a minimum or a comparison. Such an instruction is
// trusted if a branch or a consecutive access needs it, and is checked when
// run.

#ifndef OFFLOAD_COMPILER_HOST_SPLIT_STRIDES_H
#define OFFLOAD_COMPILER_HOST_SPLIT_STRIDES_H

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/IRBuilder.h"

namespace offload::compiler {

/// An access that only some work-items make, as PredicatePass writes it.
struct Access {
  explicit Access(llvm::Instruction &LoadOrStore);

  llvm::Value *Address;
  /// Null if all make it.
  llvm::Value *Condition = nullptr;
  llvm::Type *Element;
};

/// Marks the variable that the other work-items use instead.
constexpr llvm::StringLiteral DummyMetadata = "offload.dummy";

class Strides {
public:
  /// For \p Count neighbours.
  Strides(llvm::Function &F, unsigned Count);

  /// In the arithmetic of its type, or in bytes. None if it is irregular.
  std::optional<int64_t> of(const llvm::Value &V) const;
  bool isUniform(const llvm::Value &V) const { return of(V) == 0; }
  bool isConsecutive(const Access &Made) const;

  bool needsCheck(const llvm::Instruction &I) const {
    return Trusted.contains(&I);
  }
  /// Whether the stride of \p I holds, from the first neighbour's operands.
  llvm::Value *emitCheck(llvm::IRBuilder<> &B, const llvm::Instruction &I,
                         llvm::ArrayRef<llvm::Value *> Operands) const;

private:
  void solve();
  std::optional<int64_t> derive(const llvm::Instruction &I) const;
  std::optional<int64_t> deriveExactly(const llvm::Instruction &I) const;
  /// If \p I can be checked: the operand that has a stride.
  std::optional<unsigned> checkedOperand(const llvm::Instruction &I) const;
  void keepNeededTrust();

  const llvm::DataLayout &Layout;
  const unsigned Count;
  const llvm::Value *X;
  std::vector<llvm::Instruction *> Order;
  llvm::DenseMap<const llvm::Value *, std::optional<int64_t>> Found;
  llvm::DenseSet<const llvm::Instruction *> Trusted;
};

/// What the terminator chooses by, or gives; null if there is no choice.
llvm::Value *decisionOf(llvm::Instruction &Terminator);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_HOST_SPLIT_STRIDES_H
