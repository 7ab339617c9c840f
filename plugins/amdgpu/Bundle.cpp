// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads the files of clang-offload-bundler, in which HIP keeps a code object
// for each GPU.

#include "amdgpu/CodeObject.h"
#include "common/ByteRange.h"
#include "common/ELFImage.h"

#include <zstd.h>

namespace offload::amdgpu {
namespace {

constexpr StringRef BundleMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr StringRef CompressedMagic = "CCOB";
constexpr uint64_t MaxUnpackedSize = uint64_t(4) << 30;
/// A block of zstd has at least 4 bytes, and gives at most 128 KiB.
constexpr uint64_t MaxExpansion = ZSTD_BLOCKSIZE_MAX / 4;

struct EntryHeader {
  uint64_t Offset, Size, NameSize;
};

Error damagedBundle(const char *What) {
  return makeError(OL_ERRC_INVALID_BINARY,
                   "the offload bundle is cut off or damaged: {0}", What);
}

Expected<std::shared_ptr<llvm::WritableMemoryBuffer>> newBuffer(size_t Size) {
  if (auto Made = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(Size))
    return std::shared_ptr(std::move(Made));
  return makeError(OL_ERRC_OUT_OF_RESOURCES,
                   "there is no memory to unpack {0} bytes", Size);
}

Expected<std::shared_ptr<llvm::WritableMemoryBuffer>>
decompress(StringRef Bytes) {
  // Each version has wider sizes, which the frame repeats.
  constexpr size_t HeaderSizes[] = {20, 24, 32};
  constexpr uint16_t Zstandard = 1;
  uint16_t Version = readAt<uint16_t>(Bytes, 4).value_or(0);
  if (Version < 1 || Version > std::size(HeaderSizes))
    return damagedBundle("its version is unknown");
  if (readAt<uint16_t>(Bytes, 6) != Zstandard)
    return makeError(OL_ERRC_INVALID_BINARY,
                     "the offload bundle is compressed, but not with zstd");
  StringRef Frame = Bytes.substr(HeaderSizes[Version - 1]);
  size_t PackedSize =
      ZSTD_findFrameCompressedSize(Frame.bytes_begin(), Frame.size());
  uint64_t Size = ZSTD_getFrameContentSize(Frame.bytes_begin(), Frame.size());
  if (ZSTD_isError(PackedSize) || Size > MaxUnpackedSize ||
      Size / MaxExpansion > PackedSize)
    return damagedBundle("its compressed data does not fit");
  auto Unpacked = newBuffer(Size);
  if (Unpacked && ZSTD_decompress((*Unpacked)->getBufferStart(), Size,
                                  Frame.bytes_begin(), PackedSize) != Size)
    return damagedBundle("it does not decompress");
  return Unpacked;
}

} // namespace

bool isBundle(StringRef Bytes) {
  return Bytes.starts_with(BundleMagic) || Bytes.starts_with(CompressedMagic);
}

Expected<std::vector<CodeObject>> unpackBundle(StringRef Bytes) {
  std::shared_ptr<llvm::WritableMemoryBuffer> Unpacked;
  if (Bytes.starts_with(CompressedMagic)) {
    if (Error Err = decompress(Bytes).moveInto(Unpacked))
      return Err;
    Bytes = {Unpacked->getBufferStart(), Unpacked->getBufferSize()};
  }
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
    std::shared_ptr<llvm::WritableMemoryBuffer> Storage = Unpacked;
    if (Entry->Offset % 8 != 0) {
      if (Error Err = newBuffer(Code->size()).moveInto(Storage))
        return Err;
      llvm::copy(*Code, Storage->getBufferStart());
      Code = {Storage->getBufferStart(), Code->size()};
    }
    Found.push_back({*Code, std::move(Storage)});
  }
  if (Found.empty())
    return makeError(OL_ERRC_INVALID_BINARY,
                     "the offload bundle holds no code object for an AMD GPU");
  return Found;
}

} // namespace offload::amdgpu
