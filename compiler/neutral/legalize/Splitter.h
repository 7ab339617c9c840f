// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Replaces each value of some types with several values of simpler types.

#ifndef OFFLOAD_COMPILER_NEUTRAL_LEGALIZE_SPLITTER_H
#define OFFLOAD_COMPILER_NEUTRAL_LEGALIZE_SPLITTER_H

#include "base/IR.h"

namespace offload::compiler {

class Splitter {
public:
  virtual ~Splitter() = default;
  void run();

protected:
  using Parts = llvm::SmallVector<llvm::Value *, 4>;

  explicit Splitter(llvm::Function &F)
      : F(F), Layout(F.getDataLayout()), B(F.getContext()) {}

  virtual bool isSplit(const llvm::Type &T) const = 0;
  virtual llvm::SmallVector<llvm::Type *> partTypesOf(llvm::Type *T) const = 0;
  virtual Parts splitConstant(llvm::Constant &C) const = 0;
  /// For an instruction with a result or an operand that is split. Gives the
  /// parts of its result, or none to leave it as it is.
  virtual std::optional<Parts> split(llvm::Instruction &I) = 0;

  /// A value that is not split is its own only part.
  Parts partsOf(llvm::Value *V) const;
  /// For a select whose condition is not split, or a freeze.
  Parts splitMove(llvm::Instruction &I);

  llvm::Function &F;
  const llvm::DataLayout &Layout;
  llvm::IRBuilder<> B;

private:
  llvm::DenseMap<llvm::Value *, Parts> Known;
};

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_NEUTRAL_LEGALIZE_SPLITTER_H
