// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Picks the best cubin or PTX text out of a fatbin, which may be compressed.

#include "common/ByteRange.h"
#include "cuda/CUDAImage.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <lz4.h>
#include <zstd.h>

namespace offload {
namespace {

constexpr uint32_t Magic = 0xBA55ED50;
/// As much as LZ4 can take, and far above any real module.
constexpr uint64_t MaxUnpackedSize = LZ4_MAX_INPUT_SIZE;

struct FileHeader {
  uint32_t Magic;
  uint16_t Version;
  uint16_t HeaderSize;
  uint64_t EntriesSize;
};

struct EntryHeader {
  enum : uint16_t { PTX = 1, Cubin = 2 };
  enum : uint64_t { LZ4 = 0x2000, Zstandard = 0x8000 };

  uint16_t Kind;
  uint16_t Version;
  uint32_t HeaderSize;
  uint64_t PaddedSize;
  uint32_t CompressedSize;
  uint32_t Unused1[2];
  uint32_t Target;
  uint32_t Unused2[2];
  uint64_t Flags;
  uint64_t Unused3;
  uint64_t UnpackedSize;
};

struct Entry {
  unsigned rank() const { return rankOf(isCubin(), Header.Target); }
  bool isCubin() const { return Header.Kind == EntryHeader::Cubin; }

  EntryHeader Header;
  StringRef Payload;
};

Error damaged(const char *What) {
  return makeError(OL_ERRC_INVALID_BINARY,
                   "the fatbin is cut off or damaged: {0}", What);
}

Expected<std::vector<Entry>> readEntries(StringRef Bytes) {
  auto File = readAt<FileHeader>(Bytes, 0);
  std::optional<StringRef> Rest;
  if (File)
    Rest = sliceAt(Bytes, File->HeaderSize, File->EntriesSize);
  if (!Rest)
    return damaged("it is shorter than its header says");

  std::vector<Entry> Entries;
  while (!Rest->empty()) {
    auto Header = readAt<EntryHeader>(*Rest, 0);
    std::optional<StringRef> Payload;
    if (Header && Header->HeaderSize >= sizeof(EntryHeader))
      Payload = sliceAt(*Rest, Header->HeaderSize, Header->PaddedSize);
    if (!Payload)
      return damaged("an entry runs past its end");
    if (Header->Kind == EntryHeader::PTX || Header->Kind == EntryHeader::Cubin)
      Entries.push_back({*Header, *Payload});
    Rest = Rest->drop_front(Header->HeaderSize + Header->PaddedSize);
  }
  return Entries;
}

/// The most that compressed bytes can hold.
uint64_t mostFrom(const EntryHeader &Header, StringRef Compressed) {
  constexpr uint64_t BestLZ4Ratio = 255;
  if ((Header.Flags & EntryHeader::Zstandard) == 0)
    return Compressed.size() * BestLZ4Ratio;
  uint64_t Stated =
      ZSTD_getFrameContentSize(Compressed.data(), Compressed.size());
  return Stated == ZSTD_CONTENTSIZE_ERROR ? 0 : Stated;
}

/// Also a plain entry is copied, since it may not be aligned.
Expected<StringRef> unpack(const Entry &Packed, CUDAImage &Image) {
  const EntryHeader &Header = Packed.Header;
  bool IsPlain =
      (Header.Flags & (EntryHeader::LZ4 | EntryHeader::Zstandard)) == 0;
  size_t Size = IsPlain ? Packed.Payload.size() : Header.UnpackedSize;
  StringRef From = Packed.Payload.take_front(
      std::min<uint64_t>(Header.CompressedSize, MaxUnpackedSize));
  if (Size > MaxUnpackedSize)
    return damaged("an entry is impossibly large");
  if (!IsPlain && Size > mostFrom(Header, From))
    return damaged("an entry does not decompress to the size that it states");
  Expected<llvm::MutableArrayRef<char>> To = Image.allocate(Size);
  if (!To)
    return To.takeError();

  size_t Written = Size;
  if (IsPlain)
    llvm::copy(Packed.Payload, To->begin());
  else if (Header.Flags & EntryHeader::Zstandard)
    Written = ZSTD_decompress(To->data(), Size, From.data(), From.size());
  else
    Written = LZ4_decompress_safe(From.data(), To->data(), From.size(), Size);
  if (Written != Size)
    return damaged("an entry does not decompress");
  return StringRef(To->data(), Size);
}

Expected<CUDAImage> readEntry(const Entry &Chosen, unsigned Capability) {
  CUDAImage Image;
  Expected<StringRef> Bytes = unpack(Chosen, Image);
  if (!Bytes)
    return Bytes.takeError();
  if (Error Err = Chosen.isCubin() ? readCubin(*Bytes, Capability, Image)
                                   : readPTX(*Bytes, Capability, Image))
    return Err;
  return Image;
}

} // namespace

bool isFatbin(StringRef Bytes) { return readAt<uint32_t>(Bytes, 0) == Magic; }

Expected<std::vector<CUDAImage>> readWholeFatbin(StringRef Bytes) {
  Expected<std::vector<Entry>> Entries = readEntries(Bytes);
  if (!Entries)
    return Entries.takeError();
  std::vector<CUDAImage> Images;
  for (const Entry &Each : *Entries)
    if (Error Err =
            readEntry(Each, CUDAImage::AnyGPU).moveInto(Images.emplace_back()))
      return Err;
  return Images;
}

Expected<CUDAImage> readFatbin(StringRef Bytes, unsigned Capability) {
  Expected<std::vector<Entry>> Entries = readEntries(Bytes);
  if (!Entries)
    return Entries.takeError();
  std::sort(Entries->begin(), Entries->end(),
            [](const Entry &Left, const Entry &Right) {
              return Left.rank() > Right.rank();
            });

  std::vector<std::string> Reasons;
  for (const Entry &Each : *Entries) {
    if (!runsOn(Each.isCubin(), Each.Header.Target, Capability)) {
      Reasons.push_back(llvm::formatv("it has {0} for sm_{1}",
                                      Each.isCubin() ? "a cubin" : "PTX",
                                      Each.Header.Target));
      continue;
    }
    Expected<CUDAImage> Image = readEntry(Each, Capability);
    if (Image)
      return Image;
    Reasons.push_back(llvm::toString(Image.takeError()));
  }
  return makeError(
      OL_ERRC_INVALID_BINARY, "the fatbin has nothing that runs on sm_{0}: {1}",
      Capability,
      Reasons.empty() ? "it has no cubin or PTX" : llvm::join(Reasons, "; "));
}

} // namespace offload
