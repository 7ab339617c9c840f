// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "core/ImageChoice.h"

#include "common/ImageContainer.h"
#include "core/Platform.h"

#include "llvm/ADT/StringExtras.h"

namespace offload {
namespace {

std::string describeForeign(const ContainedImage &Image) {
  if (Image.Bytes.starts_with("BC\xC0\xDE"))
    return "it is LLVM bitcode, which this library does not compile; build "
           "the source with offload-compile";
  if (Image.Triple.empty())
    return "its format is not one of this backend's";
  return "it is for " + Image.Triple.take_front(64).str();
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
  for (const ContainedImage &Image : *Images) {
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
  if (Reasons.size() == 1)
    return makeError(OL_ERRC_INVALID_BINARY, "the image does not suit {0}: {1}",
                     Dev.Label, Reasons.front());
  return makeError(OL_ERRC_INVALID_BINARY,
                   "none of the container's {0} images suits {1}: {2}",
                   Reasons.size(), Dev.Label, llvm::join(Reasons, "; "));
}

bool holdsImageFor(const GenericPluginTy &Plugin, StringRef Bytes) {
  auto Images = llvm::expectedToStdOptional(unpackImages(Bytes));
  return Images && llvm::any_of(*Images, [&](const ContainedImage &Image) {
           return Plugin.recognizes(Image.Bytes);
         });
}

} // namespace offload
