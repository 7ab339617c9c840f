// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds and calls the optional module that compiles bitcode.

#ifndef OFFLOAD_CORE_COMPILERMODULE_H
#define OFFLOAD_CORE_COMPILERMODULE_H

#include "common/CompilerABI.h"
#include "common/PluginInterface.h"

#include "llvm/Support/MemoryBuffer.h"

namespace offload {

class CompilerModule {
public:
  /// It is never closed. HOST_TOOL_NOT_FOUND says what to install.
  static Expected<CompilerModule> open();

  /// Gives an aligned image of the kind that \p Plugin wants, which must take
  /// the bitcode. \p Processor is as in compiler_abi::Request.
  Expected<std::unique_ptr<llvm::MemoryBuffer>>
  compile(const Settings &Config, StringRef Bytes,
          const GenericPluginTy &Plugin, const std::string &Processor) const;

private:
  decltype(&offloadCompileV1) Compile = nullptr;
};

} // namespace offload

#endif // OFFLOAD_CORE_COMPILERMODULE_H
