// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds and calls the optional module that compiles bitcode.

#ifndef OFFLOAD_PROGRAM_COMPILERMODULE_H
#define OFFLOAD_PROGRAM_COMPILERMODULE_H

#include "common/PluginInterface.h"
#include "image/CompilerABI.h"
#include "image/Image.h"
#include "support/Settings.h"

namespace offload {

class CompilerModule {
public:
  /// It is never closed. HOST_TOOL_NOT_FOUND says what to install.
  static Expected<CompilerModule> open();

  /// Calls \p Read with the image that \p Bitcode becomes for \p Target, whose
  /// family must take it, and whose processor is as in compiler_abi::Request.
  Error compile(const Settings &Config, const Image &Bitcode,
                const ImageTarget &Target,
                llvm::function_ref<Error(StringRef)> Read) const;

private:
  decltype(&offloadCompileV1) Compile = nullptr;
};

} // namespace offload

#endif // OFFLOAD_PROGRAM_COMPILERMODULE_H
