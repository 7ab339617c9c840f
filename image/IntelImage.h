// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The images that Level Zero takes: SPIR-V, and native binaries.

#ifndef OFFLOAD_IMAGE_INTELIMAGE_H
#define OFFLOAD_IMAGE_INTELIMAGE_H

#include "image/SPIRVModule.h"

namespace offload {

/// Points into the bytes that it was read from.
struct IntelImage : Image {
  static bool recognizes(StringRef Bytes);
  /// Both take untrusted, 8-byte aligned bytes. The second refuses, as
  /// UNSUPPORTED, a binary whose kernels only its driver can name.
  static Expected<IntelImage> read(StringRef Bytes,
                                   const ImageTarget &Target = {});
  static Expected<std::vector<IntelImage>> readAll(StringRef Bytes);

  /// Whether the plugin runs the kernel itself, and hides it.
  static bool isCompilersOwn(StringRef Kernel);

  bool IsNative = false;
  /// A native binary usually keeps the SPIR-V that it was compiled from.
  std::optional<spirv::Module> Source;
  /// The exported ones. Without SPIR-V only their names are known.
  NameMap<spirv::Module::Variable> VariablesByName;
};

} // namespace offload

#endif // OFFLOAD_IMAGE_INTELIMAGE_H
