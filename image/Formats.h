// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Finds the images in what a caller calls one, and has each read. All take
// untrusted bytes at any alignment.

#ifndef OFFLOAD_IMAGE_FORMATS_H
#define OFFLOAD_IMAGE_FORMATS_H

#include "image/Image.h"

namespace offload {

using ImageList = std::vector<std::unique_ptr<Image>>;

/// Up to \p Most images in \p Bytes that suit, the best first and bitcode last.
/// INVALID_BINARY says why none suits \p DeviceName.
Expected<ImageList> suitableImages(StringRef Bytes, const ImageTarget &Target,
                                   StringRef DeviceName, size_t Most = 1);

/// Whether any image in \p Bytes is in a format that the family takes.
bool holdsImageFor(StringRef Bytes, ImageFamily Family);

/// Every image of a known format, for any processor.
Expected<ImageList> readImages(StringRef Bytes);

/// What bitcode becomes for the family, as in CompilerABI.h; null if the family
/// takes none of that triple.
const char *bitcodeProduct(StringRef Triple, ImageFamily Family);

} // namespace offload

#endif // OFFLOAD_IMAGE_FORMATS_H
