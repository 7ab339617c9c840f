// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Picks the best cubin or PTX text out of a fatbin, which may be compressed.

#include "image/ByteRange.h"
#include "image/CUDAImage.h"
#include "image/Compression.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace offload {
namespace {

constexpr uint32_t FatbinMagic = 0xBA55ED50;

struct FileHeader {
  uint32_t Magic;
  uint16_t Version;
  uint16_t HeaderSize;
  uint64_t EntriesSize;
};

struct EntryHeader {
  enum : uint16_t { PTX = 1, Cubin = 2 };
  enum : uint64_t { LZ4 = 0x2000, Zstandard = 0x8000, OneGPU = 0x100000 };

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
  unsigned rank() const {
    return rankOf(isCubin(), Header.Target,
                  (Header.Flags & EntryHeader::OneGPU) != 0);
  }
  bool isCubin() const { return Header.Kind == EntryHeader::Cubin; }

  EntryHeader Header;
  StringRef Payload;
};

Error damagedFatbin(const char *What) {
  return badImage("the fatbin is cut off or damaged: {0}", What);
}

Expected<std::vector<Entry>> readEntries(StringRef Bytes) {
  auto File = readAt<FileHeader>(Bytes, 0);
  std::optional<StringRef> Rest;
  if (File)
    Rest = sliceAt(Bytes, File->HeaderSize, File->EntriesSize);
  if (!Rest)
    return damagedFatbin("it is shorter than its header says");

  std::vector<Entry> Entries;
  while (!Rest->empty()) {
    auto Header = readAt<EntryHeader>(*Rest, 0);
    std::optional<StringRef> Payload;
    if (Header && Header->HeaderSize >= sizeof(EntryHeader))
      Payload = sliceAt(*Rest, Header->HeaderSize, Header->PaddedSize);
    if (!Payload)
      return damagedFatbin("an entry runs past its end");
    if (Header->Kind == EntryHeader::PTX || Header->Kind == EntryHeader::Cubin)
      Entries.push_back({*Header, *Payload});
    Rest = Rest->drop_front(Header->HeaderSize + Header->PaddedSize);
  }
  return Entries;
}

/// Also a plain entry is copied, since it may not be aligned.
Expected<StringRef> unpack(const Entry &Packed, Image &Keeper) {
  const EntryHeader &Header = Packed.Header;
  if ((Header.Flags & (EntryHeader::LZ4 | EntryHeader::Zstandard)) == 0)
    return Keeper.keepCopy(Packed.Payload);
  return decompress(Header.Flags & EntryHeader::Zstandard
                        ? Compression::Zstandard
                        : Compression::LZ4,
                    Packed.Payload.take_front(Header.CompressedSize),
                    Header.UnpackedSize, Keeper);
}

Expected<CUDAImage> readEntry(const Entry &Chosen, unsigned Capability) {
  CUDAImage Read;
  Expected<StringRef> Bytes = unpack(Chosen, Read);
  if (!Bytes)
    return withContext(Bytes.takeError(), "an entry of the fatbin");
  if (Error Err = Chosen.isCubin() ? readCubin(*Bytes, Capability, Read)
                                   : readPTX(*Bytes, Capability, Read))
    return Err;
  return Read;
}

} // namespace

bool isFatbin(StringRef Bytes) {
  return readAt<uint32_t>(Bytes, 0) == FatbinMagic;
}

Expected<std::vector<CUDAImage>> readFatbin(StringRef Bytes,
                                            unsigned Capability, size_t Most) {
  Expected<std::vector<Entry>> Entries = readEntries(Bytes);
  if (!Entries)
    return Entries.takeError();
  std::vector<CUDAImage> Images;
  if (Capability == CUDAImage::AnyGPU) {
    for (const Entry &Packed : *Entries)
      if (Error Err =
              readEntry(Packed, Capability).moveInto(Images.emplace_back()))
        return Err;
    return Images;
  }

  std::ranges::sort(*Entries, std::greater(), &Entry::rank);
  std::vector<std::string> Reasons;
  for (const Entry &Packed : *Entries) {
    if (!runsOn(Packed.isCubin(), Packed.Header.Target, Capability)) {
      Reasons.push_back(llvm::formatv("it has {0} for sm_{1}",
                                      Packed.isCubin() ? "a cubin" : "PTX",
                                      Packed.Header.Target));
      continue;
    }
    Expected<CUDAImage> Read = readEntry(Packed, Capability);
    if (Read)
      Images.push_back(std::move(*Read));
    else
      Reasons.push_back(llvm::toString(Read.takeError()));
    if (Images.size() == Most)
      break;
  }
  if (!Images.empty())
    return Images;
  return badImage("the fatbin has nothing that runs on sm_{0}: {1}", Capability,
                  Reasons.empty() ? "it has no cubin or PTX"
                                  : llvm::join(Reasons, "; "));
}

} // namespace offload
