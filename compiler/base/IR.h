// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Small ways to look at IR and to change it, which all stages use.

#ifndef OFFLOAD_COMPILER_BASE_IR_H
#define OFFLOAD_COMPILER_BASE_IR_H

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace offload::compiler {

/// NVPTX's numbers, which AMDGPU shares.
enum AddressSpace : unsigned {
  Flat = 0,
  Global = 1,
  Local = 3,
  ReadOnly = 4,
  Private = 5
};

bool isKernel(const llvm::Function &F);
llvm::SmallVector<llvm::Function *> kernelsOf(llvm::Module &M);

/// Quoted and demangled, for a message.
std::string describe(const llvm::GlobalValue &Symbol);

/// An error for the kernel's author, behind the place in the source.
llvm::Error refuse(const llvm::Instruction &At, const llvm::Twine &Reason);
/// The same, at an instruction that uses the symbol.
llvm::Error refuse(const llvm::GlobalValue &Used, const llvm::Twine &Reason);

using InstructionTest = llvm::function_ref<bool(const llvm::Instruction &)>;

/// A list that stays as it is while the function changes.
template <typename T = llvm::Instruction>
llvm::SmallVector<T *> allOf(llvm::Function &F) {
  llvm::SmallVector<T *> Found;
  for (llvm::Instruction &I : instructions(F))
    if (auto *Wanted = llvm::dyn_cast<T>(&I))
      Found.push_back(Wanted);
  return Found;
}

/// The direct calls of a function, which may be null.
llvm::SmallVector<llvm::CallInst *> callsOf(llvm::Function *F);

/// Also through constant expressions.
llvm::SmallVector<llvm::Instruction *>
instructionsUsing(const llvm::Constant &Used);

using FunctionSet = llvm::SmallSetVector<llvm::Function *, 8>;

FunctionSet functionsUsing(const llvm::Constant *Used);

/// Who may call whom. A call through a pointer may reach any function whose
/// address is taken.
class Callers {
public:
  explicit Callers(llvm::Module &M);
  /// These functions, and all from which calls may lead to one of them.
  FunctionSet reaching(FunctionSet Ends) const;

private:
  FunctionSet CallingThroughPointers;
};

/// Whether nothing is written through the pointer, and it does not escape.
bool isOnlyRead(const llvm::Value &Pointer);

/// Or remainder.
inline bool isSignedDivision(const llvm::Instruction &I) {
  return I.getOpcode() == llvm::Instruction::SDiv ||
         I.getOpcode() == llvm::Instruction::SRem;
}

/// The memory that a pointer is sure to point into, or else Flat.
AddressSpace spaceOf(const llvm::Value *Pointer);

/// \p T with each scalar in it changed. A struct that changes loses its name.
llvm::Type *mapScalars(llvm::Type *T,
                       llvm::function_ref<llvm::Type *(llvm::Type *)> Change);

/// Has a copy of \p I run in its place if the condition holds, and gives it.
llvm::Instruction &copyIf(llvm::Value *Condition, llvm::Instruction &I);

void replace(llvm::Instruction &Old, llvm::Value *New);

/// Adds a variable to the start of the builder's function.
llvm::AllocaInst *addVariable(llvm::IRBuilderBase &B, llvm::Type *T,
                              llvm::MaybeAlign Alignment = {});

/// Calls a function, which it declares by these types if it is new.
llvm::CallInst *callNamed(llvm::IRBuilderBase &B, const llvm::Twine &Name,
                          llvm::Type *Result,
                          llvm::ArrayRef<llvm::Value *> Args = {});

llvm::Function &copyOf(llvm::Function &F);

/// Makes a declaration an internal function, and gives its empty first block.
llvm::BasicBlock *startDefinition(llvm::Function &Declared);

/// Moves all but the parameters' uses to a function of another type, and the
/// attributes of those parameters that keep their type. \p Old stays, empty.
llvm::Function &moveBody(llvm::Function &Old, llvm::FunctionType *NewType);

/// Gives a function and its parameters other types. Their uses must follow.
llvm::Function &retype(llvm::Function &Old, llvm::FunctionType *NewType);

/// Gives the function that replaces \p Old. Its calls must follow.
llvm::Function &appendParameter(llvm::Function &Old, llvm::Type *Added);
/// Gives the call that replaces \p Old.
llvm::CallInst &appendArgument(llvm::CallInst &Old, llvm::Value *Added);

/// Drops \p I and what follows it in its block, and returns there.
llvm::ReturnInst &returnInstead(llvm::Instruction &I);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_BASE_IR_H
