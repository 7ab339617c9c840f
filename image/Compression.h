// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Unpacks what fatbins and bundles compress.

#ifndef OFFLOAD_IMAGE_COMPRESSION_H
#define OFFLOAD_IMAGE_COMPRESSION_H

#include "image/Image.h"

namespace offload {

enum class Compression : uint8_t { LZ4, Zstandard };

/// Gives memory of \p Keeper's. A frame of zstd may leave out \p Size, and may
/// be followed by other bytes. An error is INVALID_BINARY unless memory is
/// short.
Expected<StringRef> decompress(Compression Method, StringRef Packed,
                               std::optional<uint64_t> Size, Image &Keeper);

} // namespace offload

#endif // OFFLOAD_IMAGE_COMPRESSION_H
