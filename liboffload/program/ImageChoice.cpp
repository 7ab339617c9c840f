// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "program/ImageChoice.h"

#include "program/CompilerModule.h"

namespace offload {

Expected<ChosenImage> prepareImage(const Settings &Config, StringRef Bytes,
                                   const ImageTarget &Target,
                                   StringRef DeviceName) {
  ChosenImage Chosen;
  if (Error Err = chooseImage(Bytes, Target, DeviceName).moveInto(Chosen.Given))
    return Err;
  if (!Chosen.Given->IsBitcode)
    return Chosen;
  Expected<CompilerModule> Compiler = CompilerModule::open();
  if (!Compiler)
    return Compiler.takeError();
  if (Error Err = Compiler->compile(
          Config, *Chosen.Given, Target, [&](StringRef Product) {
            return chooseImage(Product, Target, DeviceName)
                .moveInto(Chosen.Compiled);
          }))
    return withContext(std::move(Err), "compiling bitcode for {0}", DeviceName);
  return Chosen;
}

Expected<bool> hasSuitableImage(StringRef Bytes, const ImageTarget &Target) {
  std::unique_ptr<Image> Best;
  if (Error Err = chooseImage(Bytes, Target, "").moveInto(Best)) {
    if (codeOf(Err) != OL_ERRC_INVALID_BINARY)
      return Err;
    llvm::consumeError(std::move(Err));
    return false;
  }
  return !Best->IsBitcode ||
         !llvm::errorToBool(CompilerModule::open().takeError());
}

} // namespace offload
