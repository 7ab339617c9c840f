// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What an image, or a driver, says about a kernel.

#ifndef OFFLOAD_IMAGE_KERNELINFO_H
#define OFFLOAD_IMAGE_KERNELINFO_H

#include "OffloadExt.h"

#include <optional>
#include <string>
#include <vector>

namespace offload {

struct KernelParamTy {
  uint32_t Offset = 0; ///< Within the packed argument block.
  uint32_t Size = 0;   ///< For group-local memory, that of its pointer.
  olx_param_kind_t Kind = OLX_PARAM_KIND_UNKNOWN;
};

/// What an image records of a parameter's source. Nothing is guessed.
struct ParamDetailsTy {
  std::string Name;
  /// As in OpenCL's kernel_arg_type: `float*`, without qualifiers.
  std::string TypeName;
  olx_address_space_t AddressSpace = OLX_ADDRESS_SPACE_UNKNOWN;
  olx_access_t Access = OLX_ACCESS_UNKNOWN;
  /// Of olx_qualifier_t.
  std::optional<uint32_t> Qualifiers;
};

struct KernelInfoTy {
  /// Absent if the image does not record them: any arguments are then taken.
  std::optional<std::vector<KernelParamTy>> Params;
  std::optional<ol_dimensions_t> RequiredGroupShape;
  /// 0 only in an Image that does not record it.
  uint32_t MaxGroupSize = 0;
  uint32_t StaticGroupMemory = 0;
  bool KnowsStaticGroupMemory = true;
  /// For each work-item.
  std::optional<uint32_t> Registers;
  /// Empty, or one for each of Params.
  std::vector<ParamDetailsTy> ParamDetails;
};

} // namespace offload

#endif // OFFLOAD_IMAGE_KERNELINFO_H
