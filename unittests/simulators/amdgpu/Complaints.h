// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// How the simulator objects.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_COMPLAINTS_H
#define OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_COMPLAINTS_H

#include <cstdint>
#include <string>

namespace fake_kfd {

/// Prints a line on stderr.
void note(const std::string &Text);
/// The program broke a rule of HSA or of the hardware.
void violate(const std::string &What);
/// The simulator cannot go on.
[[noreturn]] void stop(const std::string &Why);

std::string hex(uint64_t Value);

} // namespace fake_kfd

#endif // OFFLOAD_UNITTESTS_SIMULATORS_AMDGPU_COMPLAINTS_H
