// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The images that Level Zero takes, read without the driver.

#ifndef OFFLOAD_LEVEL_ZERO_ZEIMAGE_H
#define OFFLOAD_LEVEL_ZERO_ZEIMAGE_H

#include "level_zero/SPIRVModule.h"

namespace offload {

/// Points into the bytes that it was read from.
struct ZeImage {
  static bool recognizes(StringRef Bytes);
  /// Takes untrusted, 8-byte aligned bytes.
  static Expected<ZeImage> read(StringRef Bytes);

  /// Whether the plugin runs the kernel itself, and hides it.
  static bool isCompilersOwn(StringRef Kernel);

  bool IsNative = false;
  /// A native binary usually keeps the SPIR-V that it was compiled from.
  std::optional<spirv::Module> Source;
  /// The exported ones. Without SPIR-V only their names are known.
  std::map<std::string, spirv::Module::Variable, std::less<>> Variables;

private:
  /// The SPIR-V of a native binary, which may lie at any alignment there.
  std::vector<uint32_t> Words;
};

} // namespace offload

#endif // OFFLOAD_LEVEL_ZERO_ZEIMAGE_H
