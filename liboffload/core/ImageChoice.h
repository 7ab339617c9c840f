// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Picks, from what a caller calls an image, the one that suits a device best.

#ifndef OFFLOAD_CORE_IMAGECHOICE_H
#define OFFLOAD_CORE_IMAGECHOICE_H

#include "core/Device.h"

#include "llvm/Support/MemoryBuffer.h"

namespace offload {

/// Gives an aligned copy, followed by a NUL.
Expected<std::unique_ptr<llvm::MemoryBuffer>> copyImage(StringRef Bytes);

struct ChosenImage {
  std::unique_ptr<llvm::MemoryBuffer> Copy;
  std::string BuildOptions;
};

/// INVALID_BINARY says why none suits.
Expected<ChosenImage> chooseImage(Device &Dev, StringRef Bytes);

/// Whether any of the images is in a format of the plugin's.
bool holdsImageFor(const GenericPluginTy &Plugin, StringRef Bytes);

} // namespace offload

#endif // OFFLOAD_CORE_IMAGECHOICE_H
