// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Picks, from what a caller calls an image, the one that suits a device best.

#ifndef OFFLOAD_PROGRAM_IMAGECHOICE_H
#define OFFLOAD_PROGRAM_IMAGECHOICE_H

#include "image/Formats.h"
#include "support/Settings.h"

namespace offload {

struct ChosenImage {
  /// What the plugin is to load, and whose symbols the program has.
  const Image &code() const { return Compiled ? *Compiled : *Given; }

  /// Its bytes are the answer to OL_PROGRAM_INFO_IMAGE_BASE.
  std::unique_ptr<Image> Given;
  /// Null unless that is bitcode.
  std::unique_ptr<Image> Compiled;
};

/// Calls \p Load with the best image and, while that gives INVALID_BINARY, with
/// the next best: a driver that is older than a cubin may still take its PTX.
/// Bitcode comes last, and is compiled. INVALID_BINARY says why none suits or
/// why the best was refused, and HOST_TOOL_NOT_FOUND that only bitcode would
/// suit.
Expected<ChosenImage>
loadBestImage(const Settings &Config, StringRef Bytes,
              const ImageTarget &Target, StringRef DeviceName,
              llvm::function_ref<Error(const Image &)> Load);

/// Whether loadBestImage would find one. It compiles nothing.
Expected<bool> hasSuitableImage(StringRef Bytes, const ImageTarget &Target);

} // namespace offload

#endif // OFFLOAD_PROGRAM_IMAGECHOICE_H
