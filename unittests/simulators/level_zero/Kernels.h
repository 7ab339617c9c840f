// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Modules and kernels.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_KERNELS_H
#define OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_KERNELS_H

#include "Driver.h"
#include "image/SPIRVModule.h"
#include "spirv/Program.h"

namespace fakeze {

struct Module : Object {
  const char *kind() const override { return "module"; }

  Gpu *Device = nullptr;
  std::string Code;
  std::string Options;
  offload::spirv::Module Read;
  std::unique_ptr<spirv::Program> Built;
};

/// An ELF file that only this driver loads.
std::string nativeBinaryOf(const Module &Source);
/// Empty if it is not one of those.
std::string_view codeInNativeBinary(std::string_view Binary);

void appendLaunch(ze_command_list_handle_t, ze_kernel_handle_t,
                  const ze_group_count_t *, ze_event_handle_t, uint32_t,
                  ze_event_handle_t *);
void appendCooperative(ze_command_list_handle_t, ze_kernel_handle_t,
                       const ze_group_count_t *, ze_event_handle_t, uint32_t,
                       ze_event_handle_t *);

} // namespace fakeze

#endif // OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_KERNELS_H
