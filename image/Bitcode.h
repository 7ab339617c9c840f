// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What LLVM bitcode is for, read without LLVM's reader.

#ifndef OFFLOAD_IMAGE_BITCODE_H
#define OFFLOAD_IMAGE_BITCODE_H

#include "image/Image.h"

namespace offload {

/// Points into the bytes that it was read from.
struct Bitcode {
  /// Bare, or in LLVM's wrapper.
  static bool recognizes(StringRef Bytes);
  /// Takes untrusted bytes at any alignment. Checks only the outermost blocks.
  static Expected<Bitcode> read(StringRef Bytes);

  /// Without a wrapper or padding.
  StringRef Bytes;
  std::string Triple;
};

} // namespace offload

#endif // OFFLOAD_IMAGE_BITCODE_H
