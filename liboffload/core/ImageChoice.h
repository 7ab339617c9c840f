// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Picks, from what a caller calls an image, the one that suits a device best.

#ifndef OFFLOAD_CORE_IMAGECHOICE_H
#define OFFLOAD_CORE_IMAGECHOICE_H

#include "common/Bitcode.h"
#include "core/Device.h"

#include "llvm/Support/MemoryBuffer.h"

namespace offload {

/// Gives an aligned copy, followed by a NUL.
Expected<std::unique_ptr<llvm::MemoryBuffer>> copyImage(StringRef Bytes);

struct ChosenImage {
  std::unique_ptr<llvm::MemoryBuffer> Copy;
  std::string BuildOptions;
  bool IsBitcode = false;
};

/// Compiles nothing, and takes bitcode only if no other image suits.
/// INVALID_BINARY says why none does, and HOST_TOOL_NOT_FOUND that only bitcode
/// would.
Expected<ChosenImage> chooseImage(Device &Dev, StringRef Bytes);

/// Gives an image that has passed the device's rankImage.
Expected<std::unique_ptr<llvm::MemoryBuffer>> compileBitcode(Device &Dev,
                                                             StringRef Bytes);

bool takesBitcode(const GenericPluginTy &Plugin, const Bitcode &Source);

/// Whether any of the images is in a format that the plugin takes.
bool holdsImageFor(const GenericPluginTy &Plugin, StringRef Bytes);

} // namespace offload

#endif // OFFLOAD_CORE_IMAGECHOICE_H
