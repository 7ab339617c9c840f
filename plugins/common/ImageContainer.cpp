// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// OffloadBinary::create follows a record's offsets unchecked, so only LLVM's
// description of the layout is used here.

#include "common/ImageContainer.h"

#include "common/ByteRange.h"

#include "llvm/Object/OffloadBinary.h"

using llvm::object::OffloadBinary;

namespace offload {
namespace {

constexpr uint64_t MaxImageSize = uint64_t(16) << 30;

constexpr StringRef Magic = "\x10\xFF\x10\xAD";

Error damaged(const char *What) {
  return makeError(OL_ERRC_INVALID_BINARY,
                   "the image container is cut off or damaged: {0}", What);
}

std::optional<StringRef> stringAt(StringRef Record, uint64_t Offset) {
  size_t End = Record.find('\0', Offset);
  if (End == StringRef::npos)
    return std::nullopt;
  return Record.slice(Offset, End);
}

Expected<ContainedImage> readRecord(StringRef Record, uint64_t EntryOffset,
                                    size_t &ExpectedCount) {
  auto Entry = readAt<OffloadBinary::Entry>(Record, EntryOffset);
  if (!Entry)
    return damaged("an entry lies outside its record");
  auto Bytes = sliceAt(Record, Entry->ImageOffset, Entry->ImageSize);
  if (!Bytes)
    return damaged("an image lies outside its record");

  ContainedImage Image = {*Bytes, "", ""};
  for (uint64_t I = 0; I < Entry->NumStrings; ++I) {
    using Pair = OffloadBinary::StringEntry;
    auto Offsets = readAt<Pair>(Record, Entry->StringOffset + I * sizeof(Pair));
    if (!Offsets)
      return damaged("a string table lies outside its record");
    auto Key = stringAt(Record, Offsets->KeyOffset);
    auto Value = stringAt(Record, Offsets->ValueOffset);
    if (!Key || !Value)
      return damaged("a string lies outside its record");

    unsigned Format = 0;
    if (*Key == "triple")
      Image.Triple = *Value;
    else if (*Key == "arch")
      Image.Architecture = *Value;
    else if (*Key == "compile-opts")
      Image.CompileOptions = *Value;
    else if (*Key == "link-opts")
      Image.LinkOptions = *Value;
    else if (*Key == ContainerCountKey &&
             Value->getAsInteger(10, ExpectedCount))
      return damaged("its count of images is not a number");
    else if (*Key == ContainerFormatKey &&
             (Value->getAsInteger(10, Format) || Format > ContainerFormat))
      return makeError(OL_ERRC_INVALID_BINARY,
                       "the image container has format {0}, but this library "
                       "reads formats up to {1}",
                       Value->take_front(16), ContainerFormat);
  }
  return Image;
}

} // namespace

Expected<std::vector<ContainedImage>> unpackImages(StringRef Bytes) {
  if (Bytes.empty())
    return makeError(OL_ERRC_INVALID_BINARY, "the image is empty");
  if (Bytes.size() > MaxImageSize)
    return makeError(OL_ERRC_INVALID_BINARY,
                     "the image has {0} bytes, but the limit is {1}",
                     Bytes.size(), MaxImageSize);
  if (!Bytes.starts_with(Magic))
    return std::vector<ContainedImage>{{Bytes, "", ""}};

  std::vector<ContainedImage> Images;
  size_t ExpectedCount = 0;
  // Linkers pad the records that they join with zeros.
  for (; !Bytes.empty(); Bytes = Bytes.ltrim('\0')) {
    auto Header = readAt<OffloadBinary::Header>(Bytes, 0);
    if (!Header || !Bytes.starts_with(Magic))
      return damaged("a record has no header");
    if (Header->Version != 1)
      return makeError(OL_ERRC_INVALID_BINARY,
                       "the OffloadBinary has version {0}, but this library "
                       "reads version 1",
                       Header->Version);
    if (Header->Size < sizeof(*Header) || Header->Size > Bytes.size())
      return damaged("a record's size does not fit");
    Expected<ContainedImage> Image = readRecord(
        Bytes.take_front(Header->Size), Header->EntryOffset, ExpectedCount);
    if (!Image)
      return Image.takeError();
    Images.push_back(*Image);
    Bytes = Bytes.drop_front(Header->Size);
  }
  if (Images.size() < ExpectedCount)
    return damaged("its last images are missing");
  return Images;
}

} // namespace offload
