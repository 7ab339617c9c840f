// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Writes the instructions of one kernel.

#ifndef OFFLOAD_COMPILER_TARGETS_SPIRV_CODEWRITER_H
#define OFFLOAD_COMPILER_TARGETS_SPIRV_CODEWRITER_H

#include "neutral/Operations.h"
#include "targets/spirv/Assembler.h"

#include "llvm/IR/IntrinsicInst.h"

namespace offload::compiler::spirv {

/// The variables that kernels share.
struct Variables {
  llvm::DenseMap<const llvm::GlobalVariable *, Id> OfProgram;
  std::map<spv::BuiltIn, Id> BuiltIn;
};

class CodeWriter {
public:
  CodeWriter(Assembler &A, Variables &Shared) : A(A), Shared(Shared) {}

  /// Writes all blocks. \p Params are declared already, with their own types.
  llvm::Error write(llvm::Function &Kernel, llvm::ArrayRef<Id> Params);

  /// The shared variables that the kernel uses.
  llvm::SmallSetVector<Id, 8> Interface;
  bool UsesLanes = false;

private:
  // Instructions.cpp
  Id emit(spv::Op Opcode, Id Type, const Words &Operands);
  Id emit(spv::Op Opcode, llvm::Type *T, const Words &Operands) {
    return emit(Opcode, A.typeOf(T), Operands);
  }
  void emit(spv::Op Opcode, const Words &Operands);
  Id idOf(const llvm::Value *V);
  Id word(uint32_t Value) { return A.integer(32, Value); }
  /// \p Address, as a pointer to that type.
  Id pointerTo(Id Pointee, const llvm::Value *Address);
  Id widenTruth(Id Truth, unsigned Bits, bool IsSigned);
  Id narrowToTruth(Id Number, unsigned Bits);
  void writePrologue(llvm::Function &Kernel, llvm::ArrayRef<Id> Params);
  void writePhi(llvm::PHINode &Merged);
  void writeTerminator(llvm::Instruction &I);
  Id writeArithmetic(llvm::Instruction &I);
  Id writeCast(llvm::CastInst &I);
  Id writeAccess(llvm::Instruction &I);
  /// Gives 0 for an instruction without a result, and none if SPIR-V lacks it.
  std::optional<Id> writeInstruction(llvm::Instruction &I);

  // Calls of operations, intrinsics and maths, and atomics: Builtins.cpp
  Id builtIn(spv::BuiltIn Which);
  Id ballot(Id Vote);
  Id writeOperation(llvm::CallInst &Call, Op Which);
  std::optional<Id> writeCall(llvm::CallInst &Call);
  Id writeAtomic(llvm::Instruction &I);

  Assembler &A;
  Variables &Shared;
  llvm::DenseMap<const llvm::Value *, Id> Ids;
  /// The results that a phi has named before they were written.
  llvm::DenseMap<const llvm::Value *, Id> Promised;
};

} // namespace offload::compiler::spirv

#endif // OFFLOAD_COMPILER_TARGETS_SPIRV_CODEWRITER_H
