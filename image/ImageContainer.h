// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The container of images: LLVM OffloadBinary records, laid end to end.

#ifndef OFFLOAD_IMAGE_IMAGECONTAINER_H
#define OFFLOAD_IMAGE_IMAGECONTAINER_H

#include "support/Error.h"

#include <vector>

namespace offload {

/// The strings that offload-compile adds to each record. A reader refuses a
/// newer format, and a container that lacks some of its records.
constexpr StringRef ContainerFormatKey = "liboffload-format";
constexpr StringRef ContainerCountKey = "liboffload-images";
constexpr unsigned ContainerFormat = 1;

struct ContainedImage {
  StringRef Bytes;
  /// Empty if the record has none, or the image came without a container.
  StringRef Triple;
  StringRef Architecture;
  StringRef CompileOptions;
  StringRef LinkOptions;
};

/// The images in untrusted bytes at any alignment. Anything but a container is
/// its own only image.
Expected<std::vector<ContainedImage>> unpackImages(StringRef Bytes);

/// One record of a container of \p NumImages, for offload-compile. \p Kind is
/// an llvm::object::ImageKind.
std::string packImage(const ContainedImage &Packed, uint16_t Kind,
                      size_t NumImages);

} // namespace offload

#endif // OFFLOAD_IMAGE_IMAGECONTAINER_H
