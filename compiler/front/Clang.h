// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Turns C and C++ into the neutral form: unoptimised nvptx64 bitcode that calls
// the operations of <offload_operations.h>.

#ifndef OFFLOAD_COMPILER_FRONT_CLANG_H
#define OFFLOAD_COMPILER_FRONT_CLANG_H

#include "base/Toolchain.h"

#include "llvm/IR/Module.h"

#include <map>

namespace offload::compiler {

struct SourceOptions {
  std::string Path;
  /// What the rules for Make are to build.
  std::string Output;
  /// Passed to clang as they are.
  std::vector<std::string> Flags;
  unsigned OptLevel = 2;
  bool Debug = false;
};

/// Whose macros and built-ins the source sees. The host has NVIDIA's.
struct Dialect {
  enum { NVIDIA, AMD, Intel } Vendor = NVIDIA;
  std::string Processor = "sm_70";
  unsigned PTXVersion = 63;
  /// For AMD, as in 5.
  unsigned CodeObjectVersion = 0;
  /// Debug information is to hold no more than line numbers.
  bool WantsLinesOnly = false;
  /// For AMD: another source of the program has its built-ins or assembly.
  bool NeedsOwnRules = false;
};

class Clang {
public:
  Clang(SourceOptions Source, const Toolchain &Tools,
        const ScratchFolder &Scratch)
      : Source(std::move(Source)), Tools(Tools), Scratch(Scratch) {}

  /// A source that has AMD's built-ins or assembly gives amdgcn bitcode.
  llvm::Expected<std::unique_ptr<llvm::Module>>
  compile(const Dialect &For, llvm::LLVMContext &Context);

  /// Rules for Make.
  const std::string &dependencies() const { return Dependencies; }

private:
  using Words = std::vector<std::string>;

  llvm::Expected<Words> flagsFor(const Dialect &For);
  bool mayHaveAssembly(Words Flags);
  llvm::Expected<std::string> run(Words Flags, bool Quiet = false);
  llvm::Expected<std::unique_ptr<llvm::Module>>
  toModule(Words Flags, llvm::LLVMContext &Context, bool Quiet = false);

  const SourceOptions Source;
  const Toolchain &Tools;
  const ScratchFolder &Scratch;
  /// By their flags, since targets share them.
  std::map<Words, std::string> Results;
  std::string Dependencies;
};

} // namespace offload::compiler

#endif // OFFLOAD_COMPILER_FRONT_CLANG_H
