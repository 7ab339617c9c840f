// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "image/Formats.h"

#include "image/Bitcode.h"
#include "image/CUDAImage.h"
#include "image/CodeObject.h"
#include "image/CompilerABI.h"
#include "image/HostImage.h"
#include "image/ImageContainer.h"
#include "image/IntelImage.h"

#include "llvm/ADT/StringExtras.h"

namespace offload {
namespace {

struct Format {
  bool (*Recognizes)(StringRef Bytes);
  /// Takes aligned bytes. Gives so many of the images that suit the target
  /// best, or without one, all.
  Expected<ImageList> (*Read)(StringRef Bytes, const ImageTarget *Target,
                              size_t Most);
  /// The first part of the triple of the bitcode that it can be compiled from.
  StringRef BitcodeArchitecture;
  const char *BitcodeProduct = nullptr;
  /// Chooses among bitcode by its container's `arch`: higher is better.
  unsigned (*RankBitcode)(StringRef Processor, const ImageTarget &) = nullptr;
};

template <typename ImageT>
Expected<std::vector<ImageT>>
readSuitable(StringRef Bytes, const ImageTarget &Target, size_t Most) {
  if constexpr (requires { ImageT::readSuitable(Bytes, Target); })
    return ImageT::readSuitable(Bytes, Target, Most);
  else
    return asList(ImageT::read(Bytes, Target));
}

template <typename ImageT>
Expected<ImageList> readAs(StringRef Bytes, const ImageTarget *Target,
                           size_t Most) {
  std::vector<ImageT> Found;
  if (Error Err = (Target ? readSuitable<ImageT>(Bytes, *Target, Most)
                          : ImageT::readAll(Bytes))
                      .moveInto(Found))
    return Err;
  ImageList Images;
  for (ImageT &Read : Found)
    Images.push_back(std::make_unique<ImageT>(std::move(Read)));
  return Images;
}

/// In the order of ImageFamily.
constexpr Format Formats[] = {
    {HostImage::recognizes, readAs<HostImage>, "nvptx64",
     compiler_abi::HostImage},
    {CUDAImage::recognizes, readAs<CUDAImage>, "nvptx64", compiler_abi::PTX,
     CUDAImage::rankBitcode},
    {amdgpu::CodeObject::recognizes, readAs<amdgpu::CodeObject>, "amdgcn",
     compiler_abi::CodeObject, amdgpu::CodeObject::rankBitcode},
    {IntelImage::recognizes, readAs<IntelImage>, "no"}};

const Format &formatOf(ImageFamily Family) { return Formats[size_t(Family)]; }

Expected<ImageList> readCopy(const Format &As, const ContainedImage &Record,
                             const ImageTarget *Target = nullptr,
                             size_t Most = SIZE_MAX) {
  Image Whole;
  if (Error Err = Whole.keepCopy(Record.Bytes).moveInto(Whole.Bytes))
    return Err;
  Expected<ImageList> Images = As.Read(Whole.Bytes, Target, Most);
  if (!Images)
    return Images;
  const std::string Options =
      (Record.CompileOptions + " " + Record.LinkOptions).str();
  for (const std::unique_ptr<Image> &Read : *Images) {
    Read->Bytes = Whole.Bytes;
    Read->BuildOptions = StringRef(Options).trim();
    llvm::append_range(Read->Storage, Whole.Storage);
  }
  return Images;
}

Expected<std::unique_ptr<Image>> copyBitcode(StringRef Bytes) {
  auto Copy = std::make_unique<Image>();
  if (Error Err = Copy->keepCopy(Bytes).moveInto(Copy->Bytes))
    return Err;
  Expected<Bitcode> Source = Bitcode::read(Copy->Bytes);
  if (!Source)
    return Source.takeError();
  Copy->Code = Source->Bytes;
  Copy->Target = Source->Triple;
  Copy->IsBitcode = true;
  return Copy;
}

Expected<ImageList> readFor(const ImageTarget &Target,
                            const ContainedImage &Record, size_t Most) {
  const Format &Wanted = formatOf(Target.Family);
  if (Wanted.Recognizes(Record.Bytes))
    return readCopy(Wanted, Record, &Target, Most);
  if (!Bitcode::recognizes(Record.Bytes))
    return Record.Triple.empty()
               ? badImage("its format is not one of this backend's")
               : badImage("it is for {0}", Record.Triple.take_front(64));
  Expected<std::unique_ptr<Image>> Source = copyBitcode(Record.Bytes);
  if (Source && !bitcodeProduct((*Source)->Target, Target.Family))
    return badImage(
        "it is LLVM bitcode for {0}, but this backend takes {1} bitcode",
        (*Source)->Target, Wanted.BitcodeArchitecture);
  if (Source && Wanted.RankBitcode)
    (*Source)->Rank = Wanted.RankBitcode(Record.Architecture, Target);
  return asList(std::move(Source));
}

} // namespace

Expected<ImageList> suitableImages(StringRef Bytes, const ImageTarget &Target,
                                   StringRef DeviceName, size_t Most) {
  Expected<std::vector<ContainedImage>> Records = unpackImages(Bytes);
  if (!Records)
    return Records.takeError();
  std::multimap<std::pair<bool, unsigned>, std::unique_ptr<Image>,
                std::greater<>>
      ByMerit;
  std::vector<std::string> Reasons;
  for (const ContainedImage &Record : *Records) {
    ImageList Found;
    if (Error Err = readFor(Target, Record, Most).moveInto(Found)) {
      if (codeOf(Err) == OL_ERRC_OUT_OF_RESOURCES)
        return Err;
      Reasons.push_back(llvm::toString(std::move(Err)));
    }
    for (std::unique_ptr<Image> &Read : Found) {
      const std::pair Merit(!Read->IsBitcode, Read->Rank);
      ByMerit.emplace(Merit, std::move(Read));
      if (ByMerit.size() > Most)
        ByMerit.erase(std::prev(ByMerit.end()));
    }
  }
  ImageList Images;
  llvm::move(llvm::make_second_range(ByMerit), std::back_inserter(Images));
  if (!Images.empty())
    return Images;
  if (Reasons.size() == 1)
    return badImage("the image does not suit {0}: {1}", DeviceName,
                    Reasons.front());
  return badImage("none of the container's {0} images suits {1}: {2}",
                  Reasons.size(), DeviceName, llvm::join(Reasons, "; "));
}

bool holdsImageFor(StringRef Bytes, ImageFamily Family) {
  auto Records = llvm::expectedToStdOptional(unpackImages(Bytes));
  return Records && llvm::any_of(*Records, [&](const ContainedImage &Record) {
           if (!Bitcode::recognizes(Record.Bytes))
             return formatOf(Family).Recognizes(Record.Bytes);
           auto Source =
               llvm::expectedToStdOptional(Bitcode::read(Record.Bytes));
           return Source && bitcodeProduct(Source->Triple, Family);
         });
}

Expected<ImageList> readImages(StringRef Bytes) {
  Expected<std::vector<ContainedImage>> Records = unpackImages(Bytes);
  if (!Records)
    return Records.takeError();
  ImageList Images;
  for (const ContainedImage &Record : *Records) {
    if (Bitcode::recognizes(Record.Bytes))
      if (Error Err = copyBitcode(Record.Bytes).moveInto(Images.emplace_back()))
        return Err;
    for (const Format &Known : Formats) {
      if (!Known.Recognizes(Record.Bytes))
        continue;
      Expected<ImageList> Found = readCopy(Known, Record);
      if (!Found)
        return Found;
      llvm::move(*Found, std::back_inserter(Images));
      break;
    }
  }
  return Images;
}

const char *bitcodeProduct(StringRef Triple, ImageFamily Family) {
  const Format &Wanted = formatOf(Family);
  return Triple.split('-').first == Wanted.BitcodeArchitecture
             ? Wanted.BitcodeProduct
             : nullptr;
}

} // namespace offload
