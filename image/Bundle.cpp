// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads the files of clang-offload-bundler, in which HIP keeps a code object
// for each GPU.

#include "image/ByteRange.h"
#include "image/CodeObject.h"
#include "image/Compression.h"
#include "image/ELFImage.h"

namespace offload::amdgpu {
namespace {

constexpr StringRef BundleMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr StringRef CompressedMagic = "CCOB";

struct EntryHeader {
  uint64_t Offset, Size, NameSize;
};

Error damagedBundle(const char *What) {
  return badImage("the offload bundle is cut off or damaged: {0}", What);
}

Expected<StringRef> decompressBundle(StringRef Bytes, Image &Keeper) {
  // Each version has wider sizes, which the frame repeats.
  constexpr size_t HeaderSizes[] = {20, 24, 32};
  constexpr uint16_t Zstandard = 1;
  uint16_t Version = readAt<uint16_t>(Bytes, 4).value_or(0);
  if (Version < 1 || Version > std::size(HeaderSizes))
    return damagedBundle("its version is unknown");
  if (readAt<uint16_t>(Bytes, 6) != Zstandard)
    return badImage("the offload bundle is compressed, but not with zstd");
  Expected<StringRef> Unpacked =
      decompress(Compression::Zstandard, Bytes.substr(HeaderSizes[Version - 1]),
                 std::nullopt, Keeper);
  if (!Unpacked)
    return withContext(Unpacked.takeError(), "the offload bundle");
  return Unpacked;
}

} // namespace

bool isBundle(StringRef Bytes) {
  return Bytes.starts_with(BundleMagic) || Bytes.starts_with(CompressedMagic);
}

Expected<std::vector<CodeObject>> unpackBundle(StringRef Bytes) {
  Image Whole;
  if (Bytes.starts_with(CompressedMagic))
    if (Error Err = decompressBundle(Bytes, Whole).moveInto(Bytes))
      return Err;
  std::optional<uint64_t> Count = readAt<uint64_t>(Bytes, BundleMagic.size());
  if (!Count || !Bytes.starts_with(BundleMagic))
    return damagedBundle("it has no header");

  std::vector<CodeObject> Found;
  uint64_t Next = BundleMagic.size() + sizeof(*Count), Total = 0;
  for (uint64_t I = 0; I < *Count; ++I) {
    auto Entry = readAt<EntryHeader>(Bytes, Next);
    std::optional<StringRef> Code;
    if (Entry && sliceAt(Bytes, Next + sizeof(*Entry), Entry->NameSize))
      Code = sliceAt(Bytes, Entry->Offset, Entry->Size);
    if (!Code || (Total += Code->size()) > Bytes.size())
      return damagedBundle("its entries do not fit in it");
    Next += sizeof(*Entry) + Entry->NameSize;
    // A code object names its target itself, and the loader goes by that.
    if (ELFImage::machineOf(*Code) != llvm::ELF::EM_AMDGPU)
      continue;
    CodeObject &Object = Found.emplace_back();
    Object.Code = *Code;
    Object.Storage = Whole.Storage;
    if (Entry->Offset % 8 != 0)
      if (Error Err = Object.keepCopy(*Code).moveInto(Object.Code))
        return Err;
  }
  if (Found.empty())
    return badImage("the offload bundle holds no code object for an AMD GPU");
  return Found;
}

} // namespace offload::amdgpu
