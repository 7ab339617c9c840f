// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "image/Compression.h"

#include <lz4.h>
#include <zstd.h>

namespace offload {

Expected<StringRef> decompress(Compression Method, StringRef Packed,
                               std::optional<uint64_t> Size, Image &Keeper) {
  // So that a few bytes cannot claim much memory. A block of zstd has at least
  // 4 bytes, and gives at most 128 KiB.
  const bool IsLZ4 = Method == Compression::LZ4;
  const uint64_t BestRatio = IsLZ4 ? 255 : ZSTD_BLOCKSIZE_MAX / 4;
  const uint64_t MaxSize = IsLZ4 ? LZ4_MAX_INPUT_SIZE : uint64_t(4) << 30;
  if (!IsLZ4) {
    const size_t FrameSize =
        ZSTD_findFrameCompressedSize(Packed.bytes_begin(), Packed.size());
    Packed = Packed.take_front(ZSTD_isError(FrameSize) ? 0 : FrameSize);
    if (!Size && !Packed.empty())
      Size = ZSTD_getFrameContentSize(Packed.bytes_begin(), Packed.size());
  }
  if (Size > MaxSize || Packed.size() > MaxSize)
    return badImage("its compressed data is impossibly large");
  if (!Size || *Size / BestRatio > Packed.size() ||
      (!IsLZ4 &&
       *Size > ZSTD_getFrameContentSize(Packed.bytes_begin(), Packed.size())))
    return badImage("it does not decompress to the size that it states");

  Expected<llvm::MutableArrayRef<char>> To = Keeper.allocate(*Size);
  if (!To)
    return To.takeError();
  const size_t Written =
      IsLZ4 ? LZ4_decompress_safe(Packed.begin(), To->data(), Packed.size(),
                                  *Size)
            : ZSTD_decompress(To->data(), *Size, Packed.begin(), Packed.size());
  if (Written != *Size)
    return badImage("it does not decompress");
  return StringRef(To->data(), *Size);
}

} // namespace offload
