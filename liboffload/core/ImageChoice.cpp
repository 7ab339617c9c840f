// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/ImageChoice.h"

#include "common/ImageContainer.h"
#include "core/CompilerModule.h"
#include "core/Runtime.h"

#include "llvm/ADT/StringExtras.h"

namespace offload {
namespace {

std::string describeForeign(const ContainedImage &Image) {
  if (Image.Triple.empty())
    return "its format is not one of this backend's";
  return "it is for " + Image.Triple.take_front(64).str();
}

Error checkBitcodeFor(const GenericPluginTy &Plugin, StringRef Bytes) {
  Expected<Bitcode> Source = Bitcode::read(Bytes);
  if (!Source || takesBitcode(Plugin, *Source))
    return Source.takeError();
  std::optional<BitcodeUseTy> Use = Plugin.bitcodeUse();
  return makeError(
      OL_ERRC_INVALID_BINARY,
      "it is LLVM bitcode for {0}, but this backend takes {1} bitcode",
      Source->Triple, Use ? Use->Architecture : "no");
}

Expected<ChosenImage> chooseBitcode(Device &Dev,
                                    ArrayRef<ContainedImage> Candidates) {
  if (Error Err = CompilerModule::open().takeError())
    return Err;
  const ContainedImage *Best = llvm::max_element(
      Candidates, [&](const ContainedImage &Left, const ContainedImage &Right) {
        return Dev.Native->rankBitcode(Left.Architecture) <
               Dev.Native->rankBitcode(Right.Architecture);
      });
  auto Copy = copyImage(Best->Bytes);
  if (!Copy)
    return Copy.takeError();
  return ChosenImage{std::move(*Copy), "", /*IsBitcode=*/true};
}

} // namespace

Expected<std::unique_ptr<llvm::MemoryBuffer>> copyImage(StringRef Bytes) {
  auto Copy = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(Bytes.size());
  if (!Copy)
    return makeError(OL_ERRC_OUT_OF_RESOURCES,
                     "there is no memory to copy an image of {0} bytes",
                     Bytes.size());
  llvm::copy(Bytes, Copy->getBufferStart());
  return Copy;
}

Expected<ChosenImage> chooseImage(Device &Dev, StringRef Bytes) {
  Expected<std::vector<ContainedImage>> Images = unpackImages(Bytes);
  if (!Images)
    return Images.takeError();

  ChosenImage Best;
  unsigned BestRank = 0;
  std::vector<std::string> Reasons;
  std::vector<ContainedImage> Compilable;
  for (const ContainedImage &Image : *Images) {
    if (Bitcode::recognizes(Image.Bytes)) {
      if (Error Err = checkBitcodeFor(*Dev.Owner.Plugin, Image.Bytes))
        Reasons.push_back(llvm::toString(std::move(Err)));
      else
        Compilable.push_back(Image);
      continue;
    }
    if (!Dev.Owner.Plugin->recognizes(Image.Bytes)) {
      Reasons.push_back(describeForeign(Image));
      continue;
    }
    auto Copy = copyImage(Image.Bytes);
    if (!Copy)
      return Copy.takeError();
    Expected<unsigned> Rank = Dev.Native->rankImage((*Copy)->getBuffer());
    if (!Rank) {
      Reasons.push_back(llvm::toString(Rank.takeError()));
    } else if (!Best.Copy || *Rank > BestRank) {
      std::string Options =
          (Image.CompileOptions + " " + Image.LinkOptions).str();
      Best = {std::move(*Copy), StringRef(Options).trim().str()};
      BestRank = *Rank;
    }
  }
  if (Best.Copy)
    return Best;
  if (!Compilable.empty())
    return chooseBitcode(Dev, Compilable);
  if (Reasons.size() == 1)
    return makeError(OL_ERRC_INVALID_BINARY, "the image does not suit {0}: {1}",
                     Dev.Label, Reasons.front());
  return makeError(OL_ERRC_INVALID_BINARY,
                   "none of the container's {0} images suits {1}: {2}",
                   Reasons.size(), Dev.Label, llvm::join(Reasons, "; "));
}

Expected<std::unique_ptr<llvm::MemoryBuffer>> compileBitcode(Device &Dev,
                                                             StringRef Bytes) {
  Expected<CompilerModule> Compiler = CompilerModule::open();
  if (!Compiler)
    return Compiler.takeError();
  auto Image = Compiler->compile(Dev.runtime().Config, Bytes, *Dev.Owner.Plugin,
                                 Dev.Info.BitcodeProcessor);
  if (Image)
    if (Error Err = Dev.Native->rankImage((*Image)->getBuffer()).takeError())
      return Err;
  return Image;
}

bool takesBitcode(const GenericPluginTy &Plugin, const Bitcode &Source) {
  std::optional<BitcodeUseTy> Use = Plugin.bitcodeUse();
  return Use && Use->Architecture == Source.architecture();
}

bool holdsImageFor(const GenericPluginTy &Plugin, StringRef Bytes) {
  auto Images = llvm::expectedToStdOptional(unpackImages(Bytes));
  return Images && llvm::any_of(*Images, [&](const ContainedImage &Image) {
           return Bitcode::recognizes(Image.Bytes)
                      ? !llvm::errorToBool(checkBitcodeFor(Plugin, Image.Bytes))
                      : Plugin.recognizes(Image.Bytes);
         });
}

} // namespace offload
