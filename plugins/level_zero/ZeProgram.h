// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A module.

#ifndef OFFLOAD_PLUGINS_LEVEL_ZERO_ZEPROGRAM_H
#define OFFLOAD_PLUGINS_LEVEL_ZERO_ZEPROGRAM_H

#include "level_zero/ZeContext.h"

namespace offload {

Expected<std::unique_ptr<GenericProgramTy>>
loadZeProgram(ZeContextTy &Context, ZeDeviceTy &Device, const Image &Code);

} // namespace offload

#endif // OFFLOAD_PLUGINS_LEVEL_ZERO_ZEPROGRAM_H
