// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Describes kernels in the structs of OffloadExt.h.

#ifndef OFFLOAD_PROGRAM_REFLECTION_H
#define OFFLOAD_PROGRAM_REFLECTION_H

#include "image/Formats.h"
#include "support/Settings.h"

namespace offload {

/// Points into what it was made from.
class KernelReflection {
public:
  KernelReflection(const std::string &Name, const std::string &Target,
                   const KernelInfoTy &Info);
  KernelReflection(const KernelReflection &) = delete;

  olx_kernel_info_t Public = {};

private:
  std::vector<olx_param_info_t> Params;
  std::vector<const olx_param_info_t *> Pointers;
};

/// Takes untrusted bytes at any alignment, and starts no backend. Bitcode is
/// described by the image that it compiles to.
Expected<ImageList> describeImages(const Settings &Config, StringRef Bytes);

} // namespace offload

#endif // OFFLOAD_PROGRAM_REFLECTION_H
