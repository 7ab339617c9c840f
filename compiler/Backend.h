// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// LLVM's optimiser and code generator for one target.

#ifndef OFFLOAD_COMPILER_BACKEND_H
#define OFFLOAD_COMPILER_BACKEND_H

#include "llvm/IR/PassManager.h"
#include "llvm/Support/CodeGen.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace offload::compiler {

class Backend {
public:
  static llvm::Expected<Backend> create(llvm::StringRef Triple,
                                        llvm::StringRef Processor,
                                        llvm::StringRef Features,
                                        unsigned OptLevel);

  /// Makes the module, and each of its functions, one for this target.
  void adopt(llvm::Module &M) const;
  /// \p Passes is written as for opt.
  void run(llvm::Module &M, llvm::StringRef Passes) const;
  void run(llvm::Function &F, llvm::StringRef Passes) const;
  /// Gives false if the pass has changed nothing.
  template <typename PassTy, typename = decltype(PassTy::name())>
  bool run(llvm::Function &F, PassTy Pass) const {
    llvm::FunctionPassManager Manager;
    Manager.addPass(std::move(Pass));
    return runAll(F, Manager);
  }
  llvm::Error optimize(llvm::Module &M) const;
  llvm::Expected<std::string> emit(llvm::Module &M,
                                   llvm::CodeGenFileType Type) const;

private:
  Backend(std::shared_ptr<llvm::TargetMachine> Machine, unsigned OptLevel)
      : Machine(std::move(Machine)), OptLevel(OptLevel) {}

  bool runAll(llvm::Function &F, llvm::FunctionPassManager &Passes) const;

  std::shared_ptr<llvm::TargetMachine> Machine;
  unsigned OptLevel;
};

/// Moves the definitions of \p Library, or those that \p M needs, into it.
llvm::Error linkInto(llvm::Module &M, std::unique_ptr<llvm::Module> Library,
                     bool OnlyNeeded);

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_BACKEND_H
