// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "program/ImageChoice.h"

#include "program/CompilerModule.h"

namespace offload {

namespace {

Error compileIfBitcode(const Settings &Config, const ImageTarget &Target,
                       StringRef DeviceName, ChosenImage &Chosen) {
  if (!Chosen.Given->IsBitcode)
    return Error::success();
  Expected<CompilerModule> Compiler = CompilerModule::open();
  if (!Compiler)
    return Compiler.takeError();
  auto Read = [&](StringRef Product) {
    Expected<ImageList> Best = suitableImages(Product, Target, DeviceName);
    if (Best)
      Chosen.Compiled = std::move(Best->front());
    return Best.takeError();
  };
  return withContext(Compiler->compile(Config, *Chosen.Given, Target, Read),
                     "compiling bitcode for {0}", DeviceName);
}

} // namespace

Expected<ChosenImage>
loadBestImage(const Settings &Config, StringRef Bytes,
              const ImageTarget &Target, StringRef DeviceName,
              llvm::function_ref<Error(const Image &)> Load) {
  auto Try = [&](std::unique_ptr<Image> &Given) -> Expected<ChosenImage> {
    ChosenImage Chosen = {std::move(Given)};
    if (Error Err = compileIfBitcode(Config, Target, DeviceName, Chosen))
      return Err;
    if (Error Err = Load(Chosen.code()))
      return Err;
    return Chosen;
  };
  ImageList Images;
  if (Error Err = suitableImages(Bytes, Target, DeviceName).moveInto(Images))
    return Err;
  Expected<ChosenImage> Best = Try(Images.front());
  if (Best)
    return Best;
  Error Refusal = Best.takeError();
  // Only now the others, since a fatbin's may be large and compressed.
  if (codeOf(Refusal) != OL_ERRC_INVALID_BINARY ||
      llvm::errorToBool(
          suitableImages(Bytes, Target, DeviceName, SIZE_MAX).moveInto(Images)))
    return Refusal;
  for (std::unique_ptr<Image> &Given : llvm::drop_begin(Images)) {
    Expected<ChosenImage> Other = Try(Given);
    Error Err = Other.takeError();
    if (Err && scopeOf(Err) == ErrorScope::Call) {
      llvm::consumeError(std::move(Err));
      continue;
    }
    llvm::consumeError(std::move(Refusal));
    return Err ? Expected<ChosenImage>(std::move(Err)) : std::move(Other);
  }
  return Refusal;
}

Expected<bool> hasSuitableImage(StringRef Bytes, const ImageTarget &Target) {
  ImageList Best;
  if (Error Err = suitableImages(Bytes, Target, "").moveInto(Best)) {
    if (codeOf(Err) != OL_ERRC_INVALID_BINARY)
      return Err;
    llvm::consumeError(std::move(Err));
    return false;
  }
  return !Best.front()->IsBitcode ||
         !llvm::errorToBool(CompilerModule::open().takeError());
}

} // namespace offload
