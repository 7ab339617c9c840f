// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads the container that offload-compile writes: LLVM OffloadBinary records,
// one per image, laid end to end.

#ifndef OFFLOAD_PLUGINS_COMMON_IMAGECONTAINER_H
#define OFFLOAD_PLUGINS_COMMON_IMAGECONTAINER_H

#include "common/Error.h"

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

} // namespace offload

#endif // OFFLOAD_PLUGINS_COMMON_IMAGECONTAINER_H
