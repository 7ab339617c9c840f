// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// OffloadBinary::create follows a record's offsets unchecked, so only LLVM's
// description of the layout is used here.

#include "image/ImageContainer.h"

#include "image/ByteRange.h"
#include "image/Image.h"

#include "llvm/Object/OffloadBinary.h"

using llvm::object::OffloadBinary;

namespace offload {
namespace {

constexpr uint64_t MaxImageSize = uint64_t(16) << 30;

constexpr StringRef ContainerMagic = "\x10\xFF\x10\xAD";

// Version 2, of LLVM 23, has several entries in a record: their count replaces
// the header's EntrySize. It also gives the size of each string's value.
constexpr uint32_t NewestVersion = 2;
/// In an entry's flags: it has strings, but no image.
constexpr uint32_t OnlyMetadata = 1;

Error damagedContainer(const char *What) {
  return badImage("the image container is cut off or damaged: {0}", What);
}

std::optional<StringRef> stringAt(StringRef Record, uint64_t Offset) {
  size_t End = Record.find('\0', Offset);
  if (End == StringRef::npos)
    return std::nullopt;
  return Record.slice(Offset, End);
}

Expected<ContainedImage> readEntry(StringRef Record, uint32_t Version,
                                   const OffloadBinary::Entry &Entry,
                                   size_t &ExpectedCount) {
  auto Bytes = sliceAt(Record, Entry.ImageOffset, Entry.ImageSize);
  if (!Bytes)
    return damagedContainer("an image lies outside its record");

  ContainedImage Found = {*Bytes, "", ""};
  using Pair = OffloadBinary::StringEntry;
  const uint64_t Stride = sizeof(Pair) + (Version == 1 ? 0 : sizeof(uint64_t));
  for (uint64_t I = 0; I < Entry.NumStrings; ++I) {
    auto Fields = sliceAt(Record, Entry.StringOffset + I * Stride, Stride);
    if (!Fields)
      return damagedContainer("a string table lies outside its record");
    const Pair Offsets = *readAt<Pair>(*Fields, 0);
    const auto Size = readAt<uint64_t>(*Fields, sizeof(Pair));
    auto Key = stringAt(Record, Offsets.KeyOffset);
    auto Value = Size ? sliceAt(Record, Offsets.ValueOffset, *Size)
                      : stringAt(Record, Offsets.ValueOffset);
    if (!Key || !Value)
      return damagedContainer("a string lies outside its record");

    unsigned Format = 0;
    if (*Key == "triple")
      Found.Triple = *Value;
    else if (*Key == "arch")
      Found.Architecture = *Value;
    else if (*Key == "compile-opts")
      Found.CompileOptions = *Value;
    else if (*Key == "link-opts")
      Found.LinkOptions = *Value;
    else if (*Key == ContainerCountKey &&
             Value->getAsInteger(10, ExpectedCount))
      return damagedContainer("its count of images is not a number");
    else if (*Key == ContainerFormatKey &&
             (Value->getAsInteger(10, Format) || Format > ContainerFormat))
      return badImage("the image container has format {0}, but this library "
                      "reads formats up to {1}",
                      Value->take_front(16), ContainerFormat);
  }
  return Found;
}

Error readRecord(StringRef Record, const OffloadBinary::Header &Header,
                 std::vector<ContainedImage> &Images, size_t &ExpectedCount) {
  using Entry = OffloadBinary::Entry;
  const uint64_t NumEntries = Header.Version == 1 ? 1 : Header.EntrySize;
  // Entries that shared their parts could make a short record much work.
  uint64_t Used = 0;
  for (uint64_t I = 0; I < NumEntries; ++I) {
    auto Next = readAt<Entry>(Record, Header.EntryOffset + I * sizeof(Entry));
    if (!Next)
      return damagedContainer("an entry lies outside its record");
    Expected<ContainedImage> Found =
        readEntry(Record, Header.Version, *Next, ExpectedCount);
    if (!Found)
      return Found.takeError();
    Used +=
        Next->ImageSize + Next->NumStrings * sizeof(OffloadBinary::StringEntry);
    if (Used > Record.size())
      return damagedContainer("its entries overlap");
    if (Header.Version == 1 || (Next->Flags & OnlyMetadata) == 0)
      Images.push_back(*Found);
  }
  return Error::success();
}

} // namespace

Expected<std::vector<ContainedImage>> unpackImages(StringRef Bytes) {
  if (Bytes.empty())
    return badImage("the image is empty");
  if (Bytes.size() > MaxImageSize)
    return badImage("the image has {0} bytes, but the limit is {1}",
                    Bytes.size(), MaxImageSize);
  if (!Bytes.starts_with(ContainerMagic))
    return std::vector<ContainedImage>{{Bytes, "", ""}};

  std::vector<ContainedImage> Images;
  size_t ExpectedCount = 0;
  // Linkers pad the records that they join with zeros.
  for (; !Bytes.empty(); Bytes = Bytes.ltrim('\0')) {
    auto Header = readAt<OffloadBinary::Header>(Bytes, 0);
    if (!Header || !Bytes.starts_with(ContainerMagic))
      return damagedContainer("a record has no header");
    if (Header->Version == 0 || Header->Version > NewestVersion)
      return badImage("the OffloadBinary has version {0}, but this library "
                      "reads versions up to {1}",
                      Header->Version, NewestVersion);
    if (Header->Size < sizeof(*Header) || Header->Size > Bytes.size())
      return damagedContainer("a record's size does not fit");
    if (Error Err = readRecord(Bytes.take_front(Header->Size), *Header, Images,
                               ExpectedCount))
      return Err;
    Bytes = Bytes.drop_front(Header->Size);
  }
  if (Images.size() < ExpectedCount)
    return damagedContainer("its last images are missing");
  if (Images.empty())
    return badImage("the container holds no image");
  return Images;
}

} // namespace offload
